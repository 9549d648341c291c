"""Matching signatures against texts and conversations."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from memory.forgetting.mentions.signatures import Signature, terms_in
from memory.language.clauses import statements
from memory.language.references import changes_subject, refers_back
from memory.language.terms import content_terms
from memory.screening.dialogue import USER, Line, tidy
from memory.screening.wording import is_verb
from memory.text import markers
from memory.text.spans import Span, blank

Transform = Callable[[str], str]

SHORT_ANSWER = 3


@dataclass(frozen=True)
class _Clause:
    line: int
    span: Span
    text: str
    terms: frozenset[str]
    shares_subject: bool


@dataclass
class _PersonsTurn:
    line: int
    mentions: bool = False
    other_terms: frozenset[str] = frozenset()


class _Reader:
    """Gives a text's terms, transforming each at most once and remembering none beyond the call."""

    def __init__(self, transform: Transform | None) -> None:
        self._transform = transform
        self._seen: dict[str, str] = {}

    def terms(self, text: str) -> frozenset[str]:
        found = terms_in(blank(text, markers.find_markers(text)))
        if self._transform is None:
            return frozenset(found)
        self._seen.update({term: self._transform(term) for term in found if term not in self._seen})
        return frozenset(self._seen[term] for term in found)


def mentions(signatures: Sequence[Signature], text: str, *, transform: Transform | None = None) -> bool:
    """Whether a short text, such as a fact or a sentence of a summary, states any of the things."""
    return _states(signatures, _Reader(transform).terms(text))


def find_mentions(
    signatures: Sequence[Signature],
    lines: Sequence[Line],
    *,
    known: Mapping[int, Sequence[Span]] = MappingProxyType({}),
    transform: Transform | None = None,
) -> dict[int, list[Span]]:
    """The clauses of one conversation that state or echo any of the things, and the `known` spans."""
    found = defaultdict(list, {index: list(spans) for index, spans in known.items()})
    reader = _Reader(transform)
    said = [clause for index, (_, text) in enumerate(lines) for clause in _clauses(index, text, reader)]
    sources = {
        position
        for position, clause in enumerate(said)
        if any(clause.span.overlaps(span) for span in known.get(clause.line, ()))
    }
    for signature in signatures:
        for clause in _mentioning(signature, said, sources, lines):
            found[clause.line].append(clause.span)
    return tidy(found)


def find_echoes(
    signatures: Sequence[Signature], lines: Sequence[Line], *, transform: Transform | None = None
) -> dict[int, list[Span]]:
    """The PAL's mentions of each thing, up to where the person speaks of it."""
    if not signatures:
        return {}
    found = defaultdict(list)
    reader = _Reader(transform)
    said = [clause for index, (_, text) in enumerate(lines) for clause in _clauses(index, text, reader)]
    for signature in signatures:
        for clause in _mentioning(signature, said, set(), lines):
            if lines[clause.line][0] == USER:
                break
            found[clause.line].append(clause.span)
    return tidy(found)


def _states(signatures: Sequence[Signature], terms: frozenset[str]) -> bool:
    return any(needed <= terms for signature in signatures for needed in signature.sets)


def _clauses(index: int, text: str, reader: _Reader) -> Iterator[_Clause]:
    for span in statements(text, is_verb):
        piece = span.of(text)
        first = piece[:40].lower().removeprefix("and ").removeprefix("but ").partition(" ")[0]
        shares_subject = span.start > 0 and piece[:1].islower() and is_verb(first)
        yield _Clause(index, span, piece, reader.terms(piece), shares_subject)


def _mentioning(
    signature: Signature, said: list[_Clause], sources: set[int], lines: Sequence[Line]
) -> Iterator[_Clause]:
    terms = signature.terms
    last: int | None = None
    subject: frozenset[str] = frozenset()
    turn = _PersonsTurn(-1)
    for position, clause in enumerate(said):
        by_person = lines[clause.line][0] == USER
        if by_person and clause.line != turn.line:
            turn = _PersonsTurn(clause.line)
        shared = clause.terms & terms
        hints = [hint for hint in signature.hints if hint & shared]
        near = last is not None and (position - last == 1 or _answers(said, position, last))
        leans = bool(subject or near) and _leans(said, position)
        stated = bool(shared) and _states([signature], shared | subject if hints and leans else shared)
        # A word that the person also used of something else may be the PAL's echo of that.
        echoed = not by_person and turn.mentions and any(map(turn.other_terms.isdisjoint, hints))
        mentioned = stated or echoed or (bool(hints) and near and leans)
        if mentioned and markers.has_words(clause.text):
            yield clause
        if mentioned or position in sources:
            last = position
            turn.mentions |= by_person
        elif by_person:
            turn.other_terms |= shared
        subject = shared | subject if leans else shared


def _answers(said: list[_Clause], position: int, last: int) -> bool:
    """Whether the clause opens a line soon after the last mention."""
    return said[position - 1].line != said[position].line and said[position].line - said[last].line <= 2


def _leans(said: list[_Clause], position: int) -> bool:
    """Whether the clause takes its subject from the one before: "She's a nurse", or "Cats" as an answer."""
    clause = said[position]
    if clause.shares_subject or refers_back(clause.text):
        return True
    before = said[position - 1]
    answers = before.line != clause.line and before.text.endswith("?") and not changes_subject(clause.text)
    return answers and len(content_terms(clause.text[:200])) <= SHORT_ANSWER
