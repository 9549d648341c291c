"""Cutting turns into the units that are classified: clauses in the speaker's own voice, tidied."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from consolidation.learners.builtin import english
from consolidation.learners.builtin.classifier import NOT_KEPT
from consolidation.learners.builtin.english import PATTERNS, WORDS, says, tokens
from consolidation.learners.interface import Citation, SaidTurn
from memory.language.clauses import clauses, sentences
from memory.language.dates import find_dates
from memory.language.terms import STOP_WORDS
from memory.providers.embedder import Vectors
from memory.text.cleaning import one_line
from memory.text.markers import find_markers
from memory.text.spans import Span, merge

LECTURE = 600
"""The length from which a turn is no longer talk, but an explanation or a pasted text."""
_LONGEST_UNIT = 280
_LONGEST_QUESTION = 100
# Code, quoted mail, headings, long quotations, and the blanks where a correction struck words out.
_NOT_THEIRS = re.compile(r"(?m)```[^`]*(?:```|$)|^[ \t]*[>#].*$|[\"“](?:[^\"“”\s]+\s){6}[^\"“”]*[\"”]| {6,}")
_RESTART = re.compile(r"(?i)\b((?:[\w'’]+ ){0,3}[\w'’]+)(-+ ?|,? )(?=\1([\w'’]*))")


@dataclass(eq=False)
class Unit:
    text: str
    """Without fillers and stutters, but with the "and" or "well" that it opens with."""
    citation: Citation
    said_at: datetime
    sentence: int
    """Counts through the conversation, so the clauses of one sentence have the same number."""
    by_pal: bool = False
    after_comma: bool = False
    prompt: Sequence["Unit"] = ()
    """For a unit of the person's, the sentences of the PAL's that came last before it."""
    opens_reply: bool = False
    """Nothing with a subject of its own has been said since the PAL spoke."""
    scores: dict[str, float] = field(default_factory=dict)
    vector: Vectors | None = None
    """None for words that were idle enough to be passed over without one."""

    @cached_property
    def bare(self) -> str:
        gives_a_reason = self.text.endswith("?") and not self.asks
        return without_opening(self.text.removeprefix("since ")[:-1] if gives_a_reason else self.text)

    @cached_property
    def words(self) -> list[str]:
        return tokens(self.bare)

    @cached_property
    def terms(self) -> set[str]:
        return english.topic_terms(self.bare)

    @cached_property
    def asks(self) -> bool:
        first, second = [*tokens(without_opening(self.text)), "", ""][:2]
        inverted = first in WORDS["auxiliaries"] and second in WORDS["second_person"]
        unmarked = first in WORDS["question_words"] and second in WORDS["auxiliaries"]
        # "Can you suggest a dinner, since I'm vegan?" ends in a statement.
        gives_a_reason = self.text.lower().startswith(("since ", "because ", "given ", "as "))
        return ("?" in self.text[-4:] and not gives_a_reason) or inverted or unmarked

    @cached_property
    def question(self) -> "Unit | None":
        """The PAL's question that this may be answering. Of "Any pets? What kind?" it is the first."""
        asked = [one for one in reversed(self.prompt) if one.asks and self.opens_reply and not self.asks]
        return max(asked, key=lambda sentence: bool(sentence.terms), default=None)

    @cached_property
    def needed_question(self) -> "Unit | None":
        """The same, unless this is a whole statement without it."""
        whole = self.has("first_person") and self.terms and not english.points_back(self.bare)
        return (
            self.question
            if self.question and not whole and len(self.question.bare) <= _LONGEST_QUESTION
            else None
        )

    @property
    def place(self) -> tuple[int, int]:
        return self.citation.position, self.citation.start or 0

    @property
    def worth(self) -> float:
        """The probability that it tells something about the person."""
        return 1 - self.score(*NOT_KEPT)

    def score(self, *labels: str) -> float:
        return sum(self.scores.get(label, 0.0) for label in labels)

    def has(self, word_list: str) -> bool:
        return not WORDS[word_list].isdisjoint(self.words)

    def days(self, *, past: bool) -> tuple[date, date] | None:
        """The days that it names, if they lie on that side of the day on which it was said."""
        today = self.said_at.date()
        phrases = [p for p in find_dates(self.bare) if p.preposition != "since" and p.form != "stretch"]
        found = filter(None, (phrase.days(today, past=past) for phrase in phrases))
        return next((days for days in found if (days[0] <= today if past else days[1] >= today)), None)


def tidied(text: str) -> str:
    """The words less fillers, stutters and stage directions. Nothing is added or reordered."""
    text = one_line(PATTERNS["stage_direction"].sub("", text))
    text = one_line(PATTERNS["filler"].sub("", PATTERNS["broken_by_filler"].sub(r"\g<word> ", text)))
    text = _RESTART.sub(_without_restart, _RESTART.sub(_without_restart, text))
    return re.sub(r"[, ]+(?=[,.!?])", "", text).strip(" ,-–—")


def _without_restart(match: re.Match[str]) -> str:
    said, gap, rest = match[1].lower(), match[2], match[3]
    if gap.startswith("-"):
        # "Ac-activity" is a stutter, but "re-read" and "10-100" are not.
        is_restart = said not in ("re", "co", "de", "so") and not said[0].isdecimal()
    else:
        is_restart = not rest and said not in ("had", "that") and (" " in said or said in STOP_WORDS)
    return "" if is_restart else match[0]


def without_opening(text: str) -> str:
    return PATTERNS["opening"].sub("", text)


def read_units(turns: Sequence[SaidTurn]) -> tuple[list[Unit], list[Unit]]:
    """The person's clauses, and the PAL's sentences."""
    own: list[Unit] = []
    pal: list[Unit] = []
    prompt: list[Unit] = []
    number, replied, opens_reply = 0, True, True
    for turn in turns:
        if turn.role == "user":
            replied = True
            for sentence in _own_sentences(turn.text):
                number += 1
                for unit in _units(turn, _statements(turn.text, sentence), number):
                    unit.prompt, unit.opens_reply = prompt, opens_reply
                    opens_reply = opens_reply and not unit.terms
                    own.append(unit)
        elif not says("backchannel", turn.text):
            said = _units(turn, _ends_of(turn.text), number)
            prompt, replied, opens_reply = [*([] if replied else prompt[-3:]), *said], False, True
            pal += said
    return own, pal


def _units(turn: SaidTurn, spans: Sequence[Span], sentence: int) -> list[Unit]:
    found = []
    for span in spans:
        said, before = span.of(turn.text), turn.text[max(0, span.start - 3) : span.start]
        if len(said) < 2 * _LONGEST_UNIT and (text := tidied(said)) and english.is_english(text):
            citation = Citation(turn.position, said, span.start)
            found.append(Unit(text, citation, turn.said_at, sentence, turn.role != "user", "," in before))
    return [unit for unit in found if len(unit.text) <= _LONGEST_UNIT and not find_markers(unit.text)]


def _ends_of(text: str) -> list[Span]:
    """The sentences of a PAL's turn. Of a long one, only those that open it and close it."""
    if len(text) <= LECTURE:
        return sentences(text)
    start = len(text) - LECTURE // 3
    ending = [Span(start + span.start, start + span.end) for span in sentences(text[start:])]
    return [*sentences(text[: LECTURE // 2])[:-1], *ending[1:]]


def _own_sentences(text: str) -> Iterator[Span]:
    """Those that are whole, and neither quoted nor pasted."""
    singular = sum(word in ("i", "my", "me", "i'm", "i've") for word in tokens(text))
    if singular * LECTURE < len(text) > LECTURE:
        text = text.partition("\n")[0]
    start, gaps = 0, [*find_markers(text), *(Span(*match.span()) for match in _NOT_THEIRS.finditer(text))]
    for gap in [*merge(gaps), Span(len(text), len(text))]:
        found = [Span(start + span.start, start + span.end) for span in sentences(text[start : gap.start])]
        if found and gap.end > gap.start and _is_cut_short(found[-1].of(text)):
            last = found.pop()
            found += [Span(last.start, last.start + span.end) for span in clauses(last.of(text))[-2:-1]]
        yield from found
        start = gap.end


def _is_cut_short(words: str) -> bool:
    return words[-1] not in ".!?" and (len(tokens(words)) < 3 or tokens(words)[-1] in STOP_WORDS)


def _statements(text: str, sentence: Span) -> list[Span]:
    """The sentence's clauses. Those that would mislead if they were read apart stay joined."""
    found: list[Span] = []
    doubted = False
    for start, end in clauses(sentence.of(text)):
        span = Span(sentence.start + start, sentence.start + end)
        words = span.of(text)
        depends = not WORDS["dependent"].isdisjoint(tokens(words)[:1]) and not words.endswith("?")
        if found and (doubted or (depends and span.end - found[-1].start < 0.6 * _LONGEST_UNIT)):
            span = Span(found.pop().start, span.end)
        found.append(span)
        doubted = (doubted or says("casts_doubt", words)) and span.end - span.start < _LONGEST_UNIT
    return found
