"""Finding where a conversation states or echoes something that is being forgotten."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from memory.forgetting.term_signatures import OWN, Signature, figures_in, signature_of, terms_in
from memory.language.clauses import sentences, statements
from memory.language.negation import is_negated
from memory.language.note_words import NOTE_WORDS, NotePart, NoteUnit, in_word_list, is_verb, read_note
from memory.language.quotations import lead_of, own_words
from memory.language.references import changes_subject, refers_back
from memory.language.terms import content_terms, stem, words
from memory.language.vocabulary import forms
from memory.language.wordlists import ENGLISH
from memory.providers.embedder import EmbedderUnavailable, local_embedder
from memory.screening.dialogue import USER, DialogueLine, merged_by_line
from memory.text import markers
from memory.text.spans import Span, blank

Transform = Callable[[str], str]

SHORT_ANSWER = 3

# A word is incidental if it is less near to the quotation than this share of its nearest word.
_TO_THE_POINT = 0.7

# Cosines from which two notes say the same. No cosine reaches _NEVER.
_CLOSE = 0.65
_CLOSE_WITH_MORE_DETAIL = 0.9
_NEVER = 2.0
_LONGEST_EMBEDDED = 500

# A note opens with its verb or with "the user". A quotation says "I" or "my", anywhere in it.
_SPEAKER = r"^(?:(?:the )?(?:user|person)(?:'s)? )?|\b(?:i|we|my) ?(?:also |just |still )?"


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


class _TermReader:
    """Gives a text's terms, passed through `transform` (such as a hash). Its cache lasts for one call."""

    def __init__(self, transform: Transform | None) -> None:
        self._transform = transform
        self._seen: dict[str, str] = {}

    def terms(self, text: str) -> frozenset[str]:
        return self._transformed(terms_in(blank(text, markers.find_markers(text))))

    def may_have(self, wanted: Collection[str], text: str) -> bool:
        """Whether a clause of the text could have one of the terms. It is far quicker than reading them."""
        stems = set(map(stem, words(text)))
        return not self._transformed({*stems, *(OWN + each for each in stems), *figures_in(text)}).isdisjoint(
            wanted
        )

    def _transformed(self, found: set[str]) -> frozenset[str]:
        if self._transform is None:
            return frozenset(found)
        self._seen.update({term: self._transform(term) for term in found if term not in self._seen})
        return frozenset(self._seen[term] for term in found)


def mentions(signatures: Sequence[Signature], text: str, *, transform: Transform | None = None) -> bool:
    """Whether a short text, such as a fact or a sentence of a summary, states any of the things."""
    return _states(signatures, _TermReader(transform).terms(text))


def find_mentions(
    signatures: Sequence[Signature],
    lines: Sequence[DialogueLine],
    *,
    known: Mapping[int, Sequence[Span]] = MappingProxyType({}),
    transform: Transform | None = None,
) -> dict[int, list[Span]]:
    """The clauses of one conversation that state or echo any of the things, and the `known` spans."""
    found = defaultdict(list, {index: list(spans) for index, spans in known.items()})
    said = _clauses_that_matter(signatures, lines, transform, known)
    sources = {
        position
        for position, clause in enumerate(said)
        if any(clause.span.overlaps(span) for span in known.get(clause.line, ()))
    }
    present = frozenset().union(*(clause.terms for clause in said))
    for signature in signatures:
        for clause in (
            () if present.isdisjoint(signature.terms) else _mentioning(signature, said, sources, lines)
        ):
            found[clause.line].append(clause.span)
    return merged_by_line(found)


def find_echoes(
    signatures: Sequence[Signature], lines: Sequence[DialogueLine], *, transform: Transform | None = None
) -> dict[int, list[Span]]:
    """The PAL's mentions of each thing, up to where the person speaks of it."""
    if not signatures:
        return {}
    found = defaultdict(list)
    said = _clauses_that_matter(signatures, lines, transform)
    for signature in signatures:
        for clause in _mentioning(signature, said, set(), lines):
            if lines[clause.line][0] == USER:
                break
            found[clause.line].append(clause.span)
    return merged_by_line(found)


def _states(signatures: Sequence[Signature], terms: frozenset[str]) -> bool:
    return any(needed <= terms for signature in signatures for needed in signature.sets)


def _clauses_that_matter(
    signatures: Sequence[Signature],
    lines: Sequence[DialogueLine],
    transform: Transform | None,
    known: Collection[int] = (),
) -> list[_Clause]:
    """From the first line that is known or may have one of the terms, to the last that may."""
    reader, wanted = _TermReader(transform), frozenset().union(*(each.terms for each in signatures))
    having = [index for index, (_, text) in enumerate(lines) if reader.may_have(wanted, text)]
    read = range(min([*having, *known]), max(having) + 1) if having else ()
    return [clause for index in read for clause in _clauses(index, lines[index][1], reader)]


def _clauses(index: int, text: str, reader: _TermReader) -> Iterator[_Clause]:
    for span in statements(text, is_verb):
        piece = span.of(text)
        first = piece[:40].lower().removeprefix("and ").removeprefix("but ").partition(" ")[0]
        shares_subject = span.start > 0 and piece[:1].islower() and is_verb(first)
        yield _Clause(index, span, piece, reader.terms(piece), shares_subject)


def _mentioning(
    signature: Signature, said: list[_Clause], sources: set[int], lines: Sequence[DialogueLine]
) -> Iterator[_Clause]:
    """The clauses that state the thing, echo it, or carry on from a clause that did."""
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
        borrows = bool(subject or near) and _borrows_subject(said, position)
        stated = bool(shared) and _states([signature], shared | subject if hints and borrows else shared)
        # A word that the person also used of something else may be the PAL's echo of that.
        echoed = not by_person and turn.mentions and any(map(turn.other_terms.isdisjoint, hints))
        mentioned = stated or echoed or (bool(hints) and near and borrows)
        if mentioned and markers.has_words(clause.text):
            yield clause
        if mentioned or position in sources:
            last = position
            turn.mentions |= by_person
        elif by_person:
            turn.other_terms |= shared
        subject = shared | subject if borrows else shared


def _answers(said: list[_Clause], position: int, last: int) -> bool:
    """Whether the clause opens a line soon after the last mention."""
    return said[position - 1].line != said[position].line and said[position].line - said[last].line <= 2


def _borrows_subject(said: list[_Clause], position: int) -> bool:
    """Whether the clause takes its subject from the one before: "She's a nurse", or "Cats" as an answer."""
    clause = said[position]
    if clause.shares_subject or refers_back(clause.text):
        return True
    before = said[position - 1]
    answers = before.line != clause.line and before.text.endswith("?") and not changes_subject(clause.text)
    return answers and len(content_terms(clause.text[:200])) <= SHORT_ANSWER


def signature_of_quotation(
    text: str, *, subject: str = "", quotes: Sequence[str] = (), keep: str = "", weigh_words: bool = True
) -> Signature:
    """As `signature_of`. With `weigh_words`, incidental words make no mention without a word that matters."""
    statements = _statements(text)
    if weigh_words:
        keep = " ".join([keep, *_incidental_words(statements)])
    parts = [signature_of(each, subject=subject, keep=keep) for each in statements]
    # The words as they were spoken, with the fillers that the quotation leaves out.
    spoken = {frozenset(content_terms(quote)) for quote in quotes}
    kept = set(content_terms(keep))
    sets = frozenset(terms for terms in spoken if len(terms) > 1 and not terms <= kept)
    return Signature(sets.union(*(p.sets for p in parts)), frozenset().union(*(p.hints for p in parts)))


def quotation_mentions(signatures: Sequence[Signature], text: str) -> bool:
    """As `mentions`, but words that only meet across two unrelated sentences are no mention."""
    lines = [("assistant", lead_of(text)), (USER, own_words(text))]
    said = [span.of(line) for _, line in lines for span in sentences(line)]
    return any(mentions(signatures, each) for each in (*said, *_statements(text))) or bool(
        find_mentions(signatures, lines)
    )


def _statements(text: str) -> list[str]:
    """The sentences, with one that refers back joined to the one before.

    The PAL's question is put in front of a first sentence that needs it to make sense.
    """
    words = own_words(text)
    found: list[str] = []
    for sentence in (span.of(words) for span in sentences(words)):
        borrows = refers_back(sentence) or len(content_terms(sentence)) <= SHORT_ANSWER
        if found and refers_back(sentence):
            found[-1] += f" {sentence}"
        else:
            found.append(f"{lead_of(text)} {sentence}".strip() if borrows and not found else sentence)
    return found


def _incidental_words(statements: Sequence[str]) -> set[str]:
    """The "hectic" of "Work has been hectic, so I started on sertraline". Never a name or a number."""
    incidental: set[str] = set()
    central: set[str] = set()
    for statement in statements:
        units = read_note(statement)
        try:
            vectors = local_embedder().embed([statement, *(" ".join(unit.words) for unit in units)])
        except EmbedderUnavailable:
            return set()
        nearness = vectors[1:] @ vectors[0]
        for unit, near in zip(units, nearness, strict=True):
            # The embedder knows English only.
            exempt = unit.name or not all(word.isascii() and word.isalpha() for word in unit.words)
            (central if exempt or near >= _TO_THE_POINT * nearness.max() else incidental).update(unit.words)
    return incidental - central


def similar(text: str, candidates: Sequence[str]) -> list[bool]:
    """Which candidates say what `text` says.

    "Allergic to cats" lies as near to "Allergic to dogs" as to its own paraphrases, so the words that
    differ set how near is near enough. Without the embedder, the words alone decide.
    """
    note = read_note(text)
    needed = {
        candidate: nearness
        for candidate in candidates
        if _is_against(candidate) == _is_against(text)
        and (nearness := _nearness_needed(note, read_note(candidate))) < _NEVER
    }
    if not needed:
        return [False] * len(candidates)
    try:
        vectors = local_embedder().embed([each[:_LONGEST_EMBEDDED] for each in (text, *needed)])
        scores = dict(zip(needed, vectors[1:] @ vectors[0], strict=True))
    except EmbedderUnavailable:
        scores = dict.fromkeys(needed, _CLOSE)
    return [bool(candidate in needed and scores[candidate] >= needed[candidate]) for candidate in candidates]


def _is_against(text: str) -> bool:
    return is_negated(text) or not ENGLISH.words["disliking"].isdisjoint(words(text))


def _nearness_needed(first: list[NoteUnit], second: list[NoteUnit]) -> float:
    """The cosine from which two notes count as the same statement, given the words in which they differ."""
    if not first or not second:
        return _NEVER
    lost, gained = _missing(first, second), _missing(second, first)
    differing = lost + gained
    if any(
        unit.name or unit.words[0].isdigit() or in_word_list(unit.words[0], "relations") for unit in differing
    ):
        return _NEVER
    if lost and gained:
        # One word swapped for another, as "left knee" and "right knee", can leave a cosine of 0.95.
        return _NEVER
    return _CLOSE if all(unit.part is NotePart.LIGHT_VERB for unit in differing) else _CLOSE_WITH_MORE_DETAIL


def _missing(units: list[NoteUnit], other: list[NoteUnit]) -> list[NoteUnit]:
    offered = {term for unit in other for word in unit.words for term in forms(word)}
    return [unit for unit in units if any(forms(word).isdisjoint(offered) for word in unit.words)]


def detail_pattern(subject: str) -> re.Pattern[str] | None:
    """How an item gives the detail that the subject asks for, as "Works as a welder" does "my job"."""
    asked = re.sub(r"\A(?:my|our) ", "", subject.strip().lower())
    wordings = [
        wording for names, wording in NOTE_WORDS.data["details"].items() if re.fullmatch(names, asked)
    ]
    pattern = rf"(?:{_SPEAKER})(?:{'|'.join(wordings)})\b".replace("'", "['’]")
    return re.compile(pattern, re.IGNORECASE) if wordings else None
