"""Spending a context's budget on the topic of a call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from memory.context import lines
from memory.context.budget import ContextBuilder
from memory.context.topic_lines import TopicLines, is_mere_quotation
from memory.context.topic_search import IN_BRIEF, Findings, Topic, find_on_topic
from memory.language.conflicts import contradicts
from memory.models import Conversation, Form, PinnedMemory, Store, Turn
from memory.models.learned import bears_on_safety
from memory.search.pals_words import is_by_pal

# In characters: the most of a turn that is quoted among the best hits. Further down, it is `IN_BRIEF`.
IN_FULL = 600
# What the PAL said is longer, and is quoted only when the topic asks for it.
PALS_IN_FULL = 1500
# Each of what is then left of the budget.
NOTES_SHARE = 0.1
PALS_SHARE = 0.5
BEST_SHARE = 0.85
GROUPS_SHARE = 0.3
# One turn is loaded for every so many tokens of the budget.
TOKENS_A_TURN = 60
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
    topic: Topic,
    store: Store,
    groups: Sequence[Store],
    at: datetime,
    usual: Loaded,
    conversation: Conversation | None,
) -> bool:
    """Add what bears on the topic, and say whether that has used up the budget."""
    if builder.left < SPENT:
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
        heading, items = lines.group_heading(group), TopicLines(group, topic, of_group, at).items()
        builder.offer((replace(line, heading=heading) for line in items), GROUPS_SHARE / len(groups))
    # Learning is what finds that words go against a pin, and these have not been learned from yet.
    unlearned = {turn.id for turn in usual.unprocessed}
    found.turns = [
        hit
        for hit in found.turns
        if hit.id not in unlearned or not any(contradicts(pin.text, hit.text) for pin in usual.pins)
    ]
    wording = TopicLines(store, topic, found, at, not_to_raise=(row for row in usual.events if not row.ask))
    _share_out(builder, found, wording)
    builder.settle(line.id for line in builder.lines.values() if line.id)
    builder.settle(wording.repeats([*usual.facts, *usual.events], builder.lines.values()))
    return builder.left < SPENT


def _share_out(builder: ContextBuilder, found: Findings, wording: TopicLines) -> None:
    """The best notes, the best turns in full, the other turns in brief, and then what there is room for."""
    shown, items = builder.lines.values(), [hit.owner for hit in found.items]
    # A quotation from one of these turns waits to see whether the turn itself gets in.
    quotations = {item.id for item in items if item.id in found.sources and is_mere_quotation(item)}
    builder.offer(wording.items(shown, apart_from=quotations), NOTES_SHARE if found.turns else 1)
    pals = [hit for hit in found.turns[:4] if is_by_pal(hit)]
    whole = {line.id for line in builder.offer(wording.turns(pals[:1], PALS_IN_FULL), PALS_SHARE)}
    rest = [hit for hit in found.turns if hit.id not in whole]
    whole = {line.id for line in builder.offer(wording.turns(rest, IN_FULL), BEST_SHARE)}
    rest = [hit for hit in rest if hit.id not in whole]
    builder.offer(wording.turns(rest, IN_BRIEF))
    builder.offer(wording.items(shown, apart_from=wording.repeats(items, shown)))
    builder.offer(wording.turns(rest, IN_FULL))


def _keep_places(builder: ContextBuilder, store: Store, at: datetime, usual: Loaded) -> None:
    """What a PAL should have whatever the call is about, beyond the essential facts."""
    builder.offer(lines.fact_lines(store, [row for row in usual.facts if bears_on_safety(row)], at))
    identity = [row for row in usual.facts if row.section == "identity" and row.form == Form.NOTE]
    builder.offer(lines.fact_lines(store, identity, at), 0.1)
    # A call that dropped a minute ago has not been learned from yet.
    builder.offer(lines.unprocessed_lines(store, usual.unprocessed, usual.pins, at), 0.15)
