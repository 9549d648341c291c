"""Half-open character ranges in a text."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def merge(spans: Iterable[Span]) -> list[Span]:
    """The same characters as sorted spans that neither overlap nor touch."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        elif span.end > span.start:
            merged.append(span)
    return merged


def without(spans: Iterable[Span], others: Iterable[Span]) -> list[Span]:
    """The characters of `spans` that are in none of the others."""
    left = merge(spans)
    for other in others:
        left = merge(
            part
            for start, end in left
            for part in (Span(start, min(end, other.start)), Span(max(start, other.end), end))
            if part.start < part.end
        )
    return left


def replace(text: str, spans: Iterable[Span], marker: str) -> str:
    pieces, position = [], 0
    for span in merge(spans):
        pieces += [text[position : span.start], marker]
        position = span.end
    return "".join(pieces) + text[position:]


def blank(text: str, spans: Iterable[Span]) -> str:
    """The text with the spans turned into spaces, so that every other offset still holds."""
    for span in merge(spans):
        text = text[: span.start] + " " * len(span.of(text)) + text[span.end :]
    return text


def follow(span: Span, replaced: Iterable[Span], marker: str) -> Span:
    """Where `span` lies after `replace(text, replaced, marker)`. It takes in any marker it reached into."""
    start, end = span
    cuts = merge(replaced)
    for cut in cuts:
        if cut.overlaps(span):
            start, end = min(start, cut.start), max(end, cut.end)

    def moved(offset: int) -> int:
        return offset + sum(len(marker) - (cut.end - cut.start) for cut in cuts if cut.end <= offset)

    return Span(moved(start), moved(end))
