"""Reading the value that follows a label such as "my password is", or that answers a question."""

import re
from enum import StrEnum

from memory.language.terms import STOP_WORDS
from memory.screening.secrets.numbers import DIGITS, Number, is_harmless
from memory.screening.wording import SECRETS
from memory.text.spans import Span

MASKED = "\ue000"
"""Stands for each character of a marker while a text is read, so that "[secret]" is no label or value."""

_QUOTED = re.compile(
    r"\"([^\"\n]{1,200})\"|“([^”\n]{1,200})”|`([^`\n]{1,200})`|['‘]([^'’\n]{1,200})['’](?!\w)"
)
TOKEN = re.compile(r"[^\s\ue000]+")
_IDENTIFIER = re.compile(
    r"(?:[a-z]{1,5}-?|(?-i:[A-Z]{1,2} )|[a-z]{2} (?=\d\d \d\d))?\d[a-z\d]{0,30}"
    r"(?:[ ./-](?:[a-z]{0,4}\d[a-z\d]{0,30}|(?-i:[A-Z]{4})(?= \d))){0,12}(?: (?-i:[A-D])\b| [b-d]\b)?"
    r"|(?-i:[A-Z\d]{3,8}(?:-[A-Z\d]{3,8}){1,7})",
    re.IGNORECASE,
)
_KEY = re.compile(r"[\w+/=.~-]{8,}")
_MOST_WORDS = 40


class Kind(StrEnum):
    PASSWORD = "password"
    CODE = "code"
    ID = "id"
    CARD = "card"
    KEY = "key"


_FEWEST_DIGITS = {Kind.PASSWORD: 4, Kind.CODE: 3, Kind.ID: 4, Kind.CARD: 8, Kind.KEY: 8}


class Text:
    """A text, its markers hidden, with its numbers by where they start."""

    def __init__(self, text: str, numbers: list[Number]) -> None:
        self.text = text
        self.numbers = {number.span.start: number for number in numbers}

    def value_at(self, position: int, kind: Kind, *, plain_words: bool) -> Span | None:
        if kind is Kind.PASSWORD:
            return self._password_at(position, plain_words=plain_words)
        quoted = _QUOTED.match(self.text, position)
        position += 1 if quoted or self.text.startswith("#", position) else 0
        if kind is Kind.KEY:
            return self._key_at(position)
        found = [
            span for span in (self._number_at(position, kind), self._identifier_at(position, kind)) if span
        ]
        return max(found, key=lambda span: span.end, default=None)

    def _number_at(self, position: int, kind: Kind) -> Span | None:
        number = self.numbers.get(position)
        if number is None or len(number.digits) < _FEWEST_DIGITS[kind]:
            return None
        if SECRETS.patterns["harmless_after"].match(self.text, number.span.end):
            # "4111 1111 1111 1111 12/27": what follows belongs to the last group alone.
            number = Number(number.groups[:-1])
            if len(number.digits) < max(4, _FEWEST_DIGITS[kind]):
                return None
        return None if SECRETS.patterns["date"].fullmatch(number.span.of(self.text)) else number.span

    def _identifier_at(self, position: int, kind: Kind) -> Span | None:
        match = _IDENTIFIER.match(self.text, position)
        if match is None or kind is Kind.CARD or not any(map(str.isalpha, match[0])):
            return None
        span = Span(*match.span())
        enough = len(match[0]) >= 5 and (kind is Kind.CODE or sum(map(str.isdigit, match[0])) >= 4)
        technical = SECRETS.patterns["technical"].fullmatch(match[0])
        return span if enough and not technical and not is_harmless(self.text, span) else None

    def _key_at(self, position: int) -> Span | None:
        match = _KEY.match(self.text, position)
        if match is None or self.text.startswith(("(", "["), match.end()):
            return None
        key = match[0].rstrip(".")
        mixed = len(key) >= 20 and sum(map(str.isupper, key)) >= len(key) / 4 and not key.isupper()
        if (any(map(str.isdigit, key)) or mixed) and not _is_harmless_word(key):
            return Span(position, position + len(key))
        return None

    def _password_at(self, position: int, *, plain_words: bool) -> Span | None:
        if quoted := _QUOTED.match(self.text, position):
            span = Span(*quoted.span(quoted.lastindex or 0))
            value = span.of(self.text)
            empty = MASKED in value or not any(map(str.isalnum, value)) or value != value.strip()
            return None if empty or SECRETS.patterns["placeholder"].fullmatch(value) else span
        first = token_at(self.text, position)
        if first is None:
            return None
        if position in self.numbers and not looks_secret(first.of(self.text)):
            if SECRETS.patterns["harmless_after"].match(self.text, self.numbers[position].span.end):
                return None
            if not plain_words:
                return self._number_at(position, Kind.PASSWORD)
        if looks_secret(first.of(self.text)):
            return first
        return self._words_at(position) if plain_words else None

    def _words_at(self, position: int) -> Span | None:
        """A password of plain words, spelled or not: "blue tiger forty two", "capital h u n t e r"."""
        tokens = _tokens_from(self.text, position)
        said = [token.of(self.text).lower().replace("’", "'") for token in tokens]
        # A capital in mid-sentence marks a value: "my password is Lightning".
        named = self.text[position : position + 2].istitle() and self.text[position - 3 : position] == "is "
        count = 0
        while count < len(said) and _belongs(said, count):
            count += 1
        if (
            not count
            or sum(map(len, said[:count])) < 4
            or (not named and _describes(said[:count], whole=count == len(said)))
        ):
            return None
        return Span(position, tokens[count - 1].end)


def token_at(text: str, position: int) -> Span | None:
    """The run of characters here, without the punctuation of the sentence around it."""
    match = TOKEN.match(text, position)
    if match is None:
        return None
    token = match[0].rstrip(".,;:?)\"'”’`")
    return Span(position, position + len(token)) if token else None


def looks_secret(token: str) -> bool:
    """Letters mixed with digits or symbols, as in no ordinary word."""
    core = token.rstrip("!")
    if not 4 <= len(core) <= 200 or not any(map(str.isalpha, core)) or _is_harmless_word(core):
        return False
    return any(character.isdigit() or character in "!@#$%^&*+" for character in core.strip("*"))


def _is_harmless_word(token: str) -> bool:
    if token[0] in "$*%" and any(map(str.islower, token)) and any(map(str.isdigit, token)):
        return False
    return any(SECRETS.patterns[name].fullmatch(token) for name in ("placeholder", "technical"))


def _tokens_from(text: str, position: int) -> list[Span]:
    """The words from here to the end of the clause. Commas between spelled characters do not end it."""
    tokens: list[Span] = []
    while len(tokens) < _MOST_WORDS and (token := token_at(text, position)):
        tokens.append(token)
        spelled = token.end - token.start == 1 or token.of(text).lower() in DIGITS
        gap = ", " if spelled and text.startswith(", ", token.end) else " "
        if not text.startswith(gap, token.end):
            break
        position = token.end + len(gap)
    return tokens


def _is_spelling(word: str) -> bool:
    return len(word) == 1 or word in DIGITS or word in SECRETS.words["spelling"]


def _belongs(said: list[str], index: int) -> bool:
    word = said[index]
    if word in ("a", "i", "at"):
        following = said[index + 1 : index + 2]
        return _is_spelling(following[0]) if following else index > 0 and _is_spelling(said[index - 1])
    ends = word in STOP_WORDS or (index > 0 and word in SECRETS.words["password_ends"])
    return not ends and not _is_harmless_word(word)


def _describes(said: list[str], *, whole: bool) -> bool:
    """Whether the words say something about the password ("expired", "too weak") instead of giving it."""
    first = said[0].rstrip("!").partition("-")[0]
    inflected = [word.endswith(("ed", "ing", "ly", "able")) and len(word) > 5 for word in said]
    if first in SECRETS.words["not_passwords"] or inflected[0] or first == "used":
        others = SECRETS.words["not_passwords"]
        passphrase = whole and len(said) >= 4 and not any(inflected) and others.isdisjoint(said[1:])
        return not passphrase
    return False
