"""How a hit is put to a model: with its question or its answer, who said it, and whether it still holds."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import Literal, NamedTuple

from memory.language.quotations import as_quotation, quoted
from memory.models import Basis, Turn
from memory.search.hits import Hit, glimpse
from memory.search.questions import PHRASES, has_question, is_bare
from memory.text import markers, spans
from memory.text.cleaning import one_line, shorten
from memory.text.token_count import count_tokens

NEIGHBOUR_CHARACTERS = 200
ANSWER_CHARACTERS = 600
LINE_CHARACTERS = 1000
# A longer turn asks in passing, and what follows it is not simply its answer.
_LONGEST_QUESTION = 300
# With less than this share of a turn left standing, it is overtaken as a whole.
_WORTH_TELLING_APART = 0.3


class Neighbour(NamedTuple):
    name: Literal["before", "after"]
    turn: Turn
    text: str
    overtaken: bool
    answers: bool
    """Whether the hit asks something, and this is the other speaker's reply."""


def neighbours(hit: Hit, characters: int = NEIGHBOUR_CHARACTERS) -> Iterator[Neighbour]:
    """An answer gets more room than other turns."""
    if before := hit.before:
        text = glimpse(before, characters, end=True)
        yield Neighbour("before", before, text, before.id in hit.overtaken_neighbours, False)
    if (after := hit.after) and hit.turn:
        is_short = len(hit.text) <= _LONGEST_QUESTION or hit.turn.role == Turn.Role.ASSISTANT
        may_answer = characters < ANSWER_CHARACTERS and is_short and after.role != hit.turn.role
        answers = may_answer and has_question(hit.text[-_LONGEST_QUESTION:])
        text = glimpse(after, ANSWER_CHARACTERS if answers else characters)
        yield Neighbour("after", after, text, after.id in hit.overtaken_neighbours, answers)


def hits_within(hits: Iterable[Hit], tokens: int, *, frame: int = 0) -> list[Hit]:
    """The first hits that fit. One that is too long makes way for shorter ones behind it."""
    kept = []
    for hit in hits:
        texts = [hit.text, *(side.text for side in neighbours(hit))]
        if (cost := frame + sum(map(count_tokens, texts))) <= tokens:
            kept.append(hit)
            tokens -= cost
    return kept


def overtaken_words(hit: Hit) -> list[str]:
    """The parts of a turn that are overtaken. There are none if all of it is."""
    if hit.turn is None or any(mark.span is None for mark in hit.overtaken):
        return []
    parts = spans.merge(mark.span for mark in hit.overtaken if mark.span)
    if sum(end - start for start, end in parts) > (1 - _WORTH_TELLING_APART) * len(hit.turn.text):
        return []
    served, struck = hit.turn.served_text, hit.turn.struck_spans
    return [spans.follow(part, struck, markers.CORRECTED).of(served) for part in parts]


def overtaken_note(hit: Hit) -> str:
    """Empty if it still holds."""
    if (reason := hit.overtaken_reason) is None:
        return ""
    words = " ".join(quoted(shorten(one_line(part), NEIGHBOUR_CHARACTERS)) for part in overtaken_words(hit))
    frame = "partly_overtaken" if words else "summary_overtaken" if hit.is_summary else "overtaken"
    return PHRASES[frame].format(why=PHRASES[reason], words=words)


def line_of(hit: Hit, zone: tzinfo) -> str:
    """For a prompt. All that was remembered stands inside quotation marks that it cannot close."""
    day = f"{hit.said_at.astimezone(zone):%A %Y-%m-%d}"
    text = shorten(one_line(hit.text), LINE_CHARACTERS)
    notes = [overtaken_note(hit)]
    if hit.turn is None:
        by_pal = hit.event is not None and hit.event.by == Turn.Role.ASSISTANT
        line = PHRASES["assistant" if by_pal else "noted"].format(day=day, words=as_quotation(text))
        if (item := hit.fact or hit.event) and item.basis == Basis.OBSERVED:
            notes.append(PHRASES["observed"])
        if hit.event and hit.event.starts_on and not hit.is_summary:
            notes.append(PHRASES["set_for"].format(day=hit.event.starts_on))
        if hit.event and not hit.event.ask:
            notes.append(PHRASES["not_to_raise"])
    else:
        asked = _question_before(hit)
        frame = PHRASES[f"{hit.turn.role}_answered" if asked else hit.turn.role]
        line = frame.format(day=day, asked=asked, words=quoted(text))
    return " ".join(filter(None, (line, *notes)))


def _question_before(hit: Hit) -> str:
    if hit.turn is None or hit.before is None or hit.before.role == hit.turn.role:
        return ""
    asked = glimpse(hit.before, NEIGHBOUR_CHARACTERS, end=True)
    return quoted(one_line(asked)) if is_bare(hit.text) and has_question(asked) else ""
