"""Trying a role on a transcript. It takes the path of a real conversation, and nothing is stored."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any, cast

from django.utils import timezone
from django.utils.translation import gettext as _

from consolidation.learners import configured_learner
from consolidation.learners.interface import NewFact, Proposal, SaidTurn, Snapshot, Speaker
from consolidation.pipeline import checked_proposal
from memory.errors import OverLimit, Refused
from memory.forgetting.new_turns import screen
from memory.imports.formats.entries import ImportOptions
from memory.imports.formats.speakers import DROPPED, USER, assign_roles, key_of, known_role
from memory.imports.formats.text import TranscriptLine, is_heading, labelled_lines, turns_of
from memory.integrations.messages import read_messages
from memory.models import Conversation, Pal, Turn
from memory.roles import Section
from memory.screening.secrets import mask_secrets
from memory.text.markers import find_markers, has_words
from memory.text.transcripts import Transcript
from portal.common.conversations import MarkedTurn, pieces_of

LONGEST_TRANSCRIPT = 20_000


@dataclass(frozen=True)
class Trial:
    proposal: Proposal
    sections: list[tuple[Section, list[NewFact]]]
    cut: list[MarkedTurn]
    """The turns from which something would be taken out before saving."""


def try_role(pal: Pal, pasted: str) -> Trial:
    """`pal` need not be saved. Raises ModelError."""
    messages = read_pasted(pasted, pal.name).messages
    if not any(message.role == "user" for message in messages):
        raise Refused(_("Paste a transcript in which the person says something."))
    texts = mask_secrets([(message.role, message.text) for message in messages])
    turns = [Turn(position=m.index, role=m.role, text=text) for m, text in zip(messages, texts, strict=True)]
    screen(Conversation(pal=pal), turns)
    now = timezone.localtime()
    said = [
        SaidTurn(t.position, cast(Speaker, t.role), t.learnable_text, now) for t in turns if has_words(t.text)
    ]
    proposal = checked_proposal(configured_learner(), Snapshot(pal.role, said))
    keys = dict.fromkeys(fact.section for fact in proposal.facts)
    return Trial(
        proposal,
        [(pal.role.section(key), [fact for fact in proposal.facts if fact.section == key]) for key in keys],
        [MarkedTurn(turn, pieces_of(turn, []), []) for turn in turns if find_markers(turn.text)],
    )


def read_pasted(pasted: str, pal_name: str) -> Transcript:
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
    options = ImportOptions(participant="me", pal_name=pal_name)
    lines = labelled_lines(map(str.strip, pasted.splitlines()), options)
    roles = _roles([line.speaker for line in lines if line.speaker and not is_heading(line)], options)
    lines = [
        line if key_of(line.speaker) in roles else TranscriptLine(line.place, line.whole) for line in lines
    ]
    if lines and not lines[0].speaker:
        lines[0] = replace(lines[0], speaker=USER, words=lines[0].whole)
    said = ((roles.get(key_of(turn.speaker), USER), turn.words) for turn in turns_of(lines))
    return [{"role": "system" if role == DROPPED else role, "content": words} for role, words in said]


def _roles(names: list[str], options: ImportOptions) -> dict[str, str]:
    """Where both speakers are known, any other word before a colon is part of a turn."""
    known = {key_of(name): role for name in names if (role := known_role(name, options.participant, options))}
    try:
        return assign_roles(names, options.participant, options)
    except Refused:
        if USER in known.values() or len(set(map(key_of, names))) == 1:
            return known
        raise Refused(
            _("It is not clear which speaker is the person. Start their lines with “Person:”.")
        ) from None
