"""A conversation and the memory that bears on it, as the lists that the model reads."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from consolidation.learners.interface import KnownEvent, KnownFact, KnownPin, SaidTurn, Snapshot
from consolidation.learners.model.prompting import Item, cost
from memory.language.quotations import own_words
from memory.language.terms import content_terms
from memory.text.cleaning import shorten

SPEAKERS = {"user": "person", "assistant": "pal"}
CONTEXT_CHARACTERS = 300
MOST_WEEKS = 6

Known = KnownPin | KnownFact | KnownEvent


def turn_item(turn: SaidTurn) -> Item:
    return {"turn": turn.position, "by": SPEAKERS[turn.role], "text": turn.text}


def turn_items(turns: Sequence[SaidTurn], previous: SaidTurn | None) -> list[Item]:
    """`previous` ended the part before, and may hold the question that this part starts by answering."""
    items, day = [], None
    if previous:
        items.append(turn_item(previous) | {"text": previous.text[-CONTEXT_CHARACTERS:], "context": True})
    for turn in turns:
        clock = {} if turn.said_at.date() == day else {"said": f"{turn.said_at:%A %Y-%m-%d %H:%M}"}
        items.append(clock | turn_item(turn))
        day = turn.said_at.date()
    return items


def calendar(turns: Sequence[SaidTurn]) -> list[str]:
    """A line for each week, from the one before the turns to the second after."""
    days = {turn.said_at.date() for turn in turns}
    weeks = {day.toordinal() - day.weekday() + 7 * shift for day in days for shift in (-1, 0, 1, 2)}
    mondays = [date.fromordinal(week) for week in sorted(weeks) if 0 < week < date.max.toordinal() - 6]
    return [
        ", ".join([f"{monday:%a %Y-%m-%d}", *(f"{monday + timedelta(n):%a %m-%d}" for n in range(1, 7))])
        for monday in mondays[:MOST_WEEKS]
    ]


def memory(snapshot: Snapshot, turns: Sequence[SaidTurn], tokens: int) -> dict[str, list[Item]]:
    """The pins, facts and events that fit. Where not all do, those likeliest to change."""
    now = max(turn.said_at for turn in snapshot.turns)
    lists: dict[str, Sequence[Known]] = {
        "pins": snapshot.pins,
        "facts": snapshot.facts,
        "events": snapshot.events,
    }
    items = {known: _item(known, now) for group in lists.values() for known in group}
    chosen = set()
    for known in _pins_within(tokens // 2, _ranked(list(items), snapshot, turns), items):
        if (price := cost(items[known])) <= tokens:
            chosen.add(known)
            tokens -= price
    return {name: [items[known] for known in group if known in chosen] for name, group in lists.items()}


def _pins_within(tokens: int, ranked: list[Known], items: dict[Known, Item]) -> list[Known]:
    """The ranking, with the pins beyond this share moved to its end: long pins must not crowd out facts."""
    first, last = [], []
    for known in ranked:
        if isinstance(known, KnownPin) and (tokens := tokens - cost(items[known])) < 0:
            last.append(known)
        else:
            first.append(known)
    return first + last


def _item(known: Known, now: datetime) -> Item:
    if isinstance(known, KnownPin):
        return {"ref": known.ref, "text": known.text}
    item: Item = {"ref": known.ref, "text": shorten(known.text, 500)}
    if isinstance(known, KnownFact):
        item |= {"section": known.section, "subject": known.subject, "attribute": known.attribute}
        item |= {"past": not known.current, "observed": known.basis == "observed"}
    else:
        item |= {"kind": known.kind, "by": known.by == "assistant" and "pal", "waiting": known.waiting}
        item |= {"starts_on": known.starts_on and str(known.starts_on)}
        item |= {"ends_on": known.ends_on != known.starts_on and known.ends_on and str(known.ends_on)}
    item["quotation"] = own_words(known.text) != known.text
    item["later"] = known.said_at > now
    return {name: value for name, value in item.items() if value}


def _ranked(knowns: list[Known], snapshot: Snapshot, turns: Sequence[SaidTurn]) -> list[Known]:
    spoken = {term for turn in turns for term in content_terms(turn.text)}
    own = {term for turn in turns if turn.role == "user" for term in content_terms(turn.text)}
    terms = {known: set(content_terms(known.text)) for known in knowns}
    spread = Counter(term for found in terms.values() for term in found)

    def worth(known: Known) -> tuple[float, float]:
        shared = [(1 if term in own else 0.3) / math.sqrt(spread[term]) for term in terms[known] & spoken]
        relevance = 2 * min(sum(shared), 2)
        if isinstance(known, KnownPin):
            return relevance + 2, 0
        if isinstance(known, KnownEvent):
            return relevance + (2.5 if known.waiting else 0), known.said_at.timestamp()
        # "I moved to York" shares no word with "Lives in Leeds", so weighty sections go in unprompted.
        standing = snapshot.role.section(known.section).weight if known.current else 0
        return relevance + standing, known.said_at.timestamp()

    return sorted(knowns, key=worth, reverse=True)
