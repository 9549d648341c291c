"""Turning what was found on a call's topic into lines. Nothing here reads the database."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Any

from memory.context import lines, phrasing
from memory.context.lines import HEADINGS, ContextLine
from memory.context.phrasing import WORDS, marked, quoted
from memory.context.topic_search import Findings, Sentence, Topic
from memory.language.clauses import sentences
from memory.language.matters import Matter
from memory.language.references import asks
from memory.language.terms import stem
from memory.models import Form, Store, Turn
from memory.search import passages
from memory.search.hits import Hit, Id
from memory.search.keywords import keywords
from memory.search.overtaken import Mark, reason_of
from memory.search.questions import PHRASES, is_bare, subjects
from memory.text import markers, spans
from memory.text.cleaning import shorten
from memory.text.markers import has_words
from memory.text.spans import Span

LONGEST_QUESTION = 160
# Overtaken words are named by this many characters.
LONGEST_NAMED = 60
# What a sentence is worth beside its cosine: for the topic's words, for each detail, and for only asking.
WORDS_WEIGHT = 0.45
DETAIL_WEIGHT = 0.12
QUESTION_COST = 0.2
SHARE_OF_BEST = 0.4

_MOST_READ = 8000
_MARKS = WORDS["marks"]


class TopicLines:
    """The lines for one store's findings. It remembers which words of each turn it last quoted."""

    def __init__(
        self, store: Store, topic: Topic, found: Findings, at: datetime, *, not_to_raise: Iterable[Any] = ()
    ) -> None:
        """`not_to_raise` are the events that the person is not to be asked about."""
        self.store, self.topic, self.found, self.at = store, topic, found, at
        self.quoted: dict[ContextLine, list[Span]] = {}
        self._rated: dict[int, list[tuple[float, Span]]] = {}
        unasked = {each.text for each in not_to_raise}
        unasked |= {hit.text for hit in found.items if hit.event and not hit.event.ask}
        self._sore = {stem(thing) for text in unasked for thing in Matter(text).things}

    def turns(self, hits: Iterable[Hit], characters: int) -> Iterator[ContextLine]:
        """Each turn whole or, if it is longer than this, its sentences that matter most."""
        for hit in hits:
            assert hit.turn is not None
            parts = self._parts(hit.turn, characters)
            if has_words(words := _excerpt(hit.turn, parts)):
                line = self._turn_line(hit, hit.turn, parts, words)
                self.quoted[line] = parts
                yield line

    def items(
        self, shown: Iterable[ContextLine] = (), *, apart_from: Collection[Id] = ()
    ) -> Iterator[ContextLine]:
        """Facts and events, other than those that are shown already and those to be left out."""
        known = {line.id for line in shown}
        for hit in self.found.items:
            if hit.id in known or hit.id in apart_from:
                continue
            marks = [_overtaken(hit.overtaken)] if hit.overtaken else []
            if hit.event:
                yield lines.event_line(self.store, hit.event, self.at, *marks)
            else:
                (line,) = lines.fact_lines(self.store, [hit.fact], self.at)
                yield replace(line, text=marked(line.text, *marks, self._not_to_raise(hit.text)))

    def repeats(self, items: Iterable[Any], shown: Iterable[ContextLine]) -> set[Id]:
        """Those of the facts and events that would only quote again what a turn's line does."""
        parts = {line.id: self.quoted.get(line, []) for line in shown}
        return {
            item.id
            for item in items
            if is_mere_quotation(item)
            for turn_id, span in self.found.sources.get(item.id, ())
            if turn_id in parts and not spans.without([span], parts[turn_id])
        }

    def _not_to_raise(self, text: str) -> str:
        return _MARKS["not_to_raise"] if self._sore and not self._sore.isdisjoint(keywords(text)) else ""

    def _parts(self, turn: Turn, characters: int) -> list[Span]:
        if len(turn.text) <= characters:
            return [Span(0, len(turn.text))]
        chosen: list[Span] = []
        if turn.id not in self._rated:
            worths = ((self._worth(turn, each), each.span) for each in self._sentences(turn))
            self._rated[turn.id] = sorted(worths, reverse=True)
        rated = self._rated[turn.id]
        # Much of a long turn is about something else. The PAL's has no vectors by which to tell.
        is_choosy = len(turn.text) > 2 * characters and turn.role == Turn.Role.USER
        for worth, span in rated:
            size = span.end - span.start
            if chosen and (size > characters or (is_choosy and worth < SHARE_OF_BEST * rated[0][0])):
                break
            chosen.append(span)
            characters -= size
        return sorted(chosen)

    def _sentences(self, turn: Turn) -> Sequence[Sentence]:
        if turn.role == Turn.Role.USER:
            return self.found.sentences.get(turn.id, ())
        # The index has a vector only for the opening of the PAL's turn.
        return [Sentence(span, 0, 0) for span in passages.statements(turn.text, Span(0, _MOST_READ))]

    def _worth(self, turn: Turn, sentence: Sentence) -> float:
        text = sentence.span.of(turn.text)
        shared = len(self.topic.words.intersection(keywords(text))) / len(self.topic.words)
        return (
            sentence.similarity
            + WORDS_WEIGHT * shared
            + DETAIL_WEIGHT * sentence.details
            - QUESTION_COST * text.endswith("?")
        )

    def _turn_line(self, hit: Hit, turn: Turn, parts: Sequence[Span], words: str) -> ContextLine:
        said, question = quoted(words), _question_before(hit)
        if question:
            said = _MARKS["when_asked"].format(question=quoted(question), words=said)
        # "I am scared of the result" names nothing, and is about what the turn before it names.
        before = hit.before.served_text[-2 * LONGEST_QUESTION :] if hit.before else ""
        text = marked(
            said,
            _MARKS["you_said"] if turn.role == Turn.Role.ASSISTANT else "",
            _overtaken_parts(hit, turn, parts),
            self._not_to_raise(f"{before} {hit.text} {words}"),
        )
        day = phrasing.day(turn.said_at.astimezone(self.at.tzinfo).date(), self.at.date())
        # The turns of a transcript that came with no times all have its start's.
        place = turn.said_at.timestamp() + turn.order / 10_000
        return ContextLine(HEADINGS["on_topic"], f"{day}: {text}", "turn", turn.id, self.store.id, place)


def is_mere_quotation(item: Any) -> bool:
    """Whether its line says no more than its source's would. A follow-up's also says where it stands."""
    return item.form == Form.QUOTE and not getattr(item, "follow_up", "")


def _excerpt(turn: Turn, parts: Sequence[Span]) -> str:
    """The parts as they may be served, with an ellipsis for the words between and around them."""
    served = turn.served_text
    shown = spans.merge(spans.follow(part, turn.struck_spans, markers.CORRECTED) for part in parts)
    edges = [0, *(edge for part in shown for edge in part), len(served)]
    pieces = (served[start:end] for start, end in pairwise(edges))
    return "".join(
        piece if place % 2 or not piece.strip() else " … " for place, piece in enumerate(pieces)
    ).strip()


def _overtaken(marks: Sequence[Mark]) -> str:
    reason = reason_of(marks)
    return _MARKS["overtaken"].format(why=PHRASES[reason]) if reason else ""


def _overtaken_parts(hit: Hit, turn: Turn, parts: Sequence[Span]) -> str:
    """The mark names the words if others stand beside them: "I run daily" may be over, and an allergy not."""
    marks = [mark for mark in hit.overtaken if mark.span is None or any(map(mark.span.overlaps, parts))]
    stale = spans.merge(mark.span or Span(0, len(turn.text)) for mark in marks)
    if not marks or not any(subjects(rest.of(turn.text)) for rest in spans.without(parts, stale)):
        return _overtaken(marks)
    named = (spans.follow(span, turn.struck_spans, markers.CORRECTED).of(turn.served_text) for span in stale)
    words = ", ".join(quoted(shorten(each, LONGEST_NAMED)) for each in dict.fromkeys(named))
    return _MARKS["in_part"].format(words=words, mark=_overtaken(marks))


def _question_before(hit: Hit) -> str:
    """The PAL's last question, if the turn is too short to make sense without it."""
    if hit.turn is None or hit.before is None or hit.before.role == hit.turn.role or not is_bare(hit.text):
        return ""
    ending = hit.before.served_text[-2 * LONGEST_QUESTION :]
    questions = [text for span in sentences(ending)[-2:] if asks(text := span.of(ending))]
    return questions[-1] if questions and len(questions[-1]) <= LONGEST_QUESTION else ""
