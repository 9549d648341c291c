"""The days that a query points back to: "last March", "two weeks ago", "on Tuesday"."""

from datetime import date
from typing import NamedTuple

from memory.language.dates import DatePhrase, find_dates, length_of

_SLACK = {"near": 0.7, "weekday": 1.5, "month": 7, "year": 30}
_DAYS_IN = {"day": 1, "weekend": 6, "week": 7, "fortnight": 14, "month": 30, "year": 365}


class Period(NamedTuple):
    first: date
    last: date
    slack: float
    """By how many days a speaker who says this may well be out."""


def find_period(text: str, today: date) -> Period | None:
    """The period that the text names most exactly."""
    phrases = find_dates(text)
    # "Two months ago" says which Wednesday "the Wednesday two months ago" is.
    phrases = [phrase for phrase in phrases if "ago" in phrase.parts] or phrases
    periods = [period for phrase in phrases if not _is_name(phrase) and (period := period_of(phrase, today))]
    return min(periods, key=lambda period: (period.last - period.first).days + period.slack, default=None)


def _is_name(phrase: DatePhrase) -> bool:
    """A weekday on its own is often part of a name: "the Sunday service"."""
    return phrase.form == "weekday" and not phrase.preposition and phrase.parts.keys() == {"name"}


def period_of(phrase: DatePhrase, today: date) -> Period | None:
    days = phrase.days(today, past=True)
    if days is None or phrase.preposition == "before":
        return None
    unit = _DAYS_IN[phrase.parts.get("unit", "day").removesuffix("s")]
    if phrase.form == "distance":
        # "Two months ago" centres on a day, and not on a month of the calendar.
        day = today + length_of(phrase.parts) * (-1 if "ago" in phrase.parts else 1)
        vague = any(word in phrase.parts["count"] for word in ("couple", "few", "several"))
        return Period(day, day, max(1, unit * (1 if vague else 0.4)))
    if phrase.form == "stretch":
        return Period(*days, max(1, (days[1] - days[0]).days / 4))
    return Period(*days, unit / 4 if phrase.form == "period" else _SLACK.get(phrase.form, 2))
