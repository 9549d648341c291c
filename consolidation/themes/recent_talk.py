"""Reading a store's latest sentences with their vectors. The work is bounded however long the history is."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

import numpy as np
from django.db.models import BinaryField, Case, Func, When
from django.utils import timezone

from consolidation.learners.builtin.english import is_english
from consolidation.themes.sentences import Sentence
from memory.models import Conversation, Passage, Store, Turn
from memory.over_time.themes import disputed_turns, is_whole
from memory.providers.embedder import local_embedder
from memory.text.cleaning import one_line
from memory.text.spans import Span

MOST_CONVERSATIONS = 200
MOST_SENTENCES = 6000
# Where search uses another embedder, the index's vectors are of no use here, and reading stops sooner.
MOST_EMBEDDED = 500


@dataclass
class RecentTalk:
    turns: dict[int, Turn] = field(default_factory=dict)
    """All that were read, whether or not they may be part of a theme."""
    sentences: list[Sentence] = field(default_factory=list)
    """Oldest first, by the conversations' clock."""


def read_talk(store: Store) -> RecentTalk:
    """Call it in a snapshot. A sentence that the index has no vector for is left with an empty one."""
    learned = store.conversations.filter(status=Conversation.Status.CONSOLIDATED)
    latest = learned.order_by("-started_at", "public_id").values_list("id", flat=True)[:MOST_CONVERSATIONS]
    numbers = {id: number for number, id in enumerate(latest)}
    passages = Passage.objects.filter(store=store, turn__conversation__in=list(numbers), wants_vector=True)
    if (days := store.pal.role.memory_days) is not None:
        passages = passages.filter(turn__received_at__gte=timezone.now() - timedelta(days=days))
    newest_first = (
        "-turn__conversation__started_at",
        "turn__conversation__public_id",
        "-turn__order",
        "-start",
    )
    ids = list(passages.order_by(*newest_first).values_list("id", flat=True)[:MOST_SENTENCES])
    packed = Func("embedding", function="halfvec_send", output_field=BinaryField())
    usable = Case(When(embedder=local_embedder().name, then=packed))
    found = Passage.objects.filter(id__in=ids).values_list("id", "turn_id", "start", "end", usable)
    rows = {id: row for id, *row in found}
    turns = Turn.objects.only("conversation", "role", "text", "struck", "held", "said_at", "position")
    held = turns.in_bulk({row[0] for row in rows.values()})
    disputed = disputed_turns(store)
    fit = {id for id, turn in held.items() if id not in disputed and is_whole(turn) and is_english(turn.text)}
    talk, lacking = RecentTalk(), 0
    for turn_id, start, end, vector in map(rows.__getitem__, ids):
        turn, span = held[turn_id], Span(start, end)
        if (lacking := lacking + (vector is None)) > MOST_EMBEDDED:
            break
        talk.turns[turn_id] = turn
        if turn_id in fit:
            sentence = Sentence(
                numbers[turn.conversation_id],
                turn_id,
                span,
                one_line(span.of(turn.text)),
                # Two 16-bit words of header come before the numbers.
                np.frombuffer(vector or b"", ">f2")[2:].astype(np.float32),
                by_person=turn.role == Turn.Role.USER,
            )
            talk.sentences.append(sentence)
    talk.sentences.reverse()
    return talk


def with_vectors(sentences: list[Sentence]) -> list[Sentence]:
    """Call it outside any transaction. Raises EmbedderUnavailable."""
    return [
        each if each.vector.size else replace(each, vector=local_embedder().embed([each.text])[0])
        for each in sentences
    ]
