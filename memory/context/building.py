"""Choosing what a PAL is handed. No model is called and nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from memory.context import lines, loading, wording
from memory.context.draft import Draft, Line
from memory.context.lines import HEADINGS
from memory.context.wording import WORDS, inert, quoted
from memory.models import Conversation, PinnedMemory, Store
from memory.text.tokens import count_tokens

DEFAULT_TOKENS = 1200
_BRIEF_BELOW = 400


@dataclass(frozen=True)
class Context:
    text: str = ""
    lines: Sequence[Line] = field(default_factory=tuple)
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
) -> Context:
    if store.withheld_because == "memory_off" or (conversation and conversation.memory == "off"):
        return Context()
    at = at.astimezone(conversation.zone if conversation and conversation.timezone else store.zone)
    pins = loading.load_pins([store, *groups], at)
    if store.withheld_because:
        pins = [pin for pin in pins if pin.author == PinnedMemory.Author.DEVELOPER]
    rules = [Line(HEADINGS["guardrails"], inert(rule)) for rule in store.pal.role.guardrails]
    topics = [Line(HEADINGS["off_limits"], quoted(topic)) for topic in loading.load_topics(store)]
    opening = _opening(store, at, max_tokens)
    # The framing comes out of the budget too, but never takes more than half of a small one.
    framing = count_tokens(opening) + sum(count_tokens(line.text) + 14 for line in rules)
    draft = Draft(max_tokens - min(framing, max_tokens // 2))
    draft.require([*map(lines.pin_line, pins), *rules, *topics])
    follow_ups: list[Line] = []
    if store.withheld_because:
        opening = WORDS["opening"]["withheld"]
    else:
        follow_ups = _fill(draft, store, at, pins, conversation, groups)
        if all(line.kind == "rule" for line in draft.lines.values()) and max_tokens >= _BRIEF_BELOW:
            opening = WORDS["opening"]["empty"]
    text = draft.render(opening, _order(store, draft))
    return Context(
        text, list(draft.lines.values()), [line.id for line in follow_ups if isinstance(line.id, UUID)]
    )


def _opening(store: Store, at: datetime, max_tokens: int) -> str:
    words = WORDS["opening"]
    today = words["today"].format(today=wording.full_day(at.date()))
    if max_tokens < _BRIEF_BELOW:
        return f"{words['brief']} {today}"
    return f"{words['group' if store.is_group else 'person']}\n{today}"


def _fill(
    draft: Draft,
    store: Store,
    at: datetime,
    pins: Sequence[PinnedMemory],
    conversation: Conversation | None,
    groups: Sequence[Store],
) -> list[Line]:
    """Spend the budget, most important first. Gives the follow-ups that got in."""
    # More rows than can fit: facts average over ten tokens, and share the budget with the timeline.
    most = max(draft.left // 10, 40)
    rows = loading.load_facts(store, at, most)
    events = loading.load_events(store, at, max(40, most // 2), conversation)
    facts = list(lines.fact_lines(store, rows, at))
    essential = {row.id for row in rows if row.essential}
    sentences = [] if store.is_group else loading.load_sentences(store, at)
    agenda = lines.agenda(store, events, at, sentences)
    draft.offer(line for line in facts if line.id in essential)
    draft.offer(lines.name_lines(store, rows))
    follow_ups = draft.offer(agenda.follow_ups)
    draft.offer(lines.unprocessed_lines(store, loading.load_unprocessed(store, conversation), pins, at), 0.4)
    draft.offer(agenda.coming_up, 0.3)
    for group in groups:
        if not group.withheld_because:
            draft.offer(_group_lines(group, at, most), 0.4 / len(groups))
    draft.offer(facts, 0.5)
    draft.offer(agenda.open_matters, 0.12)
    draft.offer(agenda.happened, 0.2)
    shown = _shown(draft, [*rows, *events])
    draft.offer(lines.summary_lines(store, sentences, at, shown, most=1))
    draft.offer(facts, 0.5)
    draft.offer(agenda.happened, 0.4)
    draft.offer(lines.summary_lines(store, sentences, at, _shown(draft, [*rows, *events]), most=3))
    draft.offer(facts)
    draft.offer([*agenda.happened, *agenda.rolled_up])
    return follow_ups


def _shown(draft: Draft, rows: Sequence[Any]) -> dict[UUID, str]:
    ids = {line.id for line in draft.lines.values()}
    return {row.id: row.text for row in rows if row.id in ids}


def _group_lines(group: Store, at: datetime, most: int) -> list[Line]:
    agenda = lines.agenda(group, loading.load_events(group, at, most, None), at)
    facts = lines.fact_lines(group, loading.load_facts(group, at, most), at)
    heading = HEADINGS["group"].format(tag=quoted(group.group_tag))
    found = [*agenda.coming_up, *agenda.happened[:3], *facts, *agenda.open_matters, *agenda.happened[3:]]
    return [replace(line, heading=heading, sort=place) for place, line in enumerate(found)]


def _order(store: Store, draft: Draft) -> list[str]:
    """Pins and rules, the profile, the follow-ups, then the timeline."""
    sections = [inert(section.title) for section in store.pal.role.sections]
    others = [line.heading for line in draft.lines.values() if line.kind == "fact"]
    first = ("pins", "own_pins", "guardrails", "off_limits")
    last = ("follow_ups", "coming_up", "open_matters", "unprocessed", "events", "recent", "earlier")
    identity = inert(store.pal.role.section("identity").title)
    return [
        *(HEADINGS[name] for name in first),
        *sections,
        identity,
        *others,
        *(HEADINGS[name] for name in last),
    ]
