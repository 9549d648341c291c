"""A conversation as the console and the center show it: its marked turns, and what went out to the PAL."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from memory.forgetting.contents import Item
from memory.models import Basis, Delivery, Origin, Source, Turn
from memory.text import markers
from memory.text.markers import has_words
from memory.text.spans import Span


class Piece(NamedTuple):
    kind: str
    """"gap" for a marker, "struck", "cited", or "" for plain words."""
    text: str


@dataclass(frozen=True)
class MarkedTurn:
    turn: Turn
    pieces: list[Piece]
    items: list[Item]
    """The facts and events that rest on it."""


def mark_turns(turns: Sequence[Turn], *, for_person: bool = False) -> list[MarkedTurn]:
    """Only the person sees the words of a turn that is waiting for its off-limits check."""
    sources = Source.objects.shown().without_themes().filter(turn__in=turns, sentence=None)
    citing: dict[int, list[Source]] = defaultdict(list)
    for source in sources.select_related("fact", "event"):
        citing[source.turn_id].append(source)
    return [
        MarkedTurn(
            turn,
            pieces_of(turn, [s.span for s in citing[turn.id]]) if for_person or not turn.held else [],
            list(dict.fromkeys(item for s in citing[turn.id] if (item := s.fact or s.event))),
        )
        for turn in turns
    ]


def pieces_of(turn: Turn, cited: Sequence[Span] = ()) -> list[Piece]:
    return _pieces(turn.text, turn.struck_spans, cited)


def pieces_of_excerpt(excerpt: str, offset: int, struck: Iterable[Sequence[int]]) -> list[Piece]:
    """For the part of a turn that begins at `offset`. `struck` is the whole turn's."""
    within = (Span(max(start - offset, 0), min(end - offset, len(excerpt))) for start, end in struck)
    return _pieces(excerpt, [span for span in within if span.start < span.end], ())


def _pieces(text: str, struck: Sequence[Span], cited: Sequence[Span]) -> list[Piece]:
    """The text, cut at the edges of markers, struck words and cited words. On overlap, the first wins."""
    layers = {"gap": markers.find_markers(text), "struck": struck, "cited": cited}
    opened: dict[int, list[tuple[str, int]]] = defaultdict(list, {0: [], len(text): []})
    for kind, spans in layers.items():
        for start, end in spans:
            opened[start].append((kind, 1))
            opened[end].append((kind, -1))
    depth, cut = dict.fromkeys(layers, 0), []
    for start, end in pairwise(sorted(opened)):
        for kind, step in opened[start]:
            depth[kind] += step
        cut.append(Piece(next((kind for kind in layers if depth[kind]), ""), text[start:end]))
    joined = (Piece(kind, "".join(p.text for p in run)) for kind, run in groupby(cut, lambda p: p.kind))
    return [piece for piece in joined if piece.text]


@dataclass(frozen=True)
class DeliveredItem:
    kind: str
    text: str
    """As it reads today. Empty once it is gone."""
    corrected: bool = False
    observed: bool = False
    changed: bool = False
    """Whether it was worded otherwise when it went out."""
    row: Any = None


def delivered_item(kind: str, item: Any, delivery: Delivery) -> DeliveredItem:
    """A delivery holds only ids. `item` is the row that one names, or None if that has been deleted."""
    if item is None:
        return DeliveredItem(kind, "")
    if kind == "turn":
        return DeliveredItem(kind, item.served_text if has_words(item.served_text) else "", row=item)
    corrected = kind != "pin" and item.origin == Origin.CORRECTED and item.received_at > delivery.created_at
    observed = kind != "pin" and item.basis == Basis.OBSERVED
    changed = item.reworded_at is not None and item.reworded_at > delivery.created_at
    return DeliveredItem(kind, item.text, corrected, observed, changed, item)
