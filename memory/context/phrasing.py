"""How a context words things: dates, remembered text, and the marks that say how an item is known."""

import re
import tomllib
from datetime import date, timedelta
from importlib.resources import files
from typing import Any

from memory.language.numbers import numbers
from memory.language.quotations import as_quotation
from memory.language.wordlists import ENGLISH
from memory.models import Basis, Form
from memory.text.cleaning import clean, one_line

WORDS = tomllib.loads((files(__package__) / "phrasing.toml").read_text(encoding="utf-8"))

_HEADING_MARKS = re.compile(r"(?<!\S)#+(?!\S)|##+")
_TAG = re.compile(r"<(?=/?[A-Za-z|])")
_QUOTES = str.maketrans('"“”', "'''")

_MARKS = WORDS["marks"]
# A note no older than this is served without its date, even if it holds an age or an amount.
RECENT_DAYS = 7
# A note this old is always served with its date.
OLD_DAYS = 365

_TIED_TO_ITS_DAY = ENGLISH.compile(WORDS["ageing"]["tied_to_its_day"])
# "Is pregnant" and "is moving house" are states. "Is a nurse" and "Name is Ana" say what something is.
_STATE = re.compile(
    r"\b(?:[Ii]s|[Aa]re|[Aa]m|[Bb]een|[Ff]eels?|\w+['’](?:m|re)) (?!(?:an?|the|called|named|from)\b)[a-z]"
)


def inert(text: str) -> str:
    """Remembered text on one line, without heading marks or tags that could pass for prompt structure."""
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


def item_text(item: Any) -> str:
    return as_quotation(inert(item.text)) if item.form == Form.QUOTE else inert(item.text)


def source_mark(item: Any, said_on: date | None, today: date) -> str:
    """Empty for a plain note of what the person said. A quotation is dated, since it may say "tomorrow"."""
    if item.basis == Basis.OBSERVED:
        mark = _MARKS["confirmed" if item.confirmed_by else "observed"]
    elif getattr(item, "by", "user") == "assistant":
        mark = _MARKS["you_said"] if item.form == Form.QUOTE else ""
    elif item.basis == Basis.AGREED:
        mark = _MARKS["agreed"]
    else:
        mark = _MARKS["they_said"] if item.form == Form.QUOTE else ""
    return f"{mark}, {short_day(said_on, today)}" if said_on and item.form == Form.QUOTE else mark


def may_have_aged(note: str, days_old: int) -> bool:
    """Whether it needs its date: it holds an age, a count or an amount, a state, or a word like "now"."""
    if not RECENT_DAYS < days_old < OLD_DAYS:
        return days_old >= OLD_DAYS
    return bool(_STATE.search(note) or _TIED_TO_ITS_DAY.search(note) or numbers(note))


def marked(text: str, *marks: str) -> str:
    return f"{text} ({'; '.join(filter(None, marks))})" if any(marks) else text
