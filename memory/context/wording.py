"""Putting dates and remembered text into words for a prompt."""

import re
import tomllib
from datetime import date, timedelta
from importlib.resources import files

from memory.text.cleaning import clean, one_line

WORDS = tomllib.loads((files(__package__) / "wording.toml").read_text(encoding="utf-8"))

_HEADING_MARKS = re.compile(r"(?<!\S)#+(?!\S)|##+")
_TAG = re.compile(r"<(?=/?[A-Za-z|])")
_QUOTES = str.maketrans('"“”', "'''")


def inert(text: str) -> str:
    """Remembered text on one line, with nothing left that could open a section or close the prompt's."""
    if "#" in text or "<" in text:
        text = _TAG.sub("‹", _HEADING_MARKS.sub(" ", clean(text)))
    return one_line(text)


def quoted(text: str) -> str:
    return f'"{inert(text).translate(_QUOTES)}"'


def day(when: date, today: date) -> str:
    if abs((when - today).days) <= 14:
        return f"{when:%A} {when.day} {when:%B}"
    return f"{when.day} {when:%B} {when.year}"


def short_day(when: date, today: date) -> str:
    return f"{when.day} {when:%B}" + (f" {when.year}" if when.year != today.year else "")


def full_day(when: date) -> str:
    return f"{when:%A} {when.day} {when:%B} {when.year}"


def days(starts_on: date, ends_on: date | None, today: date) -> str:
    if ends_on is None or ends_on == starts_on:
        return day(starts_on, today)
    if starts_on.day == (ends_on + timedelta(days=1)).day == 1 and (ends_on - starts_on).days < 31:
        return f"{starts_on:%B} {starts_on.year}"
    return f"between {day(starts_on, today)} and {day(ends_on, today)}"


def distance(when: date, today: date) -> str:
    ahead = (when - today).days
    if abs(ahead) <= 1:
        return ("yesterday", "today", "tomorrow")[ahead + 1]
    count = abs(ahead)
    amount = (
        f"{count} days" if count < 21 else f"{count // 7} weeks" if count < 75 else f"{count // 30} months"
    )
    return f"in {amount}" if ahead > 0 else f"{amount} ago"


def period(name: str, starts_on: date) -> str:
    if name == "week":
        monday = date.fromordinal(starts_on.toordinal() - starts_on.weekday())
        return f"Week of {monday.day} {monday:%B} {monday.year}"
    return f"{starts_on:%B} {starts_on.year}" if name == "month" else f"In {starts_on.year}"
