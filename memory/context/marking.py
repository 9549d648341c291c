"""What a context says beside an item: whose words it is, how it is known, and from when."""

import re
from datetime import date
from typing import Any

from memory.context import wording
from memory.context.wording import WORDS, inert
from memory.language.numbers import numbers
from memory.language.quotations import as_quotation
from memory.language.wordlists import ENGLISH
from memory.models import Basis, Form

_MARKS = WORDS["marks"]
# Until then, even an age or an amount is served as true today.
RECENT_DAYS = 7
# From then on, any note may have stopped being true.
OLD_DAYS = 365

_TIED_TO_ITS_DAY = ENGLISH.compile(WORDS["ageing"]["tied_to_its_day"])
# "Is pregnant" and "is moving house" are states. "Is a nurse" and "Name is Ana" say what something is.
_STATE = re.compile(
    r"\b(?:[Ii]s|[Aa]re|[Aa]m|[Bb]een|[Ff]eels?|\w+['’](?:m|re)) (?!(?:an?|the|called|named|from)\b)[a-z]"
)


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
    return f"{mark}, {wording.short_day(said_on, today)}" if said_on and item.form == Form.QUOTE else mark


def may_have_aged(note: str, days_old: int) -> bool:
    """Whether it needs its date: it holds an age, a count or an amount, a state, or a word like "now"."""
    if not RECENT_DAYS < days_old < OLD_DAYS:
        return days_old >= OLD_DAYS
    return bool(_STATE.search(note) or _TIED_TO_ITS_DAY.search(note) or numbers(note))


def marked(text: str, *marks: str) -> str:
    return f"{text} ({'; '.join(filter(None, marks))})" if any(marks) else text
