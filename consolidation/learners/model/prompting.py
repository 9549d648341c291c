"""The messages that the model is sent: instructions from the prompt files, and everything else as JSON."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any, TypeVar

from consolidation.learners.interface import KnownEvent, KnownFact, KnownPin, SaidTurn, Snapshot
from memory.language.quotations import own_words
from memory.language.terms import content_terms
from memory.providers.chat import ChatMessage
from memory.roles import Role
from memory.text.cleaning import clean, one_line, shorten
from memory.text.token_count import count_tokens

JsonObject = dict[str, Any]

SPEAKERS = {"user": "person", "assistant": "pal"}
CONTEXT_CHARACTERS = 300
MOST_WEEKS = 6

Known = KnownPin | KnownFact | KnownEvent

Thing = TypeVar("Thing")

_BREAKS = ("\n", ". ", "? ", "! ", "。", ", ", " ")
_MOST_CHARACTERS_PER_TOKEN = 4


@cache
def prompt(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.md").read_text(encoding="utf-8")


def learning_instructions(role: Role, *, for_group: bool) -> str:
    instructions = Template(prompt("learn")).substitute(role=_described(role))
    return instructions + (prompt("group") if for_group else prompt("skills") if role.teaches else "")


def _described(role: Role) -> str:
    lists = {
        "Sections, by key": [f"{s.key}: {s.title}. {s.description}" for s in role.sections],
        "Keep above all": role.keep,
        "Never keep, in any list": role.never_keep,
    }
    lines = [f"Objective: {one_line(role.objective)}"]
    for heading, entries in lists.items():
        lines += [f"{heading}:", *(f"- {one_line(entry)}" for entry in entries)] if entries else []
    return "\n".join(lines)


def chat_messages(instructions: str, lists: Mapping[str, Sequence[object]]) -> list[ChatMessage]:
    """The instructions, and the lists as JSON with one item to a line.

    People's words stay inside JSON strings, so they cannot pass for an instruction or end the data.
    """
    members = []
    for name, items in lists.items():
        lines = ",".join(f"\n{_encoded(item)}" for item in items)
        members.append(f'"{name}": [{lines}]')
    document = "{\n" + ",\n".join(members) + "\n}"
    return [ChatMessage(role="system", content=instructions), ChatMessage(role="user", content=document)]


def cost(item: object) -> int:
    """The tokens that an item adds to the document."""
    return count_tokens(_encoded(item)) + 2


def _encoded(item: object) -> str:
    line = clean(json.dumps(item, ensure_ascii=False))
    # JSON leaves these line breaks as they are.
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def turn_item(turn: SaidTurn) -> JsonObject:
    return {"turn": turn.position, "by": SPEAKERS[turn.role], "text": turn.text}


def turn_items(turns: Sequence[SaidTurn], previous: SaidTurn | None) -> list[JsonObject]:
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


def memory_items(snapshot: Snapshot, turns: Sequence[SaidTurn], tokens: int) -> dict[str, list[JsonObject]]:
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


def skill_items(names: Sequence[str], turns: Sequence[SaidTurn], tokens: int) -> list[str]:
    """The names that fit: those that share words with the turns, and then the latest."""
    spoken = {term for turn in turns for term in content_terms(turn.text)}
    return fitting(
        sorted(names, key=lambda name: -len(spoken.intersection(content_terms(name)))), cost, tokens
    )


def _pins_within(tokens: int, ranked: list[Known], items: dict[Known, JsonObject]) -> list[Known]:
    """The ranking, with the pins beyond this share moved to its end: long pins must not crowd out facts."""
    first, last = [], []
    for known in ranked:
        if isinstance(known, KnownPin) and (tokens := tokens - cost(items[known])) < 0:
            last.append(known)
        else:
            first.append(known)
    return first + last


def _item(known: Known, now: datetime) -> JsonObject:
    if isinstance(known, KnownPin):
        return {"ref": known.ref, "text": known.text}
    item: JsonObject = {"ref": known.ref, "text": shorten(known.text, 500)}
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


def pieces(text: str, tokens: int) -> Iterator[str]:
    """The text in pieces of at most so many tokens, cut between sentences where there are any."""
    start = 0
    while start < len(text):
        piece = text[start : start + tokens * _MOST_CHARACTERS_PER_TOKEN]
        while len(piece) > 1 and (needed := cost(piece)) > tokens:
            piece = piece[: max(1, int(len(piece) * 0.95 * tokens / needed))]
        if start + len(piece) < len(text):
            piece = _up_to_a_break(piece)
        yield piece
        start += len(piece)


def _up_to_a_break(piece: str) -> str:
    for mark in _BREAKS:
        if (at := piece.rfind(mark, len(piece) // 2)) >= 0:
            return piece[: at + len(mark)]
    return piece


def fitting(things: Iterable[Thing], price: Callable[[Thing], int], tokens: int) -> list[Thing]:
    """As many of the first things as fit, and always one."""
    taken: list[Thing] = []
    for thing in things:
        tokens -= price(thing)
        if tokens < 0 and taken:
            break
        taken.append(thing)
    return taken
