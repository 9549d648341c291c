"""Turning rows into the lines that a context may use. Nothing here reads the database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import groupby
from typing import Any, Literal
from uuid import UUID

from memory.context import followups, phrasing
from memory.context.names import recorded_name
from memory.context.phrasing import WORDS, inert, item_text, marked, may_have_aged, quoted, source_mark
from memory.language.conflicts import contradicts
from memory.language.dates import find_dates
from memory.language.summary_text import join_sentences
from memory.language.terms import content_terms
from memory.models import Form, PinnedMemory, Store, TimelineEvent, Turn
from memory.text.cleaning import clean, shorten
from memory.text.markers import has_words

HEADINGS = WORDS["headings"]
MOST_FOLLOW_UPS = 3
MOST_COMING_UP = 6
MOST_ROLLED_UP = 5
# An event this salient stays in the context after its follow-up has closed.
LASTING = 0.85
# An event this salient keeps a line of its own after its conversation has been rolled up.
NOTABLE = 0.75


@dataclass(frozen=True)
class ContextLine:
    heading: str
    text: str
    kind: Literal["pin", "fact", "event", "turn", "rule"] = "rule"
    id: UUID | int | None = None
    store_id: UUID | None = None
    sort: float = 0.0
    """Lines are chosen best first, and shown in this order."""


@dataclass
class Agenda:
    coming_up: list[ContextLine] = field(default_factory=list)
    open_matters: list[ContextLine] = field(default_factory=list)
    happened: list[ContextLine] = field(default_factory=list)
    rolled_up: list[ContextLine] = field(default_factory=list)
    """What happened long enough ago to be left to the roll-ups, unless there is room to spare."""


def pin_line(pin: PinnedMemory) -> ContextLine:
    if pin.author == PinnedMemory.Author.PERSON:
        return ContextLine(HEADINGS["own_pins"], quoted(pin.text), "pin", pin.id, pin.store_id)
    return ContextLine(HEADINGS["pins"], " ".join(clean(pin.text).splitlines()), "pin", pin.id, pin.store_id)


def fact_lines(store: Store, facts: Sequence[Any], at: datetime) -> Iterator[ContextLine]:
    role, seen = store.pal.role, set()
    for place, fact in enumerate(facts):
        # Several members of a group may have said the same thing.
        if fact.text in seen:
            continue
        seen.add(fact.text)
        yield ContextLine(
            inert(role.section(fact.section).title), _fact(fact, at), "fact", fact.id, store.id, place
        )


def group_heading(group: Store) -> str:
    return HEADINGS["group"].format(tag=quoted(group.group_tag))


def name_lines(store: Store, facts: Sequence[Any]) -> Iterator[ContextLine]:
    if name := recorded_name(store, facts):
        text = WORDS["marks"]["recorded_name"].format(name=quoted(name))
        yield ContextLine(inert(store.pal.role.section("identity").title), text, sort=-1)


def leading_events(store: Store, events: Sequence[Any], at: datetime) -> list[Any]:
    """Those whose follow-ups lead the context."""
    due = [event for event in events if followups.is_due(event, at, event.offered)]
    # A dated plan goes stale soonest, so it comes before open matters, and those before ongoing goals.
    due.sort(key=lambda event: -event.rank - 0.3 * bool(event.ends_on) + 0.2 * bool(event.recurs_days))
    return [] if store.is_group else due[:MOST_FOLLOW_UPS]


def follow_up_lines(store: Store, leading: Sequence[Any], at: datetime) -> list[ContextLine]:
    return [_event(store, "follow_ups", event, _follow_up(event, at)) for event in leading]


def agenda(
    store: Store,
    events: Sequence[Any],
    at: datetime,
    sentences: Sequence[Any] = (),
    leading: Sequence[Any] = (),
) -> Agenda:
    """The events other than the `leading` ones."""
    today, found, seen = at.date(), Agenda(), set()
    detailed_from, in_summaries = (
        _detailed_from(sentences),
        {sentence.about_event_id for sentence in sentences},
    )
    for event in events:
        if event in leading or (event.text, event.starts_on) in seen:
            continue
        seen.add((event.text, event.starts_on))
        text, state = _statement(event), followups.state(event, at, event.offered)
        if event.ends_on and event.ends_on >= today and state not in (None, "resolved"):
            found.coming_up.append(_coming_up(store, event, text, at))
        elif not event.ask:
            # Other lines may speak of it, so the PAL is told to leave it alone while it is recent.
            if state in ("waiting", "asked") and _still_worth_telling(event, "asked", at):
                found.happened.append(_happened(store, event, text, state, at))
        elif state == "waiting" and not event.ends_on:
            found.open_matters.append(_event(store, "open_matters", event, marked(text, _source(event, at))))
        elif state is None and detailed_from and _is_left_to_rollups(event, detailed_from):
            if len(found.rolled_up) < MOST_ROLLED_UP and event.id not in in_summaries:
                found.rolled_up.append(_happened(store, event, text, state, at))
        elif state is None or _still_worth_telling(event, state, at):
            found.happened.append(_happened(store, event, text, state, at))
    found.coming_up = sorted(found.coming_up, key=lambda line: line.sort)[:MOST_COMING_UP]
    return found


def event_line(store: Store, event: TimelineEvent, at: datetime, *marks: str) -> ContextLine:
    """For an event that a topic brings up, whatever has become of its follow-up."""
    text = _statement(event)
    if event.follow_up not in ("", "resolved") and event.ends_on and event.ends_on >= at.date():
        line = _coming_up(store, event, text, at)
    else:
        is_unheard = event.follow_up == "waiting" and event.ends_on and not (event.recurs_days or marks)
        line = _happened(store, event, text, "waiting" if is_unheard else None, at)
    return replace(line, text=marked(line.text, *marks))


def summary_lines(
    store: Store,
    sentences: Sequence[Any],
    at: datetime,
    shown: Mapping[UUID, str],
    *,
    most: int | None = None,
) -> Iterator[ContextLine]:
    """Summaries in full and roll-ups in `most` sentences, without what `shown` says already."""
    for place, (event_id, group) in enumerate(groupby(sentences, key=lambda sentence: sentence.event_id)):
        rows = list(group)
        first = rows[0]
        texts = [inert(row.text) for row in rows if not _restates(row, shown)]
        if not texts and place:
            continue
        texts = texts or [WORDS["summaries"]["told_above"]]
        if first.period:
            label, heading, texts = phrasing.period(first.period, first.starts_on), "earlier", texts[:most]
        else:
            label, heading = phrasing.day(first.starts_on, at.date()), "recent"
        yield ContextLine(
            HEADINGS[heading], f"{label}: {join_sentences(texts)}", "event", event_id, store.id, place
        )


def unprocessed_lines(
    store: Store, turns: Sequence[Turn], pins: Sequence[PinnedMemory], at: datetime
) -> list[ContextLine]:
    lines = []
    for place, turn in enumerate(turns):
        text = shorten(turn.served_text, 400)
        if has_words(text) and content_terms(text) and not any(contradicts(pin.text, text) for pin in pins):
            said = f"{phrasing.day(_local(turn.said_at, at), at.date())}: {quoted(text)}"
            lines.append(ContextLine(HEADINGS["unprocessed"], said, "turn", turn.id, store.id, -place))
    # Very short turns go last, so that a goodbye does not take the room of the news before it.
    return sorted(lines, key=lambda line: len(line.text.partition(": ")[2].split()) < 5)


def _detailed_from(sentences: Sequence[Any]) -> datetime | None:
    """When the oldest conversation outside the roll-ups began, if there are any roll-ups."""
    detailed = [sentence.said_at for sentence in sentences if not sentence.period]
    return min(detailed) if 0 < len(detailed) < len(sentences) else None


def _is_left_to_rollups(event: Any, detailed_from: datetime) -> bool:
    return event.origin == "learned" and event.confirmed_at < detailed_from and event.salience < NOTABLE


def _restates(sentence: Any, shown: Mapping[UUID, str]) -> bool:
    item = shown.get(sentence.about_fact_id or sentence.about_event_id)
    # A sentence that adds one word to the item, such as "said", still only repeats it.
    return item is not None and len(set(content_terms(sentence.text)) - set(content_terms(item))) <= 1


def _event(store: Store, heading: str, event: Any, text: str, sort: float = 0.0) -> ContextLine:
    return ContextLine(HEADINGS[heading], text, "event", event.id, store.id, sort)


def _fact(fact: Any, at: datetime) -> str:
    today, last_said = at.date(), _local(fact.confirmed_at, at)
    text, source = item_text(fact), source_mark(fact, _local(fact.valid_from, at), today)
    # No learner has weighed imported facts against each other, so the PAL gets their dates to go by.
    needs_date = fact.valid_until or (fact.origin == "imported" and last_said < today)
    if fact.form != Form.QUOTE and (needs_date or may_have_aged(text, (today - last_said).days)):
        return marked(text, source, WORDS["marks"]["as_of"].format(when=phrasing.day(last_said, today)))
    return marked(text, source)


def _source(event: Any, at: datetime) -> str:
    return source_mark(event, _local(event.said_at, at), at.date())


def _set_for(event: Any, when: str) -> str:
    """A plan's date. A quotation also shows the day it was said, so there this date gets a label."""
    if event.form == Form.QUOTE:
        return WORDS["marks"]["set_for"].format(when=when)
    # A note keeps its words when only its date is corrected, and they may give the old one.
    in_doubt = event.corrected_from and find_dates(event.text)
    return WORDS["marks"]["corrected_to"].format(when=when) if in_doubt else when


def _not_to_raise(event: Any) -> str:
    return "" if event.ask else WORDS["marks"]["not_to_raise"]


def _statement(event: Any) -> str:
    text = item_text(event).rstrip(".")
    return f"Your own promise: {text}" if event.by == "assistant" else text


def _follow_up(event: Any, at: datetime) -> str:
    today = at.date()
    when = phrasing.day(_local(event.confirmed_at if event.recurs_days else event.said_at, at), today)
    text, forms = item_text(event).rstrip("."), WORDS["follow_ups"]
    if event.by == "assistant":
        return forms["own_promise"].format(text=text, when=when)
    if event.recurs_days:
        form = "goal"
    elif event.ends_on and event.kind != "thread":
        form, when = "past", _set_for(event, phrasing.days(event.starts_on, event.ends_on, today))
    else:
        form = "open"
    # "Open since" gives the day on which it was said.
    source = source_mark(event, None, today) if form == "open" else _source(event, at)
    return forms[form]["line"].format(text=marked(text, source, forms[form]["state"].format(when=when)))


def _still_worth_telling(event: Any, state: str, at: datetime) -> bool:
    if event.recurs_days or state == "resolved":
        return False
    if event.ends_on is None:
        return state == "asked" and at - event.confirmed_at <= followups.THREAD_LIFE
    return event.salience >= LASTING or (
        state != "expired" and at.date() - event.ends_on <= followups.PLAN_LIFE
    )


def _coming_up(store: Store, event: Any, text: str, at: datetime) -> ContextLine:
    today = at.date()
    when = phrasing.days(event.starts_on, event.ends_on, today)
    away = phrasing.distance(event.starts_on, today) if event.starts_on >= today else "under way"
    text = marked(text, _source(event, at), f"{_set_for(event, when)}, {away}", _not_to_raise(event))
    return _event(store, "coming_up", event, text, event.starts_on.toordinal())


def _happened(store: Store, event: Any, text: str, state: str | None, at: datetime) -> ContextLine:
    when = event.starts_on or _local(event.said_at, at)
    label = phrasing.days(when, event.ends_on, at.date())
    said_on = _local(event.said_at, at)
    marks = [source_mark(event, None if said_on == when else said_on, at.date())]
    if not event.ask:
        marks.append(_not_to_raise(event))
    elif state == "asked":
        marks.append("you have already asked about this")
    elif state:
        marks.append("as planned then; you have not heard how it went")
    text = marked(text, *marks)
    return _event(store, "events", event, f"{label}: {text}", -when.toordinal())


def _local(moment: datetime, at: datetime) -> date:
    return moment.astimezone(at.tzinfo).date()
