"""Cutting text into passages short enough to be about one thing."""

from collections.abc import Iterator

from memory.text.clauses import sentences
from memory.text.spans import Span

# The default embedder reads 128 tokens.
LONGEST_EMBEDDED = 480
PAL_OPENING = 240
LONGEST_UNEMBEDDED = 1600


def split(text: str, limit: int, *, first_limit: int | None = None) -> list[Span]:
    """Runs of whole sentences, each of at most `limit` characters."""
    passages: list[Span] = []
    for piece in _pieces(text, first_limit or limit):
        room = first_limit if first_limit and len(passages) == 1 else limit
        if passages and piece.end - passages[-1].start <= room:
            passages[-1] = Span(passages[-1].start, piece.end)
        else:
            passages.append(piece)
    return passages


def _pieces(text: str, limit: int) -> Iterator[Span]:
    """Sentences, with any that is too long cut between words: speech may come with no punctuation."""
    for start, end in sentences(text):
        while end - start > limit:
            space = text.rfind(" ", start + limit // 2, start + limit)
            cut = space if space > 0 else start + limit
            yield Span(start, cut)
            start = cut
        yield Span(start, end)
