"""Spending a context's budget on the topic of a call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from memory.context import lines
from memory.context.budget import ContextBuilder
from memory.context.topic_lines import TopicLines
from memory.context.topic_search import Findings, find_on_topic, read_topic
from memory.language.conflicts import contradicts
from memory.models import Conversation, PinnedMemory, Store, Turn
from memory.models.learned import bears_on_safety

# In characters: the most of a turn that is quoted among the best hits, and further down.
IN_FULL = 600
IN_BRIEF = 160
BEST_SHARE = 0.6
ITEMS_SHARE = 0.2
# A turn is looked for for every so many tokens of the budget, and an item for twice as many.
TOKENS_A_TURN = 50
MOST_TURNS = 200
# Fewer tokens than this are not worth loading the rest of the usual context for.
SPENT = 25


@dataclass(frozen=True)
class Loaded:
    """The rows that every context reads."""

    facts: Sequence[Any]
    events: Sequence[Any]
    pins: Sequence[PinnedMemory]
    unprocessed: Sequence[Turn]


def spend_on_topic(
    builder: ContextBuilder,
    text: str,
    store: Store,
    groups: Sequence[Store],
    at: datetime,
    usual: Loaded,
    conversation: Conversation | None,
) -> bool:
    """Add what bears on the topic, and say whether that has used up the budget."""
    if builder.left < SPENT or (topic := read_topic(text)) is None:
        return False
    most = min(max(builder.left // TOKENS_A_TURN, 4), MOST_TURNS)
    found, *shared = (
        find_on_topic(each, topic, at, turns=most, items=most // 2, conversation=conversation)
        if each.serves_learned
        else Findings()
        for each in (store, *groups)
    )
    if not any(each.turns or each.items for each in (found, *shared)):
        return False
    _keep_places(builder, store, at, usual)
    for group, of_group in zip(groups, shared, strict=True):
        items = TopicLines(group, topic, of_group, at).items()
        builder.offer(
            (replace(line, heading=lines.group_heading(group)) for line in items), 0.3 / len(groups)
        )
    # Learning is what finds that words go against a pin, and these have not been learned from yet.
    unlearned = {turn.id for turn in usual.unprocessed}
    turns = [
        hit
        for hit in found.turns
        if hit.id not in unlearned or not any(contradicts(pin.text, hit.text) for pin in usual.pins)
    ]
    wording = TopicLines(
        store, topic, found, at, not_to_raise=(each for each in usual.events if not each.ask)
    )
    best = {line.id for line in builder.offer(wording.turns(turns, IN_FULL), BEST_SHARE)}
    rest = [hit for hit in turns if hit.id not in best]
    builder.offer(wording.items(builder.lines.values()), ITEMS_SHARE)
    builder.offer(wording.turns(rest, IN_BRIEF))
    builder.offer(wording.items(builder.lines.values()))
    builder.offer(wording.turns(rest, IN_FULL))
    builder.settle(line.id for line in builder.lines.values() if line.id)
    return builder.left < SPENT


def _keep_places(builder: ContextBuilder, store: Store, at: datetime, usual: Loaded) -> None:
    """What a PAL should have whatever the call is about, beyond the essential facts."""
    builder.offer(lines.fact_lines(store, [row for row in usual.facts if bears_on_safety(row)], at))
    builder.offer(lines.fact_lines(store, [row for row in usual.facts if row.section == "identity"], at), 0.1)
    # A call that dropped a minute ago has not been learned from yet.
    builder.offer(lines.unprocessed_lines(store, usual.unprocessed, usual.pins, at), 0.15)
