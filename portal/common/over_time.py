"""What the Over time page of the center and of the console shows: all the tracks, or one with its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils.translation import gettext_lazy

from memory.models import Store, TimelineEvent
from portal.common.http import Page, paginate
from portal.common.time_charts import Period, Plot, plot
from portal.common.tracks import Kind, Point, Track, load_tracks

PARTS = {
    "measures": (Kind.READING, gettext_lazy("Measures")),
    "skills": (Kind.ATTEMPT, gettext_lazy("Skills")),
    "themes": (Kind.THEME, gettext_lazy("Themes")),
}
TRACKS_AT_FIRST = 6
TRACKS_A_PAGE = 12
POINTS_A_PAGE = 25
POINTS_IN_SHORT = 10


class Row(NamedTuple):
    point: Point
    label: str
    url: str


@dataclass(frozen=True)
class Picture:
    """A track, with its chart and its links."""

    track: Track
    path: str
    """Of the Over time page."""
    period: Period | None = None

    @property
    def url(self) -> str:
        return f"{self.path}?of={self.track.key}"

    @cached_property
    def _pages(self) -> dict[str, int]:
        return {p.anchor: at // POINTS_A_PAGE + 1 for at, p in enumerate(reversed(self.track.points))}

    def url_of(self, point: Point) -> str:
        """The point's row, which has its words."""
        number = self._pages[point.anchor]
        return f"{self.url}{f'&page={number}' if number > 1 else ''}#{point.anchor}"

    def row(self, point: Point) -> Row:
        return Row(point, self.track.label(point), self.url_of(point))

    def plot_of(self, points: Sequence[Point]) -> Plot | None:
        return plot(self.track, points, self.url_of, self.period) if points else None

    @cached_property
    def plot(self) -> Plot | None:
        return self.plot_of(self.track.counted)

    @property
    def first(self) -> Row:
        return self.row(self.track.counted[0])

    @property
    def latest(self) -> Row:
        return self.row(self.track.latest)

    @property
    def latest_rows(self) -> list[Row]:
        return [self.row(point) for point in reversed(self.track.counted[-POINTS_IN_SHORT:])]

    @property
    def has_observations(self) -> bool:
        return any(point.is_observed for point in self.track.counted)


class Section(NamedTuple):
    part: str
    title: Any
    pictures: list[Picture]
    total: int


def over_time_page(request: HttpRequest, store: Store, now: datetime) -> dict[str, Any]:
    """The context of components/over_time/page.html. With a `picture`, the caller adds its `rows`' words."""
    tracks = load_tracks(store, now)
    # A track goes with its last point, which may have just been forgotten here. The rest are shown then.
    if track := next((track for track in tracks if track.key == request.GET.get("of")), None):
        return _one_track(request, Picture(track, request.path))
    shown = request.GET["show"] if request.GET.get("show") in PARTS else ""
    sections, page = [], None
    for part, (kind, title) in PARTS.items():
        own = [track for track in tracks if track.kind == kind]
        listed = [] if shown else own[:TRACKS_AT_FIRST]
        if part == shown:
            page = paginate(request, own, TRACKS_A_PAGE)
            listed = page.rows
        if listed:
            period = _period_of(listed) if kind == Kind.THEME else None
            sections.append(
                Section(part, title, [Picture(t, request.path, period) for t in listed], len(own))
            )
    return {"sections": sections, "shown": shown, "page": page}


def url_of_point(path: str, event: TimelineEvent, now: datetime) -> str:
    """The row of a reading or an attempt, or a theme's latest, on the Over time page at `path`."""
    for track in load_tracks(event.store, now, [event.kind]):
        if own := [point for point in track.points if point.event.id == event.id]:
            return Picture(track, path).url_of(own[-1])
    return path


def _one_track(request: HttpRequest, picture: Picture) -> dict[str, Any]:
    points = picture.track.points[::-1]
    page = paginate(request, points, POINTS_A_PAGE)
    if not page.rows:
        last = (len(points) - 1) // POINTS_A_PAGE
        page = Page(points[last * POINTS_A_PAGE :], last + 1, last or None, None)
    close_up = [point for point in reversed(page.rows) if point.counts] if page.previous or page.next else []
    return {
        "picture": picture,
        "close_up": picture.plot_of(close_up),
        "page": page,
        "rows": [picture.row(point) for point in page],
    }


def _period_of(tracks: Sequence[Track]) -> Period:
    return min(track.points[0].at for track in tracks), max(track.points[-1].at for track in tracks)
