"""Turning what was found on a call's topic into lines. Nothing here reads the database."""

from collections.abc import Iterable, Iterator, Sequence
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
from memory.search.hits import Hit
from memory.search.keywords import keywords
from memory.search.overtaken import reason_of
from memory.search.questions import PHRASES, is_bare
from memory.text import markers, spans
from memory.text.markers import has_words
from memory.text.spans import Span

LONGEST_QUESTION = 160
# What a sentence is worth beside its cosine: for the topic's words, for each detail, and for only asking.
WORDS_WEIGHT = 0.45
DETAIL_WEIGHT = 0.12
QUESTION_COST = 0.2

_MARKS = WORDS["marks"]


class TopicLines:
    """The lines for one store's findings. It remembers which words of each turn it last quoted."""

    def __init__(
        self, store: Store, topic: Topic, found: Findings, at: datetime, *, not_to_raise: Iterable[Any] = ()
    ) -> None:
        """`not_to_raise` are the events that the person is not to be asked about."""
        self.store, self.topic, self.found, self.at = store, topic, found, at
        self.quoted: dict[ContextLine, list[Span]] = {}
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

    def items(self, shown: Iterable[ContextLine] = ()) -> Iterator[ContextLine]:
        """Facts and events, but for those shown already, and quotations of words that are."""
        parts = {line.id: self.quoted.get(line, []) for line in shown}
        for hit in self.found.items:
            item, sources = hit.fact or hit.event, self.found.sources.get(hit.id, ())
            is_repeat = any(
                each.span.overlaps(part) for each in sources for part in parts.get(each.turn_id, ())
            )
            if item is None or hit.id in parts or (is_repeat and item.form == Form.QUOTE):
                continue
            marks = [mark for mark in [_overtaken(hit)] if mark]
            if hit.event:
                yield lines.event_line(self.store, hit.event, self.at, *marks)
            else:
                (line,) = lines.fact_lines(self.store, [item], self.at)
                yield replace(line, text=marked(line.text, *marks))

    def _parts(self, turn: Turn, characters: int) -> list[Span]:
        if len(turn.text) <= characters:
            return [Span(0, len(turn.text))]
        chosen: list[Span] = []
        for sentence in sorted(self._sentences(turn), key=lambda each: -self._worth(turn, each)):
            size = sentence.span.end - sentence.span.start
            if chosen and size > characters:
                break
            chosen.append(sentence.span)
            characters -= size
        return sorted(chosen)

    def _sentences(self, turn: Turn) -> Sequence[Sentence]:
        if turn.role == Turn.Role.USER:
            return self.found.sentences.get(turn.id, ())
        # The index has a vector only for the opening of the PAL's turn.
        return [Sentence(span, 0, 0) for span in passages.statements(turn.text, Span(0, len(turn.text)))]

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
        is_sore = self._sore and not self._sore.isdisjoint(keywords(f"{question} {words}"))
        text = marked(
            said,
            _MARKS["you_said"] if turn.role == Turn.Role.ASSISTANT else "",
            _overtaken(hit, parts),
            _MARKS["not_to_raise"] if is_sore else "",
        )
        day = phrasing.day(turn.said_at.astimezone(self.at.tzinfo).date(), self.at.date())
        # The turns of a transcript that came with no times all have its start's.
        place = turn.said_at.timestamp() + turn.order / 10_000
        return ContextLine(HEADINGS["on_topic"], f"{day}: {text}", "turn", turn.id, self.store.id, place)


def _excerpt(turn: Turn, parts: Sequence[Span]) -> str:
    """The parts as they may be served, with an ellipsis for the words between and around them."""
    served = turn.served_text
    shown = spans.merge(spans.follow(part, turn.struck_spans, markers.CORRECTED) for part in parts)
    edges = [0, *(edge for part in shown for edge in part), len(served)]
    pieces = (served[start:end] for start, end in pairwise(edges))
    return "".join(
        piece if place % 2 or not piece.strip() else " … " for place, piece in enumerate(pieces)
    ).strip()


def _overtaken(hit: Hit, parts: Sequence[Span] = ()) -> str:
    marks = [mark for mark in hit.overtaken if mark.span is None or any(map(mark.span.overlaps, parts))]
    reason = reason_of(marks)
    return _MARKS["overtaken"].format(why=PHRASES[reason]) if reason else ""


def _question_before(hit: Hit) -> str:
    """The PAL's last question, if the turn is too short to make sense without it."""
    if hit.turn is None or hit.before is None or hit.before.role == hit.turn.role or not is_bare(hit.text):
        return ""
    ending = hit.before.served_text[-2 * LONGEST_QUESTION :]
    questions = [text for span in sentences(ending)[-2:] if asks(text := span.of(ending))]
    return questions[-1] if questions and len(questions[-1]) <= LONGEST_QUESTION else ""
