"""Dates and times as people and programs write them. What cannot be told is never guessed."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone
from typing import Any

from dateutil import parser

from memory.errors import Refused
from memory.imports.formats.fields import WORDS, is_nothing

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_YEARS = range(1971, 2200)
_LONGEST = 80
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_CLOCK_ALONE = re.compile(
    r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)? ?(?:[ap]\.?m\.?|z|[+-]\d\d:?\d\d)?", re.IGNORECASE
)
_HAS_CLOCK = re.compile(r":|\d ?[ap]\.?m\b", re.IGNORECASE)
_DOTTED_HALF = re.compile(r"(?<=\d) ?([ap])\. ?m\b\.?", re.IGNORECASE)
# dateutil reads "GMT+1" as POSIX does, an hour behind.
_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)| \([A-Za-z ]+\)$")
_SPREADSHEET_DAYS, _SPREADSHEET_EPOCH = (30_000, 80_000), datetime.fromisoformat("1899-12-30")
# A date that leaves out its day, month or year reads differently against these two.
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-02"))


class UnclearDates(Refused):
    """The order of day and month is unclear. That affects every date, so the whole file is refused."""


class TimeParser:
    """Parses one file's times. Call `observe` on them all first: 13/02 settles how 01/02 is read."""

    def __init__(self, order: str = "") -> None:
        self._given = order
        self._seen: set[str] = set()

    def observe(self, written: Any) -> None:
        if isinstance(written, str) and (found := _DAY_AND_MONTH.search(_plain(written))):
            first, second = int(found[1]), int(found[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
                self._seen.add(DAY_FIRST if first > 12 else MONTH_FIRST)

    def read(self, written: Any, where: object) -> datetime | None:
        """None for a blank, and for a time with no date."""
        if is_nothing(written) or is_clock_alone(written):
            return None
        text = _plain(str(written))
        with suppress(ValueError, ArithmeticError, OSError):
            moment = _from_number(text) if _NUMBER.fullmatch(text) else self._from_words(text, where)
            if (
                moment.year in _YEARS
                and len(text) < _LONGEST
                and abs(moment.utcoffset() or timedelta()).days < 1
            ):
                return moment
        raise Refused(f"The time at {where} cannot be read. Write it like 2026-03-02 16:00.")

    def read_expiry(self, written: Any, where: object) -> datetime | None:
        """What expires on a day, with no time given, lasts through that day."""
        moment = self.read(written, where)
        if (
            moment
            and moment.tzinfo is None
            and moment.time() == time.min
            and not _HAS_CLOCK.search(str(written))
        ):
            return moment.replace(hour=23, minute=59, second=59)
        return moment

    def _from_words(self, text: str, where: object) -> datetime:
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        found = _DAY_AND_MONTH.search(text)
        day_first = found is not None and self._order(found, where) == DAY_FIRST
        text = _BEFORE_OFFSET.sub("", text)
        (moment,) = {
            parser.parse(text, default=each, dayfirst=day_first, tzinfos=_zone) for each in _DEFAULTS
        }
        if found and moment.day != int(found[1 if day_first else 3]):
            raise Refused(f"The date at {where} has day and month the other way round.", field="date_order")
        return moment

    def _order(self, found: re.Match[str], where: object) -> str:
        if not self._given and re.fullmatch(r"\d\d-\d\d-\d\d", found[0]):
            raise UnclearDates(
                f"The date at {where} could have the year first. If it has, write the year in full.",
                field="date_order",
            )
        if self._given or len(self._seen) == 1:
            return self._given or next(iter(self._seen))
        if self._seen:
            raise UnclearDates("Some dates have the day first and some the month.", field="date_order")
        if int(found[3]) > 12:
            return MONTH_FIRST
        if found[2] == "." or int(found[1]) == int(found[3]) or int(found[1]) > 12:
            return DAY_FIRST
        raise UnclearDates(
            f"The date at {where} could have the day or the month first, and no other date settles it.",
            field="date_order",
        )


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text[: 2 * _LONGEST]).replace("−", "-").split())
    return _DOTTED_HALF.sub(r" \1m", text)


def is_clock_alone(written: Any) -> bool:
    """Whether it is a time of day or an offset into a recording, with no date."""
    return bool(_CLOCK_ALONE.fullmatch(_plain(str(written))))


def _from_number(text: str) -> datetime:
    if text.isdigit() and len(text) in (8, 14) and text.startswith(("19", "20")):
        return parser.parse(text)
    number = float(text.replace(",", "."))
    if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _zone(name: str | None, seconds: int | None) -> timezone | None:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if name and name not in WORDS["zones"]:
        raise ValueError
    return timezone(timedelta(hours=WORDS["zones"][name])) if name else None
