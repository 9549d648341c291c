"""Finding talk on off-limits topics, and following it past the clauses that name the topic."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from memory.language.clauses import sentences, statements
from memory.language.note_words import is_verb
from memory.language.references import asks, changes_subject, refers_back
from memory.language.terms import content_terms, words
from memory.language.vocabulary import is_specific_term
from memory.language.wordlists import ENGLISH
from memory.screening.dialogue import USER, DialogueLine, merged_by_line
from memory.screening.spoken_phrases import says_something
from memory.screening.topics.lexicon import KeywordMatch
from memory.screening.topics.matching import TopicMatcher
from memory.text import markers
from memory.text.spans import Span, blank

_EMBEDDINGS_A_TURN = {True: 80, False: 6}
"""By whether the person is speaking. Past this, a turn is matched by its words alone."""
_OPENING_SENTENCES = 2
_SLACK_IN_CONTEXT = 1.0
_LONGEST_FRAGMENT = 6
_PIECE = re.compile(r"\S(?:.{0,400}(?!\S)|.{0,400})", re.DOTALL)
_SYMPATHY = re.compile(
    r"\b(?:sorry|sounds?|must (?:be|have|feel)|understandable|congratulations|oh no)\b", re.I
)
_YES_OR_NO = re.compile(r"\A\W*(?:yes|yeah|yep|no|nope)\W*\Z", re.IGNORECASE)
_CLAUSE_WORDS = ENGLISH.words["subjects"] | ENGLISH.words["auxiliaries"] | ENGLISH.words["common_verbs"]
_ANSWERS = ENGLISH.compile(
    r"(?:<openers> )*?(?:yes|yeah|yep|no|nope|not|about|around|since|for|only|just|last|next|every|once|twice"
    r"|sometimes|mostly|maybe|better|worse|\d+"
    r"|(?:i'?m|i am|i was|we'?re|we are|i'?ve been) (?:\w+ )?(?:at|with|on|in|from|about|\d+))"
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


def find_topics(
    topics: Sequence[str] | TopicMatcher, lines: Sequence[DialogueLine], *, screened: Collection[int] = ()
) -> dict[int, list[Span]]:
    """The clauses that are on any of the topics or carry one on.

    The lines at `screened` were screened when they were saved, so only their markers are read.
    """
    if not topics:
        return {}
    of_topics, of_nothing = _matcher_of(topics), TopicMatcher(())
    found: dict[int, list[Span]] = {}
    previous = persons = _TurnState()
    for index, (role, text) in enumerate(lines):
        matcher = of_nothing if index in screened else of_topics
        spans = list(_pieces(text, by_person=role == USER))
        said = [span.of(text) for span in spans]
        if role == USER:
            verdicts = list(_persons_clauses(matcher, said, previous))
            previous = persons = replace(_summed_up(said, verdicts), asks=False)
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
    awaited = previous.asks
    for clause in said:
        if clause == markers.NOT_KEPT:
            # What followed it in this turn was judged when the turn was saved.
            yield True
            going_on = awaited = False
            continue
        if awaited and not says_something(clause):
            # "Yes" may be the whole answer, and "Oh, sure" may come before it.
            yield _YES_OR_NO.search(clause) is not None
            continue
        answers, awaited = awaited and (_is_bare_answer(clause) or refers_back(clause)), False
        going_on = (
            answers
            or (going_on and refers_back(clause))
            or matcher.matches(
                _without_markers(clause),
                embed_from=KeywordMatch.MISLEADING if matcher.embedded < budget else KeywordMatch.SURE,
                slack=_SLACK_IN_CONTEXT if going_on else 0,
            )
        )
        yield going_on


def _is_bare_answer(clause: str) -> bool:
    """Whether it would mean little without the question: "At the bakery on Fifth", "I'm with Acme"."""
    if len(content_terms(clause)) > _LONGEST_FRAGMENT or changes_subject(clause):
        return False
    said = list(dropwhile(ENGLISH.words["openers"].__contains__, words(clause)))
    if not said or (clause.endswith("?") and len(said) > 2):
        return False
    is_fragment = said[0] != "let" and _CLAUSE_WORDS.isdisjoint(said)
    return is_fragment or len(said) <= 2 or _ANSWERS.match(" ".join(words(clause))) is not None


def _pals_sentences(matcher: TopicMatcher, said: list[str], persons: _TurnState) -> Iterator[bool]:
    budget = matcher.embedded + _EMBEDDINGS_A_TURN[False]
    question = _last_question(said)
    replying, going_on = persons.wholly, persons.ends_on_topic
    for position, sentence in enumerate(said):
        replying = replying and not changes_subject(sentence)
        opening = position < _OPENING_SENTENCES
        worth = KeywordMatch.MISLEADING if opening or len(said) <= 4 else KeywordMatch.MAYBE
        worth = worth if matcher.embedded < budget else KeywordMatch.SURE
        if position == question:
            worth = KeywordMatch.MISLEADING
        going_on = (
            replying
            or sentence == markers.NOT_KEPT
            or (going_on and refers_back(sentence))
            or (persons.touched and opening and _SYMPATHY.search(sentence) is not None)
            or (bool(persons.terms) and not persons.terms.isdisjoint(content_terms(sentence)))
            or matcher.matches(
                _without_markers(sentence),
                embed_from=worth,
                slack=_SLACK_IN_CONTEXT if going_on or persons.touched else 0,
            )
        )
        yield going_on
        going_on = going_on and sentence != markers.NOT_KEPT


def _last_question(said: list[str]) -> int | None:
    """Where the question is that the next turn answers. A marker may have been one."""
    closing = range(len(said) - 1, max(len(said) - 3, -1), -1)
    return next((at for at in closing if said[at] == markers.NOT_KEPT or asks(said[at])), None)


def _summed_up(said: list[str], verdicts: list[bool]) -> _TurnState:
    if not any(verdicts):
        return _TurnState()
    question = _last_question(said)
    on, off = (
        " ".join(piece for piece, verdict in zip(said, verdicts, strict=True) if verdict is wanted)
        for wanted in (True, False)
    )
    return _TurnState(
        wholly=not says_something(off),
        ends_on_topic=verdicts[-1],
        asks=question is not None and verdicts[question],
        touched=True,
        terms={term for term in content_terms(_without_markers(on)) if is_specific_term(term)}
        - set(content_terms(off)),
    )
