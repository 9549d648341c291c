"""Numbers as they are typed or spoken, and those that are secret by their form alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from string import ascii_uppercase
from typing import NamedTuple

from stdnum import iban, luhn, numdb
from stdnum.us import ssn

from memory.language.numbers import CARDINALS
from memory.language.wordlists import ENGLISH, WordLists
from memory.text.spans import Span

SECRETS = WordLists("memory.screening.secrets", "patterns.toml", base=ENGLISH)

_READ_OUT = {"oh": "0", "o": "0", "nought": "0", "hundred": "00", "thousand": "000"}
DIGITS = {word: str(value) for word, value in CARDINALS.items()} | _READ_OUT
_TENS_WORDS = frozenset(word for word, value in CARDINALS.items() if value >= 20)
_REPEATS = {"double": 2, "triple": 3, "treble": 3}

_PIECE = re.compile(
    rf"(?<![^\W_])(?:\d++|{'|'.join([*DIGITS, *_REPEATS])})(?![^\W_])", re.IGNORECASE | re.ASCII
)
_GAP = re.compile(r"[\s,.…–-]{1,4}(?:(?:um|uh|er|dash|then|and then)[\s,.…]{1,4})?", re.IGNORECASE)
_CARD_SHAPE = re.compile(
    r"4\d{12}|4\d{15}|4\d{18}|(?:5\d|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{15,17}"
)
_CARD_GROUPS = ((4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3))
_IBAN = re.compile(r"\b(?=([a-z]{2} ?\d\d(?:[ -]?[a-z\d]){11,30}))", re.IGNORECASE | re.ASCII)
_SSN = re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")
_NATIONAL_INSURANCE = re.compile(r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b")
_NEARBY = 50


class DigitGroup(NamedTuple):
    span: Span
    digits: str


@dataclass(frozen=True)
class DigitRun:
    """Digits said in a row: "4111 1111", "four eight double two"."""

    groups: tuple[DigitGroup, ...]

    @property
    def span(self) -> Span:
        return Span(self.groups[0].span.start, self.groups[-1].span.end)

    @property
    def digits(self) -> str:
        return "".join(group.digits for group in self.groups)


def find_numbers(text: str) -> list[DigitRun]:
    runs: list[list[re.Match[str]]] = []
    for piece in _PIECE.finditer(text):
        if runs and _continues(text, runs[-1][-1], piece):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return [DigitRun(groups) for run in runs if (groups := _groups(run))]


def _continues(text: str, last: re.Match[str], piece: re.Match[str]) -> bool:
    gap = _GAP.fullmatch(text, last.end(), piece.start())
    if gap is None:
        return False
    # "4821, one moment": after a pause, a word does not carry on a number written in figures.
    return gap[0] in (" ", "-") if last[0].isdigit() != piece[0].isdigit() else True


def _groups(run: list[re.Match[str]]) -> tuple[DigitGroup, ...]:
    groups: list[DigitGroup] = []
    previous = ""
    for piece in run:
        word = piece[0].lower()
        digits = DIGITS.get(word, "" if word in _REPEATS else word)
        if previous in _REPEATS:
            groups[-1] = DigitGroup(Span(groups[-1].span.start, piece.end()), digits * _REPEATS[previous])
        elif previous in _TENS_WORDS and word in DIGITS and len(digits) == 1 and digits != "0":
            groups[-1] = DigitGroup(Span(groups[-1].span.start, piece.end()), groups[-1].digits[0] + digits)
        else:
            groups.append(DigitGroup(Span(*piece.span()), digits))
        previous = word
    return tuple(group for group in groups if group.digits)


def is_harmless(text: str, span: Span) -> bool:
    """Whether the words around it make it a price, a date, a count, an order or phone number."""
    return bool(
        SECRETS.patterns["harmless_before"].search(text[max(0, span.start - _NEARBY) : span.start])
        or SECRETS.patterns["harmless_after"].match(text, span.end)
        or SECRETS.patterns["date"].fullmatch(text, span.start, span.end)
    )


def secrets_by_format(text: str, numbers: list[DigitRun]) -> Iterator[Span]:
    for number in numbers:
        yield from (span for span in _cards(text, number) if not is_harmless(text, span))
    yield from _ibans(text)
    for match in _SSN.finditer(text):
        if ssn.is_valid(match[0]) or match[0].startswith("0"):
            span = Span(*match.span())
            if not is_harmless(text, span):
                yield span
    for match in _NATIONAL_INSURANCE.finditer(text):
        if not is_harmless(text, Span(*match.span())):
            yield Span(*match.span())


def _is_card(digits: str) -> bool:
    return _CARD_SHAPE.fullmatch(digits) is not None and luhn.is_valid(digits)


def _cards(text: str, number: DigitRun) -> Iterator[Span]:
    """One in ten numbers passes the Luhn check, so a card must also be grouped as cards are."""
    groups, digits = number.groups, number.digits
    if len(digits) < 13:
        return
    sizes = [len(group.digits) for group in groups]
    said = number.span.of(text)
    spoken = any(character.isalpha() for character in said)
    listed = not spoken and set(sizes) not in ({1}, {4}) and ("," in said or "." in said)
    if _is_card(digits) and not listed:
        yield number.span
        return
    if spoken or set(sizes) == {1}:
        # The expiry date and the security code often follow in the same breath.
        if len(digits) <= 26 and any(_is_card(digits[skip:][:size]) for skip in (0, 1) for size in (15, 16)):
            yield number.span
        return
    a_long_list = listed and len(groups) > 8
    for first in range(len(groups)):
        shapes = [shape for shape in _CARD_GROUPS if tuple(sizes[first : first + len(shape)]) == shape]
        for length in (1,) if a_long_list else (1, *map(len, shapes)):
            part = DigitRun(groups[first : first + length])
            if _is_card(part.digits) and text[max(0, part.span.start - 1)] != ".":
                yield part.span


@cache
def _iban_lengths() -> dict[str, int]:
    registry = numdb.get("iban")
    countries = map("".join, product(ascii_uppercase, repeat=2))
    layouts = {country: registry.info(country)[0][1].get("bban") for country in countries}
    return {country: 4 + sum(map(int, re.findall(r"\d+", bban))) for country, bban in layouts.items() if bban}


def _ibans(text: str) -> Iterator[Span]:
    for match in _IBAN.finditer(text):
        # The pattern may run on into the next words; the country says where the number ends.
        length = _iban_lengths().get(match[1][:2].upper(), 0)
        ends = [index + 1 for index, character in enumerate(match[1]) if character.isalnum()]
        if 0 < length <= len(ends):
            candidate = match[1][: ends[length - 1]]
            if iban.is_valid(candidate, check_country=False):
                yield Span(match.start(), match.start() + len(candidate))
