"""The days that a query points back to: "last March", "two weeks ago", "on Tuesday"."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memory.search.wording import WORDS

_MONTHS: list[str] = WORDS.data["months"]
_WEEKDAYS: list[str] = WORDS.data["weekdays"]
_AMOUNTS: dict[str, int] = WORDS.data["amounts"]
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}


class Period(NamedTuple):
    first: date
    last: date
    slack: float
    """By how many days a speaker who says this may well be out."""


def find_period(text: str, today: date) -> Period | None:
    """The period that the text names most exactly."""
    if not WORDS.patterns["any_time"].search(text):
        return None
    for name, read in _READERS.items():
        if match := WORDS.patterns[name].search(text):
            fields = {key: value.lower() for key, value in match.groupdict().items() if value}
            try:
                return read(fields, today)
            except (ValueError, OverflowError, KeyError):
                continue
    return None


def _days(count: float) -> timedelta:
    return timedelta(days=round(count))


def _amount(word: str) -> int:
    return int(word) if word.isdecimal() else _AMOUNTS[word]


def _iso_date(fields: dict[str, str], today: date) -> Period:
    day = date.fromisoformat(fields["date"])
    return Period(day, day, 1)


def _ago(fields: dict[str, str], today: date) -> Period:
    unit = _DAYS_IN[fields["unit"]]
    day = today - _days(_amount(fields["amount"]) * unit)
    vague = fields["amount"] in WORDS.words["vague_amounts"]
    return Period(day, day, max(1, unit * (1 if vague else 0.4)))


def _stretch(fields: dict[str, str], today: date) -> Period:
    length = _amount(fields.get("amount", "1")) * _DAYS_IN[fields["unit"]]
    return Period(today - _days(length), today, max(1, length / 4))


def _month(fields: dict[str, str], today: date) -> Period:
    number = [name[:3] for name in _MONTHS].index(fields["month"][:3]) + 1
    still_to_come = number > today.month or (number == today.month and fields.get("which") == "last")
    first = date(int(fields.get("year", today.year - still_to_come)), number, 1)
    if day := fields.get("day") or fields.get("day_before"):
        return Period(first.replace(day=int(day)), first.replace(day=int(day)), 2)
    return Period(first, first + relativedelta(day=31), 7)


def _weekday(fields: dict[str, str], today: date) -> Period:
    weekend = fields["weekday"] == "weekend"
    back = (today.weekday() - (6 if weekend else _WEEKDAYS.index(fields["weekday"]))) % 7 or 7
    return Period(today - _days(back + weekend), today - _days(back), 1.5)


def _calendar(fields: dict[str, str], today: date) -> Period:
    starts = {
        "week": today - _days(today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }
    steps = {"week": relativedelta(weeks=1), "month": relativedelta(months=1), "year": relativedelta(years=1)}
    step = steps[fields["unit"]]
    start = starts[fields["unit"]] + step * {"last": -1, "this": 0, "next": 1}[fields["which"]]
    return Period(start, start + step - _days(1), _DAYS_IN[fields["unit"]] / 4)


def _near_day(fields: dict[str, str], today: date) -> Period:
    day = today - _days(2 if "before" in fields else ("yesterday" in fields) - ("tomorrow" in fields))
    return Period(day, day, 0.7)


def _year(fields: dict[str, str], today: date) -> Period:
    return Period(date(int(fields["year"]), 1, 1), date(int(fields["year"]), 12, 31), 30)


_READERS: dict[str, Callable[[dict[str, str], date], Period]] = {
    "iso_date": _iso_date,
    "ago": _ago,
    "month": _month,
    "weekday": _weekday,
    "stretch": _stretch,
    "calendar": _calendar,
    "near_day": _near_day,
    "year": _year,
}
