"""Finding talk on off-limits topics, and following it past the clauses that name the topic."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from memory.language.clauses import sentences, statements
from memory.language.note_words import is_verb
from memory.language.references import changes_subject, refers_back
from memory.language.terms import content_terms
from memory.language.vocabulary import is_specific_term
from memory.screening.dialogue import USER, DialogueLine, merged_by_line
from memory.screening.spoken import says_something
from memory.screening.topics.lexicon import KeywordMatch
from memory.screening.topics.matching import TopicMatcher
from memory.text import markers
from memory.text.spans import Span, blank

_EMBEDDINGS_A_TURN = {True: 80, False: 6}
"""By whether the person is speaking. Past this, a turn is matched by its words alone."""
_OPENING_SENTENCES = 2
_SLACK_IN_CONTEXT = 0.08
_PIECE = re.compile(r"\S(?:.{0,400}(?!\S)|.{0,400})", re.DOTALL)
_SYMPATHY = re.compile(
    r"\b(?:sorry|sounds?|must (?:be|have|feel)|understandable|congratulations|oh no)\b", re.I
)
_BARE_ANSWER = re.compile(
    r"\W{0,3}(?:yes|yeah|yep|no|nope|not|about|around|since|for|only|just|a (?:few|bit|little|lot|couple)"
    r"|last|next|every|once|twice|sometimes|mostly|maybe|better|worse|\d)",
    re.IGNORECASE,
)


@dataclass
class _TurnState:
    """What the next turn needs to know of this one."""

    wholly: bool = False
    ends_on_topic: bool = False
    asks: bool = False
    touched: bool = False
    terms: set[str] = field(default_factory=set)
    """The terms of its clauses on the topic that its other clauses lack."""


def match_texts(topics: Sequence[str] | TopicMatcher, texts: Sequence[str]) -> list[bool]:
    """Whether each short text, such as a fact or a sentence, is on any of the topics."""
    matcher = _matcher_of(topics)
    return [matcher.matches(_without_markers(text)) for text in texts]


def find_topics(topics: Sequence[str] | TopicMatcher, lines: Sequence[DialogueLine]) -> dict[int, list[Span]]:
    """The clauses that are on any of the topics or carry one on. The lines may begin with saved ones."""
    if not topics:
        return {}
    matcher = _matcher_of(topics)
    found: dict[int, list[Span]] = {}
    previous = persons = _TurnState()
    for index, (role, text) in enumerate(lines):
        spans = list(_pieces(text, by_person=role == USER))
        said = [span.of(text) for span in spans]
        if role == USER:
            verdicts = list(_persons_clauses(matcher, said, previous))
            previous = persons = _summed_up(said, verdicts)
        else:
            verdicts = list(_pals_sentences(matcher, said, persons))
            previous = _summed_up(said, verdicts)
        found[index] = [
            span
            for span, on_topic in zip(spans, verdicts, strict=True)
            if on_topic and markers.has_words(span.of(text))
        ]
    return merged_by_line(found)


def _matcher_of(topics: Sequence[str] | TopicMatcher) -> TopicMatcher:
    return topics if isinstance(topics, TopicMatcher) else TopicMatcher(topics)


def _without_markers(text: str) -> str:
    return blank(text, markers.find_markers(text))


def _pieces(text: str, *, by_person: bool) -> Iterator[Span]:
    """Clauses or sentences, apart from the markers in them, and none longer than the embedder reads well."""
    for span in statements(text, is_verb) if by_person else sentences(text):
        start = span.start
        while (marker := text.find(markers.NOT_KEPT, start, span.end)) >= 0:
            yield from _cut(text, start, marker)
            start = marker + len(markers.NOT_KEPT)
            yield Span(marker, start)
        yield from _cut(text, start, span.end)


def _cut(text: str, start: int, end: int) -> Iterator[Span]:
    for piece in _PIECE.finditer(text, start, end):
        if markers.has_words(piece[0]):
            yield Span(piece.start(), piece.start() + len(piece[0].rstrip()))


def _persons_clauses(matcher: TopicMatcher, said: list[str], previous: _TurnState) -> Iterator[bool]:
    budget = matcher.embedded + _EMBEDDINGS_A_TURN[True]
    going_on = previous.ends_on_topic
    for position, clause in enumerate(said):
        if clause == markers.NOT_KEPT:
            # What followed it in this turn was judged when the turn was saved.
            yield True
            going_on = False
            continue
        answers = position == 0 and previous.asks and _is_bare_answer(clause)
        going_on = (going_on and (answers or refers_back(clause))) or matcher.matches(
            _without_markers(clause),
            embed_from=KeywordMatch.MISLEADING if matcher.embedded < budget else KeywordMatch.SURE,
            slack=_SLACK_IN_CONTEXT if going_on else 0,
        )
        yield going_on


def _is_bare_answer(clause: str) -> bool:
    short = len(content_terms(clause)) <= 4 and not clause.endswith("?") and not changes_subject(clause)
    return (
        short
        and (_BARE_ANSWER.match(clause) is not None or len(clause.split()) <= 2)
        and says_something(clause)
    )


def _pals_sentences(matcher: TopicMatcher, said: list[str], persons: _TurnState) -> Iterator[bool]:
    budget = matcher.embedded + _EMBEDDINGS_A_TURN[False]
    replying, going_on = persons.wholly, persons.ends_on_topic
    for position, sentence in enumerate(said):
        replying = replying and not changes_subject(sentence)
        opening = position < _OPENING_SENTENCES
        worth = KeywordMatch.MISLEADING if opening or len(said) <= 4 else KeywordMatch.MAYBE
        going_on = (
            replying
            or sentence == markers.NOT_KEPT
            or (going_on and refers_back(sentence))
            or (persons.touched and opening and _SYMPATHY.search(sentence) is not None)
            or (bool(persons.terms) and not persons.terms.isdisjoint(content_terms(sentence)))
            or matcher.matches(
                _without_markers(sentence),
                embed_from=worth if matcher.embedded < budget else KeywordMatch.SURE,
                slack=_SLACK_IN_CONTEXT if going_on or persons.touched else 0,
            )
        )
        yield going_on
        going_on = going_on and sentence != markers.NOT_KEPT


def _summed_up(said: list[str], verdicts: list[bool]) -> _TurnState:
    if not any(verdicts):
        return _TurnState()
    on, off = (
        " ".join(piece for piece, verdict in zip(said, verdicts, strict=True) if verdict is wanted)
        for wanted in (True, False)
    )
    return _TurnState(
        wholly=not says_something(off),
        ends_on_topic=verdicts[-1],
        asks=said[-1].endswith("?") or said[-1] == markers.NOT_KEPT,
        touched=True,
        terms={term for term in content_terms(_without_markers(on)) if is_specific_term(term)}
        - set(content_terms(off)),
    )
