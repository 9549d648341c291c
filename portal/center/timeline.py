"""The timeline: what is ahead, then what has happened, with older times folded into their roll-ups."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from typing import NamedTuple

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.models import Store, TimelineEvent
from portal.center.beliefs import Belief, BeliefSection, add_words, load_beliefs, personal
from portal.center.gate import CenterRequest, center_view, show
from portal.common.http import paginate

Kind, Period = TimelineEvent.Kind, TimelineEvent.Period

AGENDA = 10
ROWS_A_PAGE = 25
FOLDED_IN_PLACE = 10


@dataclass(eq=False)
class TimelinePeriod:
    """A month or a year of the past. With a roll-up, its entries are folded under that."""

    starts_on: date
    is_year: bool = False
    ends_year: bool = True
    rollup: Belief | None = None
    entries: list[Belief] = field(default_factory=list)

    @property
    def part(self) -> str:
        """What names it to the page that lists all of it."""
        return f"{self.starts_on:%Y}" if self.is_year else f"{self.starts_on:%Y-%m}"

    @property
    def is_listed_apart(self) -> bool:
        return self.rollup is not None and len(self.entries) > FOLDED_IN_PLACE


class Row(NamedTuple):
    stretch: TimelinePeriod
    belief: Belief


@center_view("GET")
def timeline(request: CenterRequest, store: Store) -> HttpResponse:
    events = personal(load_beliefs(store), "event")
    agenda = BeliefSection(_("Coming up and still open"), agenda_of(store, events), "ahead", AGENDA)
    ahead = {belief.item.id for belief in agenda.beliefs}
    stretches = stretches_of([belief for belief in events if belief.item.id not in ahead])
    part = request.GET.get("part")
    if part == agenda.part:
        beliefs = paginate(request, agenda.beliefs, size=ROWS_A_PAGE)
        add_words(store, beliefs)
        return show(
            request, "timeline", agenda=replace(agenda, beliefs=beliefs.rows, room=None), page=beliefs
        )
    if opened := [stretch for stretch in stretches if stretch.rollup and stretch.part == part]:
        stretches = [replace(stretch, rollup=None) for stretch in opened]
    rows = _rows_of(stretches)
    page = paginate(request, rows, size=ROWS_A_PAGE)
    if opened or page.previous:
        agenda = replace(agenda, beliefs=[])
    add_words(store, [*agenda.listed, *(row.belief for row in page)])
    years = {row.stretch.starts_on.year: at // ROWS_A_PAGE + 1 for at, row in reversed(list(enumerate(rows)))}
    return show(
        request,
        "timeline",
        agenda=agenda,
        page=page,
        stretches=[
            stretch if stretch.is_listed_apart else replace(stretch, entries=[row.belief for row in found])
            for stretch, found in groupby(page, lambda row: row.stretch)
        ],
        years=sorted(years.items(), reverse=True) if len(set(years.values())) > 1 else [],
    )


def _rows_of(stretches: Sequence[TimelinePeriod]) -> list[Row]:
    """A long stretch takes one row, which is its roll-up."""
    return [
        Row(stretch, belief)
        for stretch in stretches
        for belief in ([stretch.rollup] if stretch.rollup and stretch.is_listed_apart else stretch.entries)
    ]


def agenda_of(store: Store, events: Sequence[Belief]) -> list[Belief]:
    """Plans just past that are still open, then what is to come, then open matters."""
    today = timezone.localdate(timezone=store.zone)
    for belief in events:
        belief.is_ahead = belief.current and not belief.is_summary and _is_ahead(belief.event, today)

    def order(belief: Belief) -> tuple[int, int]:
        if belief.is_ahead:
            return 1, (belief.event.ends_on or belief.day).toordinal()
        return 0 if belief.event.ends_on else 2, -belief.day.toordinal()

    return sorted((belief for belief in events if belief.is_ahead or belief.is_open), key=order)


def _is_ahead(event: TimelineEvent, today: date) -> bool:
    """What is dated today has already happened, unless it was a plan."""
    if event.starts_on and event.starts_on > today:
        return True
    return bool(event.ends_on and event.ends_on >= today and event.follow_up in ("waiting", "asked"))


def stretches_of(events: Sequence[Belief]) -> list[TimelinePeriod]:
    """Latest first. A week's roll-up is left out: it only repeats summaries that are shown in full."""
    rollups = {
        (belief.event.period, _start(belief.day, belief.event.period)): belief
        for belief in events
        if belief.event.kind == Kind.ROLLUP
    }
    entries = [belief for belief in events if belief.event.kind != Kind.ROLLUP]
    entries.sort(key=lambda belief: (belief.day, belief.is_summary, belief.event.said_at), reverse=True)

    def place(belief: Belief) -> tuple[date, bool, bool]:
        for period in (Period.MONTH, Period.YEAR):
            start = _start(belief.day, period)
            rollup = rollups.get((period, start))
            if rollup and belief.day <= (rollup.event.ends_on or rollup.day):
                return start, period == Period.YEAR, True
        return _start(belief.day, Period.MONTH), False, False

    stretches: list[TimelinePeriod] = []
    for (start, is_year, folded), found in groupby(entries, place):
        rollup = rollups[Period.YEAR if is_year else Period.MONTH, start] if folded else None
        ends_year = not stretches or stretches[-1].starts_on.year != start.year
        stretches.append(TimelinePeriod(start, is_year, ends_year, rollup, list(found)))
    return stretches


def _start(day: date, period: str) -> date:
    return day.replace(month=1, day=1) if period == Period.YEAR else day.replace(day=1)
