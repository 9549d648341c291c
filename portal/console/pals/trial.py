"""Trying a role on a transcript. It takes the path of a real conversation, and nothing is stored."""

import json
import re
from dataclasses import dataclass
from typing import Any, cast

from django.utils import timezone
from django.utils.translation import gettext as _

from consolidation.learners import configured_learner
from consolidation.learners.interface import NewFact, Proposal, SaidTurn, Snapshot, Speaker
from consolidation.offlimits import without_ruled_out
from consolidation.validation import validate
from memory.errors import OverLimit, Refused
from memory.models import Conversation, Pal, Turn
from memory.privacy.screening import screen
from memory.privacy.secrets import mask_secrets
from memory.roles import Section
from memory.text.markers import find_markers, has_words
from memory.transcripts.messages import read_messages
from memory.transcripts.model import Transcript
from portal.console.store.transcript import MarkedTurn, pieces_of

LONGEST_TRANSCRIPT = 20_000

_LABEL = re.compile(r"\s*([^:]{1,40}):\s*(.*)")
_SPEAKERS = {
    "user": ("person", "user", "human", "me", "customer", "student", "patient", "client", "caller"),
    "assistant": ("pal", "assistant", "agent", "ai", "bot", "tutor", "coach"),
    "system": ("system",),
}


@dataclass(frozen=True)
class Trial:
    proposal: Proposal
    sections: list[tuple[Section, list[NewFact]]]
    cut: list[MarkedTurn]
    """The turns from which something would be taken out before saving."""


def try_role(pal: Pal, pasted: str) -> Trial:
    """`pal` need not be saved. Raises ModelError."""
    messages = _read(pasted, pal.name).messages
    if not any(message.role == "user" for message in messages):
        raise Refused(_("Paste a transcript in which the person says something."))
    texts = mask_secrets([(message.role, message.text) for message in messages])
    turns = [Turn(position=m.index, role=m.role, text=text) for m, text in zip(messages, texts, strict=True)]
    screen(Conversation(pal=pal), turns)
    now = timezone.localtime()
    said = [
        SaidTurn(t.position, cast(Speaker, t.role), t.learnable_text, now) for t in turns if has_words(t.text)
    ]
    snapshot, proposal = Snapshot(pal.role, said), Proposal()
    if any(turn.role == "user" for turn in said):
        proposal = without_ruled_out(validate(configured_learner().propose(snapshot), snapshot), snapshot)
    keys = dict.fromkeys(fact.section for fact in proposal.facts)
    return Trial(
        proposal,
        [(pal.role.section(key), [fact for fact in proposal.facts if fact.section == key]) for key in keys],
        [MarkedTurn(turn, pieces_of(turn, []), []) for turn in turns if find_markers(turn.text)],
    )


def _read(pasted: str, pal_name: str) -> Transcript:
    if len(pasted) > LONGEST_TRANSCRIPT:
        raise OverLimit(_("A trial reads at most %s characters.") % f"{LONGEST_TRANSCRIPT:,}")
    if re.match(r'\s*(\[\s*\{|\{\s*")', pasted):
        try:
            document = json.loads(pasted)
        except (ValueError, RecursionError) as error:
            raise Refused(_("This is not valid JSON: see line %d.") % getattr(error, "lineno", 1)) from None
        return read_messages(document.get("messages") if isinstance(document, dict) else document)
    return read_messages(_labelled(pasted, pal_name))


def _labelled(pasted: str, pal_name: str) -> list[dict[str, Any]]:
    """A line with no speaker goes on from the line before, or is the person's."""
    roles = {label: role for role, labels in _SPEAKERS.items() for label in labels}
    roles[pal_name.casefold()] = "assistant"
    messages: list[dict[str, Any]] = []
    for line in pasted.splitlines():
        label = _LABEL.match(line)
        if label and (role := roles.get(label[1].strip().casefold())):
            messages.append({"role": role, "content": label[2]})
        elif messages:
            messages[-1]["content"] += f"\n{line}"
        else:
            messages.append({"role": "user", "content": line})
    return messages
