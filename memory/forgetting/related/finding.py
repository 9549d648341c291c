"""Listing what is related to a plan: by meaning, and with the language model when one is set."""

import json
import logging
from collections.abc import Sequence
from importlib.resources import files
from operator import itemgetter

from django.conf import settings

from memory import limits
from memory.forgetting.plan import Plan, Related
from memory.forgetting.related.candidates import Candidate, find_candidates, is_offered
from memory.forgetting.related.refs import related_item
from memory.forgetting.related.scoring import OFFER_FROM, Subject
from memory.models import Store
from memory.providers.chat import ChatMessage, ChatModel, object_schema
from memory.providers.embedder import EmbedderUnavailable, Vectors, local_embedder
from memory.providers.errors import ModelError
from memory.shares import SCANS
from memory.text.cleaning import shorten

logger = logging.getLogger(__name__)

_LONGEST_READ = 400
_MOST_ASKED = 60
_MODEL_SECONDS = 15
# From these log-odds it is offered whatever the language model says.
_LIKELY = 0.0
_SCHEMA = object_schema(related={"type": "array", "items": {"type": "integer"}})


def find_related(plan: Plan, *, within: Store | None = None, ask_model: bool = False) -> list[Related]:
    """The likeliest first. Through a group (`within`), only its own items. Ask the model under no lock."""
    within = within or plan.store
    lookalikes = [related_item(item) for item in plan.lookalikes if is_offered(plan, item, within)]
    found = {entry.ref: entry for entry in (*_by_meaning(plan, within, ask_model), *lookalikes)}
    return list(found.values())[: limits.RELATED]


def _by_meaning(plan: Plan, within: Store, ask_model: bool) -> list[Related]:
    statements = [text[:_LONGEST_READ] for text in dict.fromkeys(plan.statements)]
    if not statements:
        return []
    try:
        subject = Subject(statements, local_embedder().embed(statements))
        scored = _scored(subject, find_candidates(plan, subject, within))
    except EmbedderUnavailable:
        return []
    picked = (
        _models_choice(statements, [entry for entry, _ in scored]) if ask_model and settings.MODEL else None
    )
    if picked is None:
        return [entry for entry, score in scored if score >= OFFER_FROM]
    return [entry for place, (entry, score) in enumerate(scored) if place in picked or score >= _LIKELY]


def _scored(subject: Subject, candidates: Sequence[Candidate]) -> list[tuple[Related, float]]:
    vectors: dict[str, Vectors | None] = {
        text: vector for each in candidates for text, vector in each.wordings.items() if vector is not None
    }

    def score(text: str, follows: bool) -> float:
        if (vector := vectors.get(text)) is None:
            vector = vectors[text] = local_embedder().embed([text[:_LONGEST_READ]])[0]
        return subject.score(text[:_LONGEST_READ], vector, follows=follows)

    own = [(each, max(score(text, each.follows) for text in each.wordings)) for each in candidates]
    best = {sentence: odds for each, odds in sorted(own, key=itemgetter(1)) for sentence in each.sentences}
    # What is left of a sentence is offered with the item that was learned from the rest of it.
    scored = ((each.entry, best[min(each.sentences)] if each.entry.span else odds) for each, odds in own)
    return sorted(scored, key=lambda pair: (-pair[1], pair[0].ref))


def _models_choice(statements: Sequence[str], entries: Sequence[Related]) -> set[int] | None:
    """Places in the list, or None if the model gave no usable answer in time."""
    if not entries:
        return None
    texts = [
        {"id": id, "text": shorten(each.text, _LONGEST_READ)} for id, each in enumerate(entries[:_MOST_ASKED])
    ]
    messages = [
        ChatMessage(role="system", content=(files(__package__) / "prompt.md").read_text(encoding="utf-8")),
        ChatMessage(
            role="user", content=json.dumps({"forget": statements, "texts": texts}, ensure_ascii=False)
        ),
    ]
    try:
        with SCANS.resting():
            ids = ChatModel().json(messages, _SCHEMA, name="related", timeout=_MODEL_SECONDS).get("related")
    except ModelError as error:
        logger.warning("What is related was listed without the language model: %s", error.code)
        return None
    return {id for id in ids if isinstance(id, int)} if isinstance(ids, list) else None
