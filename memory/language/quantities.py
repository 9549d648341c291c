"""Finding numbers with their units: "twelve stone four", "28:30", "7/10", "one thirty over eighty-five"."""

import re
import tomllib
from importlib.resources import files
from typing import NamedTuple

from memory.language.numbers import CARDINALS, with_digits
from memory.language.wordlists import ENGLISH
from memory.text.spans import Span

UNITS: dict[str, list[str]] = tomllib.loads((files(__package__) / "units.toml").read_text(encoding="utf-8"))
CLOCK = "clock"
"""The unit of "7:30", whose value is 7.5. Only what is measured tells whether those are hours or minutes."""
THOUSANDS = "k"
"""The unit of "8k", which is a distance or 8,000."""

_SPELLINGS = {
    way.replace("_", " ").lower(): unit for unit, (_, ways) in UNITS.items() for way in (unit, *ways.split())
}
_UNIT = "|".join(map(re.escape, sorted(_SPELLINGS, key=len, reverse=True)))
# A unit, with the smaller one that a second number after it is in, and how many of those it holds.
_PARTS = {
    "stone": ("lb", 14),
    "lb": ("oz", 16),
    "feet": ("inches", 12),
    "hours": ("minutes", 60),
    "minutes": ("seconds", 60),
}
_FRACTIONS = {"a half": 0.5, "a quarter": 0.25, "3 quarters": 0.75}
_FRACTION = "|".join(map(re.escape, _FRACTIONS))
_N = r"\d{1,9}(?:\.\d{1,6})?"
_QUANTITY = re.compile(
    rf"""(?<![\w.:/])(?<!\w-)(?P<money>[£$€])?(?P<sign>(?<!\S)-|minus\ )?
    (?:(?P<clock>\d\d?(?::[0-5]\d){{1,2}})
      |(?P<number>{_N})(?:\ ?½(?P<half>)|\ and\ (?P<fraction>{_FRACTION}))?
       (?:(?:\ ?/\ ?|(?:\ (?:correct|right|marks|points))?\ out\ of\ (?:a\ possible\ )?
             |\ outta\ |\ of\ |\ from\ (?=\d+[05]\b))(?P<scale>\d{{1,4}})
         |\ over\ (?P<under>\d{{2,3}}))?)
    (?:\ ?(?P<thousands>k)\b
      |[ -]?(?P<unit>{_UNIT})(?![a-z/'’])
       (?:\ and\ (?P<late_fraction>{_FRACTION})
         |(?:\ and)?\ ?(?P<part>\d\d?(?:\.\d)?)(?:\ ?(?P<part_unit>{_UNIT}))?(?![\w:/]|\.\d))?
      |(?:\ ?-?ish)?(?![\w:/]|\.\d))""",
    re.IGNORECASE | re.VERBOSE,
)
_DIGIT = "|".join(word for word, value in CARDINALS.items() if value < 10)
_TENS = "|".join(word for word, value in CARDINALS.items() if value >= 10)
_TWO_DIGITS = rf"(?:(?:{_TENS})(?:(?<=ty)[ -](?:{_DIGIT}))?|oh[ -](?:{_DIGIT}))"
# Numbers that are read out in pieces, which `with_digits` would take for several.
_SPOKEN = re.compile(
    rf"""\b(?:(?P<hundreds>{_DIGIT})[ -](?P<rest>{_TWO_DIGITS}|(?:{_DIGIT})[ -](?:{_DIGIT}))
      |(?<!\ of\ )(?P<minutes>(?>{_TWO_DIGITS}))\ (?P<seconds>{_TWO_DIGITS}|{_DIGIT}))
       \b(?!\ (?:hundred|thousand))
      |(?P<point>(?<=\w)\ point(?:\ (?:{_DIGIT}|\d))+)\b
      |\b(?P<half_hour>half\ an\ hour)\b
      |\b(?P<quarter>(?:a\ )?quarter\ of\ an\ hour)\b
      |\b(?<!\d\ )(?<!miles\ )(?<!\ of\ )(?P<hour>an\ hour|a\ (?:full|whole|solid|good)\ hour)\b
      |\b(?P<minute>a\ minute(?=\ and\ (?:a\ half|a\ quarter|\d|{_TENS}|{_DIGIT})|\ (?:{_TENS})))
      |(?P<comma>(?<=\d),(?=\d\b(?!,\d)))""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_CARDINAL = re.compile(rf"(?:\d(?:st|nd|rd|th)|{'|'.join(ENGLISH.listed('ordinals'))})$", re.IGNORECASE)


class Quantity(NamedTuple):
    span: Span
    value: float
    unit: str = ""
    """A key of `UNITS`, a scale such as "/10", `CLOCK`, `THOUSANDS` or nothing."""
    under: float | None = None
    """The 85 of "130 over 85"."""
    in_pieces: bool = False
    """Read out as "eight forty", which is 840 or 8:40."""

    def ways(self) -> list[tuple[float, str]]:
        """Each value and unit that it could stand for, the likeliest first."""
        if self.unit == THOUSANDS:
            return [(self.value, "km"), (self.value * 1000, "")]
        if self.unit == CLOCK:
            ways, (whole, part) = [], divmod(round(self.value * 60), 60)
        elif self.in_pieces:
            ways, (whole, part) = [(self.value, "")], divmod(round(self.value), 100)
        else:
            return [(self.value, self.unit)]
        fitting = (unit for unit in ("minutes", "hours", "stone") if part < _PARTS[unit][1])
        return [*ways, *((round(whole + part / _PARTS[unit][1], 4), unit) for unit in fitting)]


def unit_named(words: str) -> str:
    """The unit as it is shown. Words that name none come back as they are."""
    scale = re.fullmatch(
        r"(?:/|out of|of|[01] ?(?:-|–|to)) ?([1-9]\d{0,5})", with_digits(words.strip().lower())
    )
    return f"/{scale[1]}" if scale else _SPELLINGS.get(words.strip().lower(), words.strip())


def units_in(text: str) -> list[str]:
    """Those that are named in full, with or without a number: "my scale only does pounds", "out of ten"."""
    named = re.findall(rf"\b(?:(?:out of|[01] ?(?:-|–|to)) ?\d+|{_UNIT})\b", with_digits(text).lower())
    return [unit_named(words) for words in named if len(words) > 1]


def find_quantities(text: str) -> list[Quantity]:
    plain, starts, ends = _in_digits(text)
    found, at = [], 0
    while match := _QUANTITY.search(plain, at):
        value, unit, under, at = _read(match)
        span = Span(starts[match.start()], ends[at - 1])
        spoken = None if unit else _SPOKEN.fullmatch(span.of(text))
        found.append(Quantity(span, round(value, 4), unit, under, bool(spoken and spoken["hundreds"])))
    return found


def _read(match: re.Match[str]) -> tuple[float, str, float | None, int]:
    """The value, the unit, any second number, and where the quantity ends."""
    unit, end = match["money"] or _SPELLINGS.get((match["unit"] or "").lower(), ""), match.end()
    if match["clock"]:
        parts = [int(part) for part in match["clock"].split(":")]
        if len(parts) == 3:
            return parts[0] * 60 + parts[1] + parts[2] / 60, "minutes", None, end
        return parts[0] + parts[1] / 60, unit or CLOCK, None, end
    fraction = (match["fraction"] or match["late_fraction"] or "").lower()
    value = float(match["number"]) + _FRACTIONS.get(fraction, 0.5 * (match["half"] is not None))
    if match["part"]:
        smaller, many = _PARTS.get(unit, ("", 0))
        said = _SPELLINGS.get((match["part_unit"] or "").lower(), smaller)
        if (said == smaller or (unit, said) == ("hours", "m")) and float(match["part"]) < many:
            value += float(match["part"]) / many
        else:
            end = match.end("unit")
    if second := match["under"] or match["scale"]:
        if match["under"] or value > int(second) >= 30:
            return value, "mmHg", float(second), end
        unit = f"/{int(second)}" if int(second) else ""
    if match["thousands"]:
        value, unit = (value * 1000, unit) if unit else (value, THOUSANDS)
    return -value if match["sign"] else value, unit, None, end


def _in_digits(text: str) -> tuple[str, list[int], list[int]]:
    """With, for each of its characters, where the words that it stands for start and end in the text."""
    edits = [(Span(*match.span()), _spoken(match)) for match in _SPOKEN.finditer(text)]
    for match in ENGLISH.patterns["number"].finditer(text):
        span, said = Span(*match.span()), match[0]
        if not _NOT_CARDINAL.search(said) and not any(span.overlaps(taken) for taken, _ in edits):
            in_thousands = said[-1] in "kK"
            edits.append((span, with_digits(said[:-1].strip()) + "k" if in_thousands else with_digits(said)))
    plain, starts, ends, at = "", list[int](), list[int](), 0
    for span, digits in [*sorted(edits), (Span(len(text), len(text)), "")]:
        plain += text[at : span.start] + digits
        starts += [*range(at, span.start), *[span.start] * len(digits)]
        ends += [*range(at + 1, span.start + 1), *[span.end] * len(digits)]
        at = span.end
    return plain, starts, ends


def _spoken(match: re.Match[str]) -> str:
    def digits(words: str) -> str:
        return re.sub(r"\D", "", with_digits(words.lower().replace("oh", "0")))

    if match["point"]:
        return f".{digits(match['point'])}"
    if match["hundreds"]:
        return digits(match["hundreds"]) + digits(match["rest"])
    if match["minutes"]:
        return f"{digits(match['minutes'])}:{digits(match['seconds']):0>2}"
    spans = {"half_hour": "30 minutes", "quarter": "15 minutes", "hour": "1 hour", "minute": "1 minute"}
    return spans.get(match.lastgroup or "", ".")
