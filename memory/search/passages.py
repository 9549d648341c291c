"""Cutting text up: into blocks, which are ranked and served, and sentences, which each get a vector.

What is worth remembering is often said in passing, and a vector of the whole turn drowns it.
"""

from collections.abc import Iterable, Iterator

from memory.language.clauses import clauses, sentences
from memory.language.references import asks
from memory.text.spans import Span

BLOCK = 1600
# The default embedder reads 128 tokens, or about 500 characters.
LONGEST_SENTENCE = 400
SHORTEST_SENTENCE = 20
LONGEST_SPOKEN_TURN = 6000
SHORT_PAL_TURN = 400
PAL_OPENING = 240

_FINISHED = tuple(".!?。！？\"')")


def blocks(text: str) -> list[Span]:
    return pack(pieces(text, Span(0, len(text))), BLOCK)


def statements(text: str, block: Span) -> list[Span]:
    """The block's sentences, with a very short one joined to its neighbour."""
    if len(text) > LONGEST_SPOKEN_TURN:
        # A pasted document. A vector for each of its sentences would swamp the store.
        return pack(pieces(text, block, LONGEST_SENTENCE), LONGEST_SENTENCE)
    found: list[Span] = []
    for sentence in pieces(text, block, LONGEST_SENTENCE):
        for piece in _clauses_of_speech(text, sentence):
            if found and _size(found[-1]) < SHORTEST_SENTENCE:
                found[-1] = Span(found[-1].start, piece.end)
            else:
                found.append(piece)
    return found


def pals_cuts(text: str, block: Span) -> list[Span]:
    """A PAL can say ten times as much as the person.

    Keywords alone carry a long turn, but for its opening and the question that it ends on.
    """
    if len(text) <= SHORT_PAL_TURN:
        return statements(text, block)
    said = list(pieces(text, block, PAL_OPENING))
    opening, last = pack(said, PAL_OPENING)[0], said[-1]
    ends_on_question = last.start >= opening.end and not text[last.end :].strip() and asks(last.of(text))
    return [opening, last] if ends_on_question else [opening]


def _clauses_of_speech(text: str, sentence: Span) -> list[Span]:
    """Speech to text may mark no sentence ends at all."""
    words = sentence.of(text)
    if len(words) < 100 or words.endswith(_FINISHED):
        return [sentence]
    return [Span(sentence.start + start, sentence.start + end) for start, end in clauses(words)] or [sentence]


def pieces(text: str, within: Span, limit: int = BLOCK) -> Iterator[Span]:
    """The sentences, cut between words where they are longer than `limit`."""
    for sentence in sentences(within.of(text)):
        start, end = within.start + sentence.start, within.start + sentence.end
        while start < end:
            cut = end
            if end - start > limit:
                space = text.rfind(" ", start + limit // 2, start + limit)
                cut = space if space > 0 else start + limit
            if words := text[start:cut].lstrip():
                yield Span(cut - len(words), cut - len(words) + len(words.rstrip()))
            start = cut


def pack(spans: Iterable[Span], limit: int) -> list[Span]:
    packed: list[Span] = []
    for piece in spans:
        if packed and piece.end - packed[-1].start <= limit:
            packed[-1] = Span(packed[-1].start, piece.end)
        else:
            packed.append(piece)
    return packed


def _size(span: Span) -> int:
    return span.end - span.start
