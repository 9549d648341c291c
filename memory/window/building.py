"""A call's window. It reads a bounded number of rows, however long the call is, and asks no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from django.db.models import F, IntegerField, QuerySet, UUIDField
from django.db.models.functions import Left, Length, Substr

from memory.db.prepared import Prepared, slot
from memory.models import Conversation, Turn, WindowLine
from memory.screening.dialogue import USER
from memory.screening.saving_rules import reason_to_seal
from memory.screening.spoken import is_off_the_record
from memory.text import markers, spans
from memory.text.spans import Span
from memory.text.token_count import count_tokens
from memory.window.excerpts import LOOK_BACK, Piece, select_excerpts
from memory.window.summary import Line, Saying, Summary

DEFAULT_TOKENS = 2000
# What a chat template puts around each message.
MESSAGE_TOKENS = 4
# The latest turns are sure of this share of the budget, and the very last may take that one.
LATEST_SHARE = 0.25
LAST_TURN_SHARE = 0.75
# What the request reads for itself of the turns that no worker has.
MOST_UNREAD_TURNS = 240
MOST_UNREAD_CHARACTERS = 48_000

_PAGE = 32
_TOKENS_A_LINE = 12
_MOST_LINES = 400
_ASK_AT_CHARACTERS = 1500

_CONVERSATION = slot("conversation", UUIDField)
_FIRST, _END = slot("first", IntegerField), slot("end", IntegerField)


@dataclass(frozen=True)
class Window:
    summary: str = ""
    messages: list[dict[str, str]] = field(default_factory=list)
    not_saved_because: str | None = None
    pending_turns: int = 0
    """Saved turns that it takes no account of yet."""
    needs_workers: bool = False

    @property
    def tokens(self) -> int:
        return count_tokens(self.summary) + sum(_price(message["content"]) for message in self.messages)


def build_window(conversation: Conversation, max_tokens: int, before: int | None = None) -> Window:
    """With `before`, a position, it is only the summary, of the turns before that one."""
    store, reason = conversation.store, conversation.sealed_because
    if not (reason or conversation.ended_at):
        reason = reason_to_seal(conversation)
    if withheld := store.withheld_because if store else reason:
        return Window(not_saved_because=reason or withheld)
    if store and store.clearing:
        return Window(not_saved_because=reason or None, pending_turns=conversation.turn_count)
    turns = _Turns(conversation)
    # Once saving has stopped, the last saved turns are not the call's latest.
    has_messages = before is None and not reason
    if not (reason or conversation.ended_at) and turns.are_off_the_record():
        reason = "off_the_record"
    if has_messages:
        whole, edge = turns.latest(max_tokens)
        if edge == (0, 0):
            return Window("", whole, reason or None, turns.held_from(0))
        latest, edge = turns.latest(int(max_tokens * LATEST_SHARE), last=int(max_tokens * LAST_TURN_SHARE))
    else:
        latest, edge = [], (conversation.turn_count if before is None else turns.order_at(before), 0)

    unread = _Unread(conversation, edge)
    best = sorted(unread.lines, key=lambda line: (line.salience, line.words))[-_MOST_LINES:]
    lines = [*_saved_lines(conversation, edge, max_tokens), *best]
    room = max_tokens - sum(_price(message["content"]) for message in latest)
    summary = Summary(lines, room, missing_turns=unread.missing)
    text = summary.text(before=edge[0] + 1)
    if has_messages:
        # What the summary leaves goes to more of the latest turns.
        more, further = turns.latest(max_tokens - count_tokens(text))
        if further < edge and not further[1]:
            latest, text = more, summary.text(before=further[0])
    pending = unread.missing + turns.held_from(edge[0]) * has_messages
    needs_workers = unread.is_much or (edge != (0, 0) and not conversation.window_wanted)
    return Window(text, latest, reason or None, pending, needs_workers)


Edge = tuple[int, int]
"""Where the latest turns begin: a turn's order, and how many of its characters are left to the summary."""


class _Turns:
    """A conversation's turns from the last one back, read as far as they are needed."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._read: list[Turn] = []
        self._first = conversation.turn_count

    def __iter__(self) -> Iterator[Turn]:
        yield from self._read
        while self._first:
            end, self._first = self._first, max(self._first - max(_PAGE, len(self._read)), 0)
            rows = _turns_between(conversation=self._conversation.id, first=self._first, end=end)
            page = [Turn(**row._asdict()) for row in reversed(rows)]
            self._read += page
            yield from page

    def latest(self, tokens: int, *, last: int = 0) -> tuple[list[dict[str, str]], Edge]:
        """As many as fit. The last turn may take `last` tokens, and if it is longer only its end is given."""
        messages: list[dict[str, str]] = []
        for turn in self:
            if turn.expired:
                break
            if not (text := turn.served_text):
                continue
            room = tokens if messages else max(tokens, last)
            # Counting takes long in a huge turn, and a token is never more than four bytes here.
            if len(text) <= 4 * room and (price := _price(text)) <= room:
                messages.append({"role": turn.role, "content": text})
                tokens -= price
                continue
            if messages or not (ending := _ending(text, max(tokens, (tokens + last) // 2))):
                return messages[::-1], (turn.order + 1, 0)
            return [{"role": turn.role, "content": f"…{ending}"}], (turn.order, len(text) - len(ending))
        return messages[::-1], (0, 0)

    def held_from(self, order: int) -> int:
        return sum(turn.held for turn in self._read if turn.order >= order)

    def order_at(self, position: int) -> int:
        found = _order_at(conversation=self._conversation.id, first=position)
        return found[0].order if found else self._conversation.turn_count

    def are_off_the_record(self) -> bool:
        """While they are, the person's last words that were kept are those that said so."""
        own = self._conversation.turns.filter(role=USER).exclude(text=markers.NOT_KEPT).order_by("-order")
        page = [turn for turn, _ in zip(self, range(_PAGE), strict=False) if turn.role == USER]
        for turn in chain(page, own[:_PAGE] if self._first else ()):
            if turn.expired or markers.has_words(turn.text):
                return is_off_the_record([(USER, turn.text)])
        return False


class _Unread:
    """Excerpts from the turns that no worker has read. Of too many, the first and the last are read."""

    def __init__(self, conversation: Conversation, edge: Edge) -> None:
        self.lines: list[Line] = []
        self._conversation, self._edge = conversation, edge
        first, end = conversation.selected_through, edge[0] + bool(edge[1])
        self.missing = max(end - first, 0)
        self._characters = 0
        if self.missing > MOST_UNREAD_TURNS:
            self._read(first, first + MOST_UNREAD_TURNS // 2, MOST_UNREAD_CHARACTERS // 2)
            self._read(end - MOST_UNREAD_TURNS // 2, end, MOST_UNREAD_CHARACTERS // 2)
        elif self.missing:
            self._read(first, end, MOST_UNREAD_CHARACTERS)

    @property
    def is_much(self) -> bool:
        return self.missing > 0 or self._characters >= _ASK_AT_CHARACTERS

    def _read(self, first: int, end: int, characters: int) -> None:
        rows = _openings_between(conversation=self._conversation.id, first=max(first - LOOK_BACK, 0), end=end)
        longest = _fair_share([row.length for row in rows], characters)
        turns = [Turn(order=r.order, role=r.role, text=r.opening, struck=r.struck, held=r.held) for r in rows]
        lines = [(turn.role, "" if turn.held else _ends(turn.learnable_text, longest)) for turn in turns]
        context = sum(row.order < first for row in rows)
        self.missing -= sum(not row.held and row.length <= longest for row in rows[context:])
        self._characters += sum(row.length for row in rows[context:])

        def saying(piece: Piece) -> Saying:
            turn = turns[piece.turn]
            return _saying(turn.order, turn.role, piece.span.start, piece.span.of(turn.text), turn.struck)

        for excerpt in select_excerpts(lines, context=context):
            lead = saying(excerpt.lead) if excerpt.lead else None
            line = Line(saying(excerpt.words), lead, excerpt.salience)
            if (line.words.order, line.words.start) < self._edge:
                self.lines.append(line)


def _fair_share(lengths: Sequence[int], total: int) -> int:
    """The length to which the longest turns must be cut for all to come to the total."""
    for count, length in enumerate(sorted(lengths)):
        if length * (len(lengths) - count) > total:
            return total // (len(lengths) - count)
        total -= length
    return max(lengths, default=0)


def _ends(text: str, characters: int) -> str:
    """The text with whole sentences of its middle blanked, so that about this many characters are left."""
    if len(text) <= characters:
        return text
    start = text.rfind(". ", 0, characters // 2) + 1 or text.rfind(" ", 0, characters // 2) + 1
    end = text.find(". ", len(text) - characters // 2) + 1 or text.find(" ", len(text) - characters // 2) + 1
    end = end or len(text)
    return text[:start] + "\n".ljust(end - start) + text[end:] if start < end else text[:characters]


def _saved_lines(conversation: Conversation, edge: Edge, max_tokens: int) -> Iterator[Line]:
    if not conversation.selected_through:
        return
    most = min(max_tokens // _TOKENS_A_LINE + 1, _MOST_LINES)
    for row in _best_lines(conversation=conversation.id, end=edge[0] + bool(edge[1]), limit=most):
        if row.text:
            yield Line(Saying(row.order, row.id, "", row.text), None, row.salience)
            continue
        words, lead = _saying(row.order, row.role, row.start, row.words, row.struck), None
        if row.lead and not row.lead_held:
            lead = _saying(row.lead_order, row.lead_role, row.lead_start, row.lead, row.lead_struck)
        if markers.has_words(words.text) and (words.order, words.start) < edge:
            yield Line(words, lead if lead and markers.has_words(lead.text) else None, row.salience)


def _saying(order: int, role: str, start: int, words: str, struck: Sequence[Sequence[int]]) -> Saying:
    inside = [Span(max(first - start, 0), min(end - start, len(words))) for first, end in struck]
    return Saying(order, start, role, spans.replace(words, inside, markers.CORRECTED))


def _price(text: str) -> int:
    return count_tokens(text) + MESSAGE_TOKENS


def _ending(text: str, tokens: int) -> str:
    """As much of the text's end as fits in a message, from the start of a word where there is one."""
    ending = text[-4 * tokens :] if tokens > 0 else ""
    while ending and (price := _price(f"…{ending}")) > tokens:
        ending = ending[max(len(ending) * (price - tokens) // price, 1) :]
    whole_words = ending.partition(" ")[2]
    fits = len(ending) - len(whole_words) < 30 and _price(f"…{whole_words}") <= tokens
    return whole_words if whole_words and fits else ending


def _between() -> QuerySet[Turn]:
    return Turn.objects.filter(conversation=_CONVERSATION, order__gte=_FIRST, order__lt=_END)


@Prepared
def _turns_between() -> QuerySet[Any, Any]:
    return _between().values_list("order", "role", "text", "struck", "held", "expired")


@Prepared
def _openings_between() -> QuerySet[Any, Any]:
    turns = _between().annotate(opening=Left("text", MOST_UNREAD_CHARACTERS), length=Length("text"))
    return turns.values_list("order", "role", "struck", "held", "opening", "length")


@Prepared
def _order_at() -> QuerySet[Any, Any]:
    turns = Turn.objects.filter(conversation=_CONVERSATION, position__gte=_FIRST)
    return turns.order_by("position").values_list("order")[:1]


@Prepared
def _best_lines() -> QuerySet[Any, Any]:
    """One statement reads the offsets and the words, so a cut cannot come between them."""
    lines = WindowLine.objects.filter(
        conversation=_CONVERSATION, covered=False, turn__order__lt=_END, turn__held=False
    )
    columns = {
        **{name: F(f"turn__{name}") for name in ("order", "role", "struck")},
        **{f"lead_{name}": F(f"lead_turn__{name}") for name in ("order", "role", "struck", "held")},
        "words": Substr("turn__text", F("start") + 1, F("end") - F("start")),
        "lead": Substr("lead_turn__text", F("lead_start") + 1, F("lead_end") - F("lead_start")),
    }
    own = ("id", "text", "salience", "start", "lead_start")
    return lines.annotate(**columns).order_by("-salience").values_list(*own, *columns)
