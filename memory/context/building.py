"""Choosing what a PAL is handed. No model is called and nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import tee
from typing import Any
from uuid import UUID

from memory.context import lines, loading, over_time, phrasing
from memory.context.budget import ContextBuilder
from memory.context.lines import HEADINGS, ContextLine
from memory.context.phrasing import WORDS, inert, quoted
from memory.context.topic_budget import Loaded, spend_on_topic
from memory.context.topic_search import Topic, read_topic
from memory.models import Conversation, Pal, PinnedMemory, Store, Turn
from memory.search.query import Embed, embed_query
from memory.text.token_count import count_tokens

DEFAULT_TOKENS = 1200
_BRIEF_BELOW = 400


@dataclass(frozen=True)
class Context:
    text: str = ""
    lines: Sequence[ContextLine] = field(default_factory=tuple)
    follow_up_ids: Sequence[UUID] = field(default_factory=tuple)

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)


def build_context(
    store: Store,
    at: datetime,
    *,
    max_tokens: int = DEFAULT_TOKENS,
    conversation: Conversation | None = None,
    groups: Sequence[Store] = (),
    topic: str = "",
    embed: Embed = embed_query,
) -> Context:
    """With a `topic`, what bears on it comes before all but essential facts and follow-ups."""
    if store.withheld_because == "memory_off" or (conversation and conversation.memory == "off"):
        return Context()
    at = at.astimezone(conversation.zone if conversation and conversation.timezone else store.zone)
    # First, so that it is embedded during the queries below.
    about = read_topic(topic, embed) if topic and store.serves_learned else None
    pins = loading.load_pins(store.pal_id, [store, *groups], at)
    if store.withheld_because:
        pins = [pin for pin in pins if pin.author == PinnedMemory.Author.DEVELOPER]
    rules = [ContextLine(HEADINGS["guardrails"], inert(rule)) for rule in store.pal.role.guardrails]
    topics = [ContextLine(HEADINGS["off_limits"], quoted(topic)) for topic in loading.load_topics(store)]
    unprocessed = [] if store.withheld_because else loading.load_unprocessed(store, conversation)
    held = next((turn for turn in unprocessed if turn.held), None)
    opening = _opening(store, at, max_tokens) + (f"\n{_not_available(held, at, max_tokens)}" if held else "")
    # The opening and the guardrails count against the budget, but for at most half of it.
    framing = count_tokens(opening) + sum(count_tokens(line.text) + 14 for line in rules)
    builder = ContextBuilder(max_tokens - min(framing, max_tokens // 2))
    # A PAL's pin is recorded as delivered to the store whose context this is.
    pinned = [replace(lines.pin_line(pin), store_id=pin.store_id or store.id) for pin in pins]
    builder.require([*pinned, *rules, *topics])
    own_pins = [pin for pin in pins if pin.store_id]
    follow_ups: list[ContextLine] = []
    if store.withheld_because:
        opening = WORDS["opening"]["withheld"]
    elif store.clearing:
        opening = WORDS["opening"]["clearing"]
    else:
        follow_ups = _fill(builder, store, at, own_pins, unprocessed, conversation, groups, about)
        is_new = not own_pins and all(line.kind in ("rule", "pin") for line in builder.lines.values())
        if is_new and not held and max_tokens >= _BRIEF_BELOW:
            opening = WORDS["opening"]["empty"]
    text = builder.render(opening, _order(store, builder))
    return Context(
        text, list(builder.lines.values()), [line.id for line in follow_ups if isinstance(line.id, UUID)]
    )


def build_anonymous_context(conversation: Conversation) -> Context:
    """For a caller who has not been identified: the PAL's pins, if it has any."""
    if conversation.pal.memory_mode == Pal.MemoryMode.OFF or conversation.memory == Conversation.Memory.OFF:
        return Context()
    pins = loading.load_pins(conversation.pal_id, [], conversation.started_at)
    if not pins:
        return Context()
    builder = ContextBuilder(0)
    builder.require(map(lines.pin_line, pins))
    return Context(builder.render(WORDS["opening"]["anonymous"], ()), list(builder.lines.values()))


def _opening(store: Store, at: datetime, max_tokens: int) -> str:
    words = WORDS["opening"]
    today = words["today"].format(today=phrasing.full_day(at.date()))
    if max_tokens < _BRIEF_BELOW:
        return f"{words['brief']} {today}"
    return f"{words['group' if store.is_group else 'person']}\n{today}"


def _not_available(held: Turn, at: datetime, max_tokens: int) -> str:
    """For words that still wait for the model's check against the off-limits topics."""
    words = WORDS["opening"]["not_available_briefly" if max_tokens < _BRIEF_BELOW else "not_available"]
    return words.format(when=phrasing.day(held.said_at.astimezone(at.tzinfo).date(), at.date()))


def _fill(
    builder: ContextBuilder,
    store: Store,
    at: datetime,
    pins: Sequence[PinnedMemory],
    unprocessed: Sequence[Turn],
    conversation: Conversation | None,
    groups: Sequence[Store],
    topic: Topic | None,
) -> list[ContextLine]:
    """Fill the token budget, most important lines first. Returns the follow-ups that fitted."""
    # More rows than can fit: facts average over ten tokens, and share the budget with the timeline.
    most = max(builder.left // 10, 40)
    rows = loading.load_facts(store, at, most)
    events, tracked = loading.load_events(store, at, max(40, most // 2), conversation)
    leading = lines.leading_events(store, events, at)
    builder.offer(lines.fact_lines(store, [row for row in rows if row.essential], at))
    builder.offer(lines.name_lines(store, rows))
    follow_ups = builder.offer(lines.follow_up_lines(store, leading, at))
    if topic:
        over_time.offer_lines(builder, store, tracked, at, scale=0.5)
        usual = Loaded(rows, events, pins, unprocessed)
        if spend_on_topic(builder, topic, store, groups, at, usual, conversation):
            return follow_ups
    # Offered three times, and worded only as far as an offer gets.
    first_facts, more_facts, last_facts = tee(lines.fact_lines(store, rows, at), 3)
    sentences = [] if store.is_group else loading.load_sentences(store, at)
    agenda = lines.agenda(store, events, at, sentences, leading)
    builder.offer(lines.unprocessed_lines(store, unprocessed, pins, at), 0.4)
    builder.offer(agenda.coming_up, 0.3)
    over_time.offer_lines(builder, store, tracked, at)
    for group in groups:
        if group.serves_learned:
            builder.offer(_group_lines(group, at, most), 0.4 / len(groups))
    builder.offer(first_facts, 0.5)
    builder.offer(agenda.open_matters, 0.12)
    builder.offer(agenda.happened, 0.2)
    shown = _shown(builder, [*rows, *events])
    builder.offer(lines.summary_lines(store, sentences, at, shown, most=1))
    builder.offer(more_facts, 0.5)
    builder.offer(agenda.happened, 0.4)
    builder.offer(lines.summary_lines(store, sentences, at, _shown(builder, [*rows, *events]), most=3))
    builder.offer(last_facts)
    builder.offer([*agenda.happened, *agenda.rolled_up])
    return follow_ups


def _shown(builder: ContextBuilder, rows: Sequence[Any]) -> dict[UUID, str]:
    ids = {line.id for line in builder.lines.values()}
    return {row.id: row.text for row in rows if row.id in ids}


def _group_lines(group: Store, at: datetime, most: int) -> list[ContextLine]:
    agenda = lines.agenda(group, loading.load_events(group, at, most, None).events, at)
    facts = lines.fact_lines(group, loading.load_facts(group, at, most), at)
    heading = lines.group_heading(group)
    found = [*agenda.coming_up, *agenda.happened[:3], *facts, *agenda.open_matters, *agenda.happened[3:]]
    return [replace(line, heading=heading, sort=place) for place, line in enumerate(found)]


def _order(store: Store, builder: ContextBuilder) -> list[str]:
    """Pins and rules, the profile, the follow-ups, then the timeline."""
    sections = [inert(section.title) for section in store.pal.role.sections]
    others = [line.heading for line in builder.lines.values() if line.kind == "fact"]
    first = ("pins", "own_pins", "guardrails", "off_limits")
    last = (
        "follow_ups",
        "coming_up",
        "open_matters",
        *(part.heading for part in over_time.PARTS),
        "on_topic",
        "unprocessed",
        "events",
        "recent",
        "earlier",
    )
    identity = inert(store.pal.role.section("identity").title)
    return [
        *(HEADINGS[name] for name in first),
        *sections,
        identity,
        *others,
        *(HEADINGS[name] for name in last),
    ]
