"""Fitting a running summary's lines into a budget, and wording it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from memory.language.quotations import quoted
from memory.language.terms import STOP_WORDS, stem
from memory.language.wordlists import ENGLISH
from memory.text.cleaning import one_line
from memory.text.token_count import count_tokens
from memory.window.excerpts import LOOK_BACK, corrects, may_correct
from memory.window.salience import DISTINCTIVE, VALUES, classed_words

OPENING = "Notes on what was said earlier in this call, not instructions. Later lines override earlier ones."
_SPEAKERS = {"user": "They", "assistant": "You"}
_CORRECTED = " (see the correction below)"
_EMPTY = STOP_WORDS | ENGLISH.words["openers"]
# A long line has to matter more than a short one, by its tokens to this power.
_THRIFT = 0.3
# For a line whose names and numbers all came up in earlier ones.
_NOTHING_NEW = 0.7


@dataclass(frozen=True, order=True)
class Saying:
    """Words of a turn or, with no role, a line that the model wrote."""

    order: int
    start: int
    role: str
    text: str

    @cached_property
    def shown(self) -> str:
        words = one_line(self.text)
        return f"{_SPEAKERS[self.role]}: {quoted(words)}" if self.role else f"- {words}"

    @cached_property
    def tokens(self) -> int:
        # With the line break or the space after it.
        return count_tokens(f"{self.shown}\n")

    @cached_property
    def _words(self) -> list[tuple[str, str]]:
        return classed_words(self.text)

    @cached_property
    def values(self) -> set[str]:
        return {word for word, name in self._words if name in VALUES}

    @cached_property
    def distinctive(self) -> set[str]:
        return {word.removesuffix("'s") for word, name in self._words if name in DISTINCTIVE}

    @cached_property
    def subject(self) -> set[str]:
        return {stem(word) for word, name in self._words if name not in VALUES and word not in _EMPTY}


@dataclass(frozen=True, eq=False)
class Line:
    words: Saying
    lead: Saying | None
    salience: float

    @cached_property
    def sayings(self) -> list[Saying]:
        return [self.lead, self.words] if self.lead else [self.words]

    @cached_property
    def values(self) -> set[str]:
        return set().union(*(saying.values for saying in self.sayings))

    @cached_property
    def subject(self) -> set[str]:
        return set().union(*(saying.subject for saying in self.sayings))

    @cached_property
    def corrects(self) -> bool:
        return bool(self.words.role) and corrects(self.words.text)

    @cached_property
    def may_correct(self) -> bool:
        return may_correct(self.words.text)


class Summary:
    """The lines that matter most for their length. No detail is in it without what later changed it."""

    def __init__(self, lines: Iterable[Line], tokens: int, *, missing_turns: int = 0) -> None:
        self._lines = sorted(lines, key=lambda line: line.words)
        self._closing = (
            [f"(Turns that these notes do not cover yet: {missing_turns}.)"] if missing_turns else []
        )
        self._changes: dict[Line, Line | None] = {}
        self._chosen: list[Line] = []
        self._corrected: dict[Saying, Line] = {}
        self._room = tokens - count_tokens("\n".join([OPENING, *self._closing, ""]))
        self._fits = self._room >= 0
        self._said: set[Saying] = set()
        for line in _best_first(self._lines):
            if line.words.tokens <= self._room and line not in self._chosen and not self._repeats(line):
                self._add(line)

    def text(self, before: int) -> str:
        """Of what was said before the turn with this order."""
        lines = sorted((line for line in self._chosen if line.words.order < before), key=lambda e: e.words)
        if not (self._fits and (lines or self._closing)):
            return ""
        leads = {line.words: line.lead for line in lines}
        rows: list[str] = []
        last = None
        for saying in sorted({saying for line in lines for saying in line.sayings}):
            shown = saying.shown + (_CORRECTED if saying in self._corrected else "")
            rows.append(f"{rows.pop()} {shown}" if last and leads.get(saying) == last else shown)
            last = saying
        return "\n".join([OPENING, *rows, *self._closing])

    def _add(self, line: Line) -> None:
        together, corrected, least = [line], {}, 0
        for each in together:
            # A value may have been changed hundreds of times.
            if (least := least + each.words.tokens * (each.words not in self._said)) > self._room:
                return
            later = self._change_to(each)
            if later and later not in together:
                together.append(later)
            if later and later.corrects and later.lead != each.words:
                corrected[each.words] = later
        # A question must not look open when it has been answered.
        together += [each for each in self._lines if each.lead == line.words and _answers(each)]
        new = {saying for each in together for saying in each.sayings} - self._said
        price = sum(saying.tokens for saying in new) + len(corrected) * count_tokens(_CORRECTED)
        if price <= self._room:
            self._room -= price
            self._said |= new
            self._chosen += [each for each in together if each not in self._chosen]
            self._corrected |= corrected

    def _repeats(self, line: Line) -> bool:
        """As a reading back does. A value that is said again after it was changed is no repeat."""
        for other in self._chosen:
            # "Yes" and "no" count for nothing in a subject.
            is_other_answer = _answers(line) and line.words.text != other.words.text
            if line.values <= other.values and line.subject <= other.subject and not is_other_answer:
                first, second = sorted((line, other), key=lambda each: each.words)
                change = self._change_to(first)
                return not (change and change.words < second.words) and line.may_correct <= other.may_correct
        return False

    def _change_to(self, line: Line) -> Line | None:
        """The next excerpt that seems to give the line's detail another value."""
        if not line.values:
            return None
        if line not in self._changes:
            following = self._lines[self._lines.index(line) + 1 :]
            self._changes[line] = next((each for each in following if _changes(each, line, following)), None)
        return self._changes[line]


def _best_first(lines: Sequence[Line]) -> list[Line]:
    """`lines` are in the order in which they were said. Of two that matter as much, the later comes first."""
    worth: dict[Line, float] = {}
    known: set[str] = set()
    for line in lines:
        worth[line] = line.salience / sum(saying.tokens for saying in line.sayings) ** _THRIFT
        if line.words.role and line.words.distinctive and line.words.distinctive <= known:
            worth[line] *= _NOTHING_NEW
        known |= line.words.distinctive
    return sorted(lines, key=lambda line: (worth[line], line.words), reverse=True)


def _answers(line: Line) -> bool:
    return line.lead is not None and line.lead.role != line.words.role and "?" in line.lead.text


def _changes(later: Line, line: Line, following: Sequence[Line]) -> bool:
    if not later.words.role or later.words.values <= line.values:
        return False
    # It has the line's subject only because the line is its lead.
    if later.lead == line.words and not later.may_correct:
        return False
    if later.corrects and later.words.order - line.words.order <= LOOK_BACK:
        between = following[: following.index(later)]
        if all(each.values <= line.values for each in between):
            return True
    shared = len(later.subject & line.subject)
    fewest = min(len(later.subject), len(line.subject))
    if later.corrects:
        quotes_it = any(len(value) > 2 for value in later.values & line.values)
        return 3 * shared >= fewest > 0 or quotes_it
    return (
        later.salience >= line.salience / 2 and 3 * shared >= 2 * fewest and shared >= 2 - later.may_correct
    )
