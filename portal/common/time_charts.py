"""The geometry of components/over_time/plot.html. As in `charts`, widths are percentages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby, pairwise
from typing import NamedTuple

from django.utils.translation import gettext as _

from memory.language.amounts import amount
from portal.common.times import describe_day
from portal.common.tracks import OUTCOMES, Kind, Point, Track

# How far down the picture the highest level is, and the lowest.
TOP = 12
FEET: dict[str, int] = {Kind.READING: 124, Kind.ATTEMPT: 68}
AXIS_HEIGHT = 30
CHARACTER_WIDTH = 7
# A longer one would leave a phone no room for the line, and is written with an exponent.
LONGEST_LABEL = 13
# With more points, dots would merge. The line still takes in all of them, and a sample of them are links.
MOST_MARKS = 40
# With more, the keyboard passes over the picture, and reaches the points through the table.
MOST_TAB_STOPS = 12
LINE_COLUMNS = 200

Period = tuple[datetime, datetime]


class Level(NamedTuple):
    y: float
    label: str


class Mark(NamedTuple):
    point: Point
    x: float
    y: float
    left: float
    """With `width`, the strip that is nearer to it than to any other. A finger need not hit the dot."""
    width: float
    label: str
    url: str


@dataclass(frozen=True)
class Plot:
    description: str
    foot: int
    levels: list[Level]
    line: str
    marks: list[Mark]
    is_sampled: bool
    first_day: date
    last_day: date

    @property
    def height(self) -> int:
        return self.foot + AXIS_HEIGHT

    @property
    def gutter(self) -> int:
        """The width that the levels' labels need."""
        return CHARACTER_WIDTH * max(len(level.label) for level in self.levels)

    @property
    def takes_tabs(self) -> bool:
        return len(self.marks) <= MOST_TAB_STOPS


def plot(
    track: Track, points: Sequence[Point], url_of: Callable[[Point], str], period: Period | None = None
) -> Plot:
    """`points` are some of the track's, oldest first. `period` is for plots that share their time line."""
    start, end = period or (points[0].at, points[-1].at)
    values, scale = _scale(track, points)
    low, high = min(scale), max(scale)
    foot = FEET[track.kind] if high > low else TOP

    def y_of(value: float) -> float:
        return round(foot - (foot - TOP) * ((value - low) / (high - low or 1)), 1)

    xs, ys = _across(points, start, end), [y_of(value) for value in values]
    count = min(len(points), MOST_MARKS)
    chosen = [round(step * (len(points) - 1) / max(count - 1, 1)) for step in range(count)]
    edges = [0, *(round((xs[one] + xs[other]) / 2, 2) for one, other in pairwise(chosen)), 100]
    marks = [
        Mark(point, xs[at], ys[at], left, round(right - left, 2), _label(track, point), url_of(point))
        for at, (left, right) in zip(chosen, pairwise(edges), strict=True)
        for point in [points[at]]
    ]
    return Plot(
        description=_description(track, points),
        foot=foot,
        levels=[Level(y_of(value), label) for value, label in scale.items()],
        line=_line(xs, ys),
        marks=marks,
        is_sampled=count < len(points),
        first_day=start.date(),
        last_day=end.date(),
    )


def _scale(track: Track, points: Sequence[Point]) -> tuple[list[float], dict[float, str]]:
    """Each point's value, and the values that get a line and a label."""
    if track.kind == Kind.THEME:
        return [0] * len(points), {0: ""}
    if track.kind == Kind.ATTEMPT:
        values: list[float] = [list(OUTCOMES).index(point.event.outcome) for point in points]
        return values, {0: _("Struggled"), 1: _("With help"), 2: _("Managed")}
    values = [point.event.value for point in points]
    ends = [min(values), max(values)]
    # From 6 to 7 out of ten is one step, and must not look like the whole way.
    if re.fullmatch(r"/[0-9]+", track.unit) and 0 <= ends[0] <= ends[1] <= int(track.unit[1:]):
        ends = [0, int(track.unit[1:])]
    if track.is_timed or track.unit == "stone":
        labels = [amount(end, track.unit, timed=True).replace("stone", "st") for end in ends]
    else:
        labels = [amount(end, "") for end in ends]
    if max(map(len, labels)) > LONGEST_LABEL:
        labels = [f"{end:.7g}" for end in ends]
    # Values that differ by less than is written are level.
    if labels[0] == labels[1]:
        return [ends[0]] * len(values), {ends[0]: labels[0]}
    return values, dict(zip(ends, labels, strict=True))


def _across(points: Sequence[Point], start: datetime, end: datetime) -> list[float]:
    """By time, except that the points of one lesson are moved apart until each can be seen and pressed."""
    if start == end:
        return [round(100 * (at + 0.5) / len(points), 2) for at in range(len(points))]
    xs = [100 * ((point.at - start) / (end - start)) for point in points]
    gap = min(4, 60 / len(points)) if len(points) <= MOST_MARKS else 0
    for at in range(1, len(xs)):
        xs[at] = max(xs[at], xs[at - 1] + gap)
    xs[-1] = min(xs[-1], 100)
    for at in reversed(range(len(xs) - 1)):
        xs[at] = min(xs[at], xs[at + 1] - gap)
    return [round(x, 2) for x in xs]


def _line(xs: Sequence[float], ys: Sequence[float]) -> str:
    """Of the points in one narrow column, only the ends and the extremes show, so only they are drawn."""
    kept: list[int] = []
    for _column, found in groupby(range(len(xs)), lambda at: int(xs[at] * LINE_COLUMNS / 100)):
        own = list(found)
        kept += sorted({own[0], own[-1], min(own, key=ys.__getitem__), max(own, key=ys.__getitem__)})
    return " ".join(f"{xs[at]},{ys[at]}" for at in kept)


def _label(track: Track, point: Point) -> str:
    day = describe_day(point.day, "date")
    label = f"{day}: {track.label(point)}" if track.kind != Kind.THEME else day
    return _("%s (noticed, not said)") % label if point.is_observed else label


def _description(track: Track, points: Sequence[Point]) -> str:
    facts = {"name": track.name, "first": _label(track, points[0]), "last": _label(track, points[-1])}
    if len(points) == 1:
        return _("Chart of %(name)s. %(first)s.") % facts
    return _("Chart of %(name)s. First, %(first)s. Last, %(last)s.") % facts
