"""Finding the words that give a date, and working the date out from the day on which they were said."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise

from dateutil import parser
from dateutil.relativedelta import relativedelta

from consolidation.learners.builtin.lexicon import CUES, LISTS, WORDS
from memory.language.conflicts import with_digits
from memory.text.cleaning import one_line

Days = tuple[date, date]

_CALENDAR = parser.parserinfo()
_PATTERNS = {form: LISTS.compile(source) for form, source in LISTS.data["date_forms"].items()}
_HINT = CUES["time_word"]
_PREPOSITION = re.compile(
    r"(?i)\b(?:(?:back|just|coming up|due|starting|sometime) )?"
    r"(?:(on|in|by|at|for|from|during|until|till|before|since|over|to|of) )?$"
)
_SECOND_THOUGHT = re.compile(
    r"(?:\W+(?:no|wait|sorry|actually|I mean|make that|or rather))+\W+", re.IGNORECASE
)
_EVERY = LISTS.compile(r"(?:every|each) (?:<weekdays>(?: \w+ing| night)?,? (?:and |or )?)+$")
_VAGUE_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "few": 3, "several": 4}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_STEPS = {"next": 1, "last": -1, "this past": -1}


@dataclass(frozen=True)
class DatePhrase:
    start: int
    end: int
    preposition: str
    form: str
    parts: dict[str, str]

    @property
    def relative(self) -> bool:
        """Whether the words would mean another day if they were read later."""
        return self.form not in ("calendar", "slashed", "month")

    def days(self, today: date, *, past: bool) -> Days | None:
        """`past` settles which Friday or which 12th is meant."""
        try:
            return _RESOLVERS[self.form](self.parts, today, past)
        except (KeyError, ValueError, OverflowError):
            return None


def find_dates(text: str) -> list[DatePhrase]:
    found: list[DatePhrase] = []
    for form, pattern in _PATTERNS.items() if _HINT.search(text) else ():
        for match in pattern.finditer(text):
            if any(match.start() < other.end and other.start < match.end() for other in found):
                continue
            if form == "weekday" and _is_routine(text, match):
                continue
            lead = _PREPOSITION.search(text, max(0, match.start() - 20), match.start())
            parts = {name: value.lower() for name, value in match.groupdict().items() if value}
            start, preposition = (lead.start(), lead[1] or "") if lead else (match.start(), "")
            found.append(DatePhrase(start, match.end(), preposition.lower(), form, parts))
    return sorted(found, key=lambda phrase: phrase.start)


def _is_routine(text: str, match: re.Match[str]) -> bool:
    """The Wednesday of "every Monday and Wednesday" is no date, nor are "Monday and Wednesday evenings"."""
    before = _EVERY.search(text, max(0, match.start() - 60), match.start())
    return bool(before or re.match(r"(?i) (?:morning|afternoon|evening|night)s\b", text[match.end() :]))


def self_corrected(text: str) -> str:
    """The text with "on Thursday, no wait, Friday" as "Friday"."""
    for one, other in pairwise(find_dates(text)):
        if _SECOND_THOUGHT.fullmatch(text, one.end, other.start):
            return text[: one.start] + text[other.start :]
    return text


def without_dates(text: str, phrases: list[DatePhrase], today: date) -> str:
    """The text with the phrases out. "Since last month" stays, as a month that will not go stale."""
    for phrase in reversed(phrases):
        before, after = text[: phrase.start], text[phrase.end :]
        if phrase.preposition == "since":
            days = phrase.days(today, past=True)
            if phrase.relative and days:
                day = f"{days[0].day} " if phrase.form in ("near", "weekday", "nth") else ""
                text = f"{before}since {day}{days[0]:%B %Y}{after}"
        elif after.startswith("'s"):
            text = f"{before}{phrase.preposition} the{after[2:]}"
        else:
            text = f"{before.rstrip(', ')} {after.lstrip(',') if not before else after}"
    return one_line(text).replace(" ,", ",").strip(", ")


def _nearest(today: date, past: bool, step: relativedelta, **fixed: int) -> date:
    """The closest day with these parts on the given side of today, today included."""
    for count in range(9):
        try:
            day = (today + step * (-count if past else count)).replace(**fixed)
        except ValueError:
            continue
        if day <= today if past else day >= today:
            return day
    raise ValueError("No such day.")


def _in_year(parts: dict[str, str], today: date, past: bool, month: int, day: int) -> date:
    if "year" in parts:
        return date(_CALENDAR.convertyear(int(parts["year"])), month, day)
    return _nearest(today, past, relativedelta(years=1), month=month, day=day)


def _number(nth: str) -> int:
    return int(nth.rstrip("stndrh"))


def _month_number(name: str) -> int:
    return _CALENDAR.month(name) or 0


def _calendar(parts: dict[str, str], today: date, past: bool) -> Days:
    if "iso" in parts:
        day = datetime.fromisoformat(parts["iso"]).date()
        return day, day
    month = _month_number(parts.get("month") or parts["month_last"])
    first = _in_year(parts, today, past, month, _number(parts.get("day") or parts["day_first"]))
    return first, max(first, first.replace(day=_number(parts["until"]))) if "until" in parts else first


def _slashed(parts: dict[str, str], today: date, past: bool) -> Days:
    """Countries differ on which number is the month, so the reading nearer to today is taken."""
    one, other = int(parts["one"]), int(parts["other"])
    readings = [
        _in_year(parts, today, past, month, day) for month, day in ((one, other), (other, one)) if month <= 12
    ]
    day = min(readings, key=lambda reading: abs(reading - today))
    return day, day


def _nth(parts: dict[str, str], today: date, past: bool) -> Days:
    if "which" in parts:
        day = (today + relativedelta(months=_STEPS.get(parts["which"], 0))).replace(day=int(parts["day"]))
    else:
        day = _nearest(today, past, relativedelta(months=1), day=int(parts["day"]))
    return day, day


def _near(parts: dict[str, str], today: date, past: bool) -> Days:
    offset = -1 if "night" in parts else {"yesterday": -1, "tomorrow": 1}.get(parts.get("word", ""), 0)
    day = today + timedelta(days=offset * (2 if "two" in parts else 1))
    return day, day


def _distance(parts: dict[str, str], today: date, past: bool) -> Days | None:
    if "in_count" in parts and past:
        return None
    said = parts.get("count") or parts["in_count"]
    count = _VAGUE_COUNTS.get(said) or int(with_digits(said))
    unit = (parts.get("unit") or parts["in_unit"]).removesuffix("s")
    step = {
        "day": relativedelta(days=1),
        "week": relativedelta(weeks=1),
        "fortnight": relativedelta(weeks=2),
        "month": relativedelta(months=1),
        "year": relativedelta(years=1),
    }[unit]
    day = today + step * (-count if parts.get("way") in ("ago", "back") else count)
    return _whole(unit, day) if unit in ("month", "year") else (day, day)


def _weekday(parts: dict[str, str], today: date, past: bool) -> Days:
    weekday = _CALENDAR.weekday(parts["name"]) or 0
    which = parts.get("which", "")
    week = (parts.get("before") or parts.get("after", "")).split()
    if week or which == "next":
        day = today + timedelta(days=weekday - today.weekday(), weeks=_STEPS[week[0] if week else which])
    elif which in ("last", "this past") or (past and "coming" not in which):
        day = today - timedelta(days=(today.weekday() - weekday) % 7 or 7)
    else:
        day = today + timedelta(days=(weekday - today.weekday()) % 7 or (0 if which == "this" else 7))
    if "later" in parts:
        day += timedelta(weeks=1 if parts["later"] == "a week" else 2)
    last = _CALENDAR.weekday(parts.get("last", parts["name"])) or 0
    return day, day + timedelta(days=(last - weekday) % 7)


def _whole(unit: str, day: date) -> Days:
    monday = day - timedelta(days=day.weekday())
    return {
        "week": (monday, monday + timedelta(days=6)),
        "weekend": (monday + timedelta(days=5), monday + timedelta(days=6)),
        "month": (day.replace(day=1), day + relativedelta(day=31)),
        "year": (day.replace(month=1, day=1), day.replace(month=12, day=31)),
    }[unit]


def _period(parts: dict[str, str], today: date, past: bool) -> Days:
    if "end" in parts:
        last = _whole(parts["end"], today)[1]
        return last, last
    unit, step = parts.get("unit", "weekend"), _STEPS.get(parts.get("which", ""), 0)
    if unit in _SEASON_STARTS or unit in WORDS["months"]:
        return _months(
            _SEASON_STARTS.get(unit) or _month_number(unit),
            3 if unit in _SEASON_STARTS else 1,
            today,
            step,
            past,
        )
    if unit == "weekend" and past and not step and today.weekday() < 5:
        step = -1
    shift = (
        relativedelta(years=step)
        if unit == "year"
        else relativedelta(months=step)
        if unit == "month"
        else relativedelta(weeks=step)
    )
    first, last = _whole(unit, today + shift)
    if step:
        return first, last
    return (first, min(last, today)) if past else (max(first, today), last)


def _months(month: int, length: int, today: date, step: int, past: bool) -> Days:
    """A run of months that comes round each year: the one under way, or else the next or the last."""
    starts = [date(today.year + years, month, 1) for years in (-2, -1, 0, 1)]
    spans = [(first, first + relativedelta(months=length, days=-1)) for first in starts]
    current = [span for span in spans if span[0] <= today <= span[1]]
    if current and not step:
        return (current[0][0], today) if past else (today, current[0][1])
    if step < 0 or (past and not step):
        return max(span for span in spans if span[1] < today)
    return min(span for span in spans if span[0] > today)


def _month(parts: dict[str, str], today: date, past: bool) -> Days:
    if "only_year" in parts:
        return _whole("year", date(int(parts["only_year"]), 1, 1))
    month = _month_number(parts["month"])
    if "year" in parts:
        return _whole("month", date(int(parts["year"]), month, 1))
    return _months(month, 1, today, 0, past)


_RESOLVERS = {
    "calendar": _calendar,
    "slashed": _slashed,
    "nth": _nth,
    "near": _near,
    "distance": _distance,
    "weekday": _weekday,
    "period": _period,
    "month": _month,
}
