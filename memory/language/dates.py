"""Finding the words that give a date, and working the date out from the day on which they were said."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.parser import parserinfo
from dateutil.relativedelta import relativedelta

from memory.language.numbers import value_of
from memory.language.wordlists import ENGLISH, WordLists
from memory.text.cleaning import one_line

Days = tuple[date, date]
Parts = dict[str, str]

_LISTS = WordLists("memory.language", "dates.toml", base=ENGLISH)
_CUES = _LISTS.patterns
_FORMS = [(form, _LISTS.compile(way)) for form, ways in _LISTS.data["forms"].items() for way in ways]
_NAMES = parserinfo()
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_STEPS = {"next": 1, "last": -1, "this past": -1, "the past": -1}
_UNITS = {unit: relativedelta(**length) for unit, length in _LISTS.data["lengths"].items()}


@dataclass(frozen=True)
class DatePhrase:
    start: int
    end: int
    preposition: str
    form: str
    parts: Parts
    until: "DatePhrase | None" = None

    @property
    def relative(self) -> bool:
        """Whether the words would mean another day if they were read later."""
        named = self.form in ("slashed", "month", "year", "holiday") or "month" in (self.until or self).parts
        return not (named or "month" in self.parts) or "which" in self.parts or "of_year" in self.parts

    def days(self, today: date, *, past: bool) -> Days | None:
        """The first day and the last. `past` settles which Friday or which 12th is meant."""
        try:
            return self._resolve(today, past)
        except (KeyError, ValueError, OverflowError):
            return None

    def _resolve(self, today: date, past: bool) -> Days:
        until = self.until
        if until and "month" in until.parts and self.form == "calendar" and "year" not in self.parts:
            # In "8 to 12 January" only the end has the month, so the start is counted back from it.
            last = until._resolve(today, past)[1]
            return _calendar(self.parts, last, True)[0], last
        first, last = _RESOLVERS[self.form](self.parts, today, past)
        if until:
            from_today = until.form in ("near", "distance") or "which" in until.parts
            last = until._resolve(today if from_today else first, False)[1]
        return first, max(first, last)


def find_dates(text: str) -> list[DatePhrase]:
    """In order. A range is one phrase, and so is "Thursday, no wait, Friday"."""
    found: list[DatePhrase] = []
    for phrase in sorted(_candidates(text), key=lambda phrase: phrase.start):
        if found and (joined := _joined(text, found[-1], phrase)):
            found[-1] = joined
        else:
            found.append(phrase)
    return [phrase for phrase in found if _is_date(text, phrase)]


def is_recurring(text: str) -> bool:
    """Whether the text names days that come round: "every week", "on Sundays", "Tuesday mornings"."""
    return _CUES["recurring"].search(text) is not None


def without_dates(text: str, phrases: list[DatePhrase], today: date) -> str:
    """The text with the phrases out. "Since last month" stays, as a month that will not go stale."""
    for phrase in reversed(phrases):
        before, after = text[: phrase.start], text[phrase.end :]
        if phrase.preposition == "since":
            if phrase.relative and (days := phrase.days(today, past=True)):
                day = f"{days[0].day} " if phrase.form in ("near", "weekday", "calendar") else ""
                text = f"{before}since {day}{days[0]:%B %Y}{after}"
        elif after.startswith("'s"):
            text = f"{before}{phrase.preposition} the{after[2:]}"
        else:
            text = f"{before.rstrip(', ')} {after.lstrip(',') if not before else after}"
    return one_line(text).replace(" ,", ",").replace(" .", ".").strip(", ")


def length_of(parts: Parts) -> relativedelta:
    """How long the "two weeks" of "two weeks ago" is."""
    said = parts.get("count", "a").removeprefix("a ").removesuffix(" of")
    count: int = _LISTS.data["vague_counts"].get(said) or value_of(said)
    return _UNITS[parts["unit"].removesuffix("s")] * count


def _candidates(text: str) -> Iterator[DatePhrase]:
    taken = bytearray(len(text))
    for form, pattern in _FORMS if _CUES["hint"].search(text) else ():
        for match in pattern.finditer(text):
            start, end = match.span()
            parts = {name: value.lower() for name, value in match.groupdict().items() if value is not None}
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                lead = None if "ahead" in parts else _CUES["lead"].search(text, max(0, start - 20), start)
                preposition = (lead["word"] or "").lower() if lead else ""
                yield DatePhrase(lead.start() if lead else start, end, preposition, form, parts)


def _joined(text: str, one: DatePhrase, other: DatePhrase) -> DatePhrase | None:
    forms = {one.form, other.form}
    if one.until or ("loose" in forms and "calendar" not in forms):
        return None
    gap = text[one.end : other.start]
    if "loose" not in forms and _CUES["second_thought"].fullmatch(gap.lstrip(" ,.-–—…")):
        shared = {key: one.parts[key] for key in ("month", "which") if key in one.parts and len(forms) == 1}
        return replace(one, end=other.end, form=other.form, parts=shared | other.parts)
    link = (gap + other.preposition).strip().lower()
    is_range = link in _LISTS.words["links"] or (one.preposition, link) == ("between", "and")
    if not is_range or (one.preposition == "from" and _comes_after("rescheduled", text, one)):
        return None
    return replace(one, end=other.end, until=other, form="calendar" if "loose" in forms else one.form)


def _comes_after(cue: str, text: str, phrase: DatePhrase) -> bool:
    return _CUES[cue].search(text, max(0, phrase.start - 70), phrase.start) is not None


def _is_date(text: str, phrase: DatePhrase) -> bool:
    parts = phrase.parts
    habitual = _comes_after("every", text, phrase) or _CUES["habit_after"].match(text, phrase.end + 1)
    if phrase.form == "loose" or habitual:
        return False
    if "bare" in parts and "which" not in parts and not phrase.until:
        moved = phrase.preposition == "to" and _comes_after("rescheduled", text, phrase)
        return moved or phrase.preposition in _LISTS.data["marks"][phrase.form].split()
    return parts.get("ahead") != "in" or "time" in parts or not _comes_after("looks_back", text, phrase)


def _nearest(spans: list[Days], parts: Parts, today: date, past: bool) -> Days:
    """The span under way, or else the next or the last. "Next" and "last" skip the one under way."""
    if len(spans) == 1:
        return spans[0]
    step = _STEPS.get(parts.get("which", ""), 0)
    current = [span for span in spans if span[0] <= today <= span[1]]
    if current and not step:
        return (current[0][0], today) if past else (today, current[0][1])
    if step < 0 or (past and not step):
        return max(span for span in spans if span[1] < today)
    return min(span for span in spans if span[0] > today)


def _years(parts: Parts, today: date) -> list[int]:
    if "of_year" in parts:
        return [today.year + _STEPS.get(parts["of_year"], 0)]
    around = [today.year + step for step in range(-4, 5)]
    return [_NAMES.convertyear(int(parts["year"]))] if "year" in parts else around


def _calendar(parts: Parts, today: date, past: bool) -> Days:
    if "month" in parts:
        month_number = _NAMES.month(parts["month"]) or int(parts["month"])
        months = [date(year, month_number, 1) for year in _years(parts, today)]
    else:
        steps = [_STEPS.get(parts["which"], 0)] if "which" in parts else range(-2, 3)
        months = [today + relativedelta(months=step) for step in steps]
    number = value_of(parts["day"])
    days = [day for month in months if (day := month + relativedelta(day=number)).day == number]
    return _nearest([(day, day) for day in days], parts, today, past)


def _slashed(parts: Parts, today: date, past: bool) -> Days:
    """Countries differ on which number is the month, so the reading nearer to today is taken."""
    orders = [(parts["one"], parts["other"]), (parts["other"], parts["one"])]
    readings = [_calendar(parts | {"month": m, "day": d}, today, past) for m, d in orders if int(m) <= 12]
    return min(readings, key=lambda days: abs(days[0] - today))


def _holiday(parts: Parts, today: date, past: bool) -> Days:
    fixed, eve = _LISTS.data["holidays"].get(parts["name"]), timedelta(days="eve" in parts)
    days = [(date(year, *fixed) if fixed else easter(year)) - eve for year in _years(parts, today)]
    return _nearest([(day, day) for day in days], parts, today, past)


def _month(parts: Parts, today: date, past: bool) -> Days:
    season = _SEASON_STARTS.get(parts["name"])
    starts = [date(year, season or _NAMES.month(parts["name"]) or 0, 1) for year in _years(parts, today)]
    length = relativedelta(months=3 if season else 1, days=-1)
    return _nearest([(first, first + length) for first in starts], parts, today, past)


def _near(parts: Parts, today: date, past: bool) -> Days:
    word = parts.get("word", "")
    offset = word.startswith(("tom", "tm")) - (word == "yesterday" or "night" in parts)
    day = today + timedelta(days=offset * (2 if "two" in parts else 1))
    return day, day


def _distance(parts: Parts, today: date, past: bool) -> Days:
    if "ahead" in parts and past:
        raise ValueError('"I did it in two days" says how long it took.')
    day = today - length_of(parts) if "ago" in parts else today + length_of(parts)
    unit = parts["unit"].removesuffix("s")
    return _whole(unit, day) if unit in ("month", "year") and parts.get("ahead") != "within" else (day, day)


def _weekday(parts: Parts, today: date, past: bool) -> Days:
    weekday, last = (_NAMES.weekday(parts.get(key, parts["name"])[:3]) or 0 for key in ("name", "last"))
    which, week = parts.get("which", ""), parts.get("before") or parts.get("after")
    if week or which == "next":
        day = today + timedelta(days=weekday - today.weekday(), weeks=_STEPS[week or which])
    elif _STEPS.get(which) == -1 or (past and "coming" not in which):
        day = today - timedelta(days=(today.weekday() - weekday) % 7 or 7)
    else:
        day = today + timedelta(days=(weekday - today.weekday()) % 7 or (0 if which == "this" else 7))
    if "later" in parts:
        day += timedelta(weeks=1 if parts["later"] == "a week" else 2)
    return day, day + timedelta(days=(last - weekday) % 7)


def _whole(unit: str, day: date) -> Days:
    monday = day - timedelta(days=day.weekday())
    return {
        "week": (monday, monday + timedelta(days=6)),
        "weekend": (monday + timedelta(days=5), monday + timedelta(days=6)),
        "month": (day.replace(day=1), day + relativedelta(day=31)),
        "year": (day.replace(month=1, day=1), day.replace(month=12, day=31)),
    }[unit]


def _period(parts: Parts, today: date, past: bool) -> Days:
    unit, step = parts["unit"], _STEPS.get(parts.get("which", ""), 0)
    if unit == "weekend" and past and not step and today.weekday() < 5:
        step = -1
    first, last = _whole(unit, today + _UNITS[unit] * step)
    if "end" in parts:
        return last, last
    return (first, last) if step else (first, min(last, today)) if past else (max(first, today), last)


_RESOLVERS = {
    "calendar": _calendar,
    "loose": _calendar,
    "slashed": _slashed,
    "holiday": _holiday,
    "month": _month,
    "near": _near,
    "distance": _distance,
    "weekday": _weekday,
    "period": _period,
    "stretch": lambda parts, today, past: (today - length_of(parts), today),
    "year": lambda parts, today, past: _whole("year", date(int(parts["year"]), 1, 1)),
}
