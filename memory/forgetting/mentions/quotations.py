"""Forgetting and quotations. A quotation says more than a note, and much of it is beside the point."""

from collections.abc import Sequence

from memory.forgetting.mentions.finding import SHORT_ANSWER, find_mentions, mentions
from memory.forgetting.mentions.signatures import Signature, signature_of
from memory.language.clauses import sentences
from memory.language.quotations import lead_of, own_words
from memory.language.references import refers_back
from memory.language.terms import content_terms
from memory.providers.embedder import EmbedderUnavailable, local_embedder
from memory.screening.dialogue import USER
from memory.screening.note_parts import read_note

# A word is incidental if it is less near to the quotation than this share of its nearest word.
_TO_THE_POINT = 0.7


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
    """The sentences, each joined to the one that it leans on. The question counts if the answer needs it."""
    words = own_words(text)
    found: list[str] = []
    for sentence in (span.of(words) for span in sentences(words)):
        leans = refers_back(sentence) or len(content_terms(sentence)) <= SHORT_ANSWER
        if found and refers_back(sentence):
            found[-1] += f" {sentence}"
        else:
            found.append(f"{lead_of(text)} {sentence}".strip() if leans and not found else sentence)
    return found


def _incidental_words(statements: Sequence[str]) -> set[str]:
    """The "hectic" of "Work has been hectic, so I started on sertraline". Never a name or a number."""
    incidental: set[str] = set()
    telling: set[str] = set()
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
            (telling if exempt or near >= _TO_THE_POINT * nearness.max() else incidental).update(unit.words)
    return incidental - telling
