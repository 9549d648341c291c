"""Cutting texts and lists down to a number of tokens."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from consolidation.learners.model.prompting import cost

Thing = TypeVar("Thing")

_BREAKS = ("\n", ". ", "? ", "! ", "。", ", ", " ")
_MOST_CHARACTERS_PER_TOKEN = 4


def pieces(text: str, tokens: int) -> Iterator[str]:
    """The text in pieces of at most so many tokens, cut between sentences where there are any."""
    start = 0
    while start < len(text):
        piece = text[start : start + tokens * _MOST_CHARACTERS_PER_TOKEN]
        while len(piece) > 1 and (needed := cost(piece)) > tokens:
            piece = piece[: max(1, int(len(piece) * 0.95 * tokens / needed))]
        if start + len(piece) < len(text):
            piece = _up_to_a_break(piece)
        yield piece
        start += len(piece)


def _up_to_a_break(piece: str) -> str:
    for mark in _BREAKS:
        if (at := piece.rfind(mark, len(piece) // 2)) >= 0:
            return piece[: at + len(mark)]
    return piece


def fitting(things: Iterable[Thing], price: Callable[[Thing], int], tokens: int) -> list[Thing]:
    """As many of the first things as fit, and always one."""
    taken: list[Thing] = []
    for thing in things:
        tokens -= price(thing)
        if tokens < 0 and taken:
            break
        taken.append(thing)
    return taken
