"""A transcript cut into pieces at the edges of what is cited, struck or taken out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from memory.forgetting.contents import Item
from memory.models import Source, Turn
from memory.text import markers
from memory.text.spans import Span


@dataclass(frozen=True)
class Piece:
    kind: str
    """"gap" for a marker, "struck", "cited", or "" for plain words."""
    text: str


@dataclass(frozen=True)
class MarkedTurn:
    turn: Turn
    pieces: list[Piece]
    items: list[Item]
    """The facts and events that rest on it."""


def mark_turns(turns: Sequence[Turn]) -> list[MarkedTurn]:
    sources = Source.objects.filter(turn__in=turns, withdrawn=False, sentence=None)
    citing: dict[int, list[Source]] = defaultdict(list)
    for source in sources.select_related("fact", "event"):
        citing[source.turn_id].append(source)
    return [
        MarkedTurn(
            turn,
            [] if turn.held else pieces_of(turn, [source.span for source in citing[turn.id]]),
            list(dict.fromkeys(item for s in citing[turn.id] if (item := s.fact or s.event))),
        )
        for turn in turns
    ]


def pieces_of(turn: Turn, cited: Sequence[Span]) -> list[Piece]:
    layers = {"gap": markers.find_markers(turn.text), "struck": turn.struck_spans, "cited": cited}
    opened: dict[int, list[tuple[str, int]]] = defaultdict(list, {0: [], len(turn.text): []})
    for kind, spans in layers.items():
        for start, end in spans:
            opened[start].append((kind, 1))
            opened[end].append((kind, -1))
    depth, cut = dict.fromkeys(layers, 0), []
    for start, end in pairwise(sorted(opened)):
        for kind, step in opened[start]:
            depth[kind] += step
        cut.append(Piece(next((kind for kind in layers if depth[kind]), ""), turn.text[start:end]))
    joined = (Piece(kind, "".join(p.text for p in run)) for kind, run in groupby(cut, lambda p: p.kind))
    return [piece for piece in joined if piece.text]
