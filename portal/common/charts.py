"""The geometry of components/chart.html. Widths are percentages, so that its text never has to shrink."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.formats import number_format
from django.utils.translation import gettext as _

BASELINE = 112
PLOT_HEIGHT = 96
SHORTEST_BAR = 2
BAR_SHARE = 0.66


def whole_number(value: float) -> str:
    return number_format(round(value), force_grouping=True)


def round_up(peak: float) -> float:
    """The first round number at or above the peak, for the top of the scale."""
    unit = 10 ** math.floor(math.log10(max(peak, 1)))
    return next(unit * step for step in (1, 2, 3, 4, 5, 6, 8, 10) if unit * step >= peak)


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float]


@dataclass(frozen=True)
class Bar:
    left: float
    top: float
    height: float


@dataclass(frozen=True)
class Column:
    label: str
    left: float
    bars: list[Bar]
    figures: list[str]


@dataclass(frozen=True)
class Chart:
    """Bars, one for each label, with up to two series stacked."""

    title: str
    headline: str
    caption: str
    labels: Sequence[str]
    series: Sequence[Series]
    write: Callable[[float], str] = whole_number

    @cached_property
    def stacks(self) -> list[tuple[float, ...]]:
        return list(zip(*(series.values for series in self.series), strict=True))

    @cached_property
    def peak(self) -> float:
        return max(map(sum, self.stacks))

    @property
    def top_label(self) -> str:
        return self.write(round_up(self.peak))

    @property
    def slot_width(self) -> float:
        return round(100 / len(self.labels), 3)

    @property
    def bar_width(self) -> float:
        return round(self.slot_width * BAR_SHARE, 3)

    @property
    def description(self) -> str:
        if not self.peak:
            return _("%(title)s: nothing in this period.") % {"title": self.title}
        label = self.labels[[sum(stack) for stack in self.stacks].index(self.peak)]
        facts = {"title": self.title, "peak": self.write(self.peak), "label": label}
        return _("%(title)s, as bars. The highest is %(peak)s, on %(label)s.") % facts

    @cached_property
    def columns(self) -> list[Column]:
        return [self._column(index, stack) for index, stack in enumerate(self.stacks)]

    def _column(self, index: int, stack: tuple[float, ...]) -> Column:
        left = round(index * self.slot_width, 3)
        bar_left = round(left + (self.slot_width - self.bar_width) / 2, 3)
        bars, top = [], float(BASELINE)
        for value in stack:
            height = max(value / round_up(self.peak) * PLOT_HEIGHT, SHORTEST_BAR) if value else 0
            top -= height
            bars.append(Bar(bar_left, round(top, 1), round(height, 1)))
        return Column(self.labels[index], left, bars, [self.write(value) for value in stack])
