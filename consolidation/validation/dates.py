"""Checking the dates that a learner worked out."""

from datetime import date, timedelta

from consolidation.validation.evidence import Evidence
from consolidation.validation.vocabulary import entries, tokens

LONGEST_AGO = timedelta(days=120 * 365)
FURTHEST_AHEAD = timedelta(days=50 * 365)
STALEST_PLAN = timedelta(days=31)

_OFFSETS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_SHIFTING = frozenset(
    {
        "after",
        "before",
        "from",
        "since",
        "until",
        "till",
        "ago",
        "day",
        "days",
        "week",
        "weeks",
        "month",
        "year",
    }
)

Dates = tuple[date | None, date | None]


def checked_dates(starts_on: date | None, ends_on: date | None, evidence: Evidence, *, ahead: bool) -> Dates:
    """The dates in order, or none if they cannot be right. `ahead` is for what has yet to happen."""
    given = [day for day in (starts_on, ends_on) if day]
    if not given:
        return None, None
    first, last, today = min(given), max(given), evidence.said_at.date()
    if first == last:
        first = last = _named_day(first, today, evidence.sentences or evidence.pal_quoted)
    if (
        today - first > LONGEST_AGO
        or last - today > FURTHEST_AHEAD
        or (ahead and today - last > STALEST_PLAN)
    ):
        return None, None
    return first, last if ends_on else None


def _named_day(proposed: date, today: date, said: str) -> date:
    """Models slip at calendar arithmetic. Where one plain word names the day, the word wins."""
    words = set(tokens(said))
    weekdays = entries("weekdays")
    named = words & {*_OFFSETS, *weekdays}
    if len(named) != 1 or words & {*_SHIFTING, *entries("months")} or any(map(str.isdecimal, words)):
        return proposed
    (word,) = named
    day = today + timedelta(days=_OFFSETS[word]) if word in _OFFSETS else None
    if day is None and abs(proposed - today) < STALEST_PLAN:
        day = proposed + timedelta(days=(weekdays.index(word) - proposed.weekday() + 3) % 7 - 3)
    # Further off than a slip, the date comes from other words than this one.
    return day if day and abs(day - proposed).days <= 1 else proposed
