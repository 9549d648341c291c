"""Secrets known by a label beside them ("my password is"), or by the question that they answer."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice

from memory.language.terms import STOP_WORDS
from memory.screening.secrets.digits import DIGITS, SECRETS, DigitRun, is_harmless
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

_OWNED = re.compile(
    r"\b(?:my|our|your|his|her|their|the|new|old|wi-?fi|mi|mon|mein|minha)\s(?:\S{1,20}\s){0,2}\Z|\A\s*\Z",
    re.I,
)
_MINE = re.compile(r"\b(?:my|our)\s(?:\S{1,20}\s){0,2}\Z", re.IGNORECASE)
_SETTING = re.compile(r"\b(?:chang|set|reset|updat|switch)\w{0,4}\s(?:\S{1,20}\s){0,3}\Z", re.IGNORECASE)
_LAST_WORD = re.compile(r"[\"“'‘`]?([^\s\"“'‘`\ue000]{3,80})\Z")
_INTRODUCING = re.compile(
    r"\b(?:have|got|use|using|used|set|chose|picked|saved|noted|put)\s[\"“'‘`]?\Z", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"\s{0,3}(?:[.!?,\n]|\Z)")
_NEARBY = 60
_LONGEST_ANSWER = 400


class SecretKind(StrEnum):
    PASSWORD = "password"
    CODE = "code"
    ID = "id"
    CARD = "card"
    KEY = "key"


_FEWEST_DIGITS = {
    SecretKind.PASSWORD: 4,
    SecretKind.CODE: 3,
    SecretKind.ID: 4,
    SecretKind.CARD: 8,
    SecretKind.KEY: 8,
}


class ScannedText:
    """A text, its markers hidden, with its numbers by where they start."""

    def __init__(self, text: str, numbers: list[DigitRun]) -> None:
        self.text = text
        self.numbers = {number.span.start: number for number in numbers}

    def value_at(self, position: int, kind: SecretKind, *, plain_words: bool) -> Span | None:
        if kind is SecretKind.PASSWORD:
            return self._password_at(position, plain_words=plain_words)
        quoted = _QUOTED.match(self.text, position)
        position += 1 if quoted or self.text.startswith("#", position) else 0
        if kind is SecretKind.KEY:
            return self._key_at(position)
        found = [
            span for span in (self._number_at(position, kind), self._identifier_at(position, kind)) if span
        ]
        return max(found, key=lambda span: span.end, default=None)

    def _number_at(self, position: int, kind: SecretKind) -> Span | None:
        number = self.numbers.get(position)
        if number is None or len(number.digits) < _FEWEST_DIGITS[kind]:
            return None
        if SECRETS.patterns["harmless_after"].match(self.text, number.span.end):
            # "4111 1111 1111 1111 12/27": what follows belongs to the last group alone.
            number = DigitRun(number.groups[:-1])
            if len(number.digits) < max(4, _FEWEST_DIGITS[kind]):
                return None
        return None if SECRETS.patterns["date"].fullmatch(number.span.of(self.text)) else number.span

    def _identifier_at(self, position: int, kind: SecretKind) -> Span | None:
        match = _IDENTIFIER.match(self.text, position)
        if match is None or kind is SecretKind.CARD or not any(map(str.isalpha, match[0])):
            return None
        span = Span(*match.span())
        enough = len(match[0]) >= 5 and (kind is SecretKind.CODE or sum(map(str.isdigit, match[0])) >= 4)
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
                return self._number_at(position, SecretKind.PASSWORD)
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
            or (not named and describes(said[:count], whole=count == len(said)))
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


def describes(said: list[str], *, whole: bool) -> bool:
    """Whether the words say something about the password ("expired", "too weak") instead of giving it."""
    first = said[0].rstrip("!").partition("-")[0]
    inflected = [word.endswith(("ed", "ing", "ly", "able")) and len(word) > 5 for word in said]
    if first in SECRETS.words["not_passwords"] or inflected[0] or first == "used":
        others = SECRETS.words["not_passwords"]
        passphrase = whole and len(said) >= 4 and not any(inflected) and others.isdisjoint(said[1:])
        return not passphrase
    return False


def issued_keys(text: str) -> Iterator[Span]:
    for name in ("issued_key", "private_key"):
        yield from (Span(*match.span()) for match in SECRETS.patterns[name].finditer(text))
    for name in ("carried_key", "url_password"):
        for match in SECRETS.patterns[name].finditer(text):
            if not SECRETS.patterns["placeholder"].fullmatch(match["value"]):
                yield Span(*match.span("value"))


def labelled(text: ScannedText) -> Iterator[Span]:
    label_starts: dict[int, SecretKind] = {}
    for label in SECRETS.patterns["label"].finditer(text.text):
        kind = SecretKind(label.lastgroup or "")
        label_starts[label.start()] = kind
        if span := _after(text, label, kind):
            yield span
        if kind is SecretKind.PASSWORD:
            yield from _later_in_sentence(text.text, label)
    if label_starts:
        yield from _before_labels(text, label_starts)


def _after(text: ScannedText, label: re.Match[str], kind: SecretKind) -> Span | None:
    before = text.text[max(0, label.start() - _NEARBY) : label.start()]
    name = label[0].lower()
    link = SECRETS.patterns["link"].match(text.text, label.end())
    span = None
    if link:
        plain_words = _takes_plain_words(text.text, before, link)
        span = text.value_at(link.end(), kind, plain_words=plain_words)
    if span is None and (gap := SECRETS.patterns["no_link"].match(text.text, label.end())):
        span = text.value_at(gap.end(), kind, plain_words=False)
        if (
            span
            and (name in ("social", "secret", "key", "token") or kind is SecretKind.ID)
            and _length(span) < 6
        ):
            return None
    if span and name in ("code", "pin") and _length(span) < 4:
        return None
    return span


def _length(span: Span) -> int:
    return span.end - span.start


def _later_in_sentence(text: str, label: re.Match[str]) -> Iterator[Span]:
    """ "My password, if you need it, is Zebra!42": what looks like one, whatever the words between."""
    if not _MINE.search(text[max(0, label.start() - _NEARBY) : label.start()]):
        return
    for word in islice(TOKEN.finditer(text, label.end(), label.end() + 300), 12):
        span = token_at(text, word.start())
        if span and len(span.of(text)) >= 6 and looks_secret(span.of(text)) and not is_harmless(text, span):
            yield span
        if word[0].endswith((".", "?")):
            return


def _takes_plain_words(text: str, before: str, link: re.Match[str]) -> bool:
    """ "My password is sunshine" gives one; "a password is needed" and "password = value" do not."""
    joint = link[0].strip().lower()
    if joint.startswith(("to", "as")) and not re.search(r"\b(?:is|was)\b|:", joint):
        return _SETTING.search(before) is not None and joint.split()[0] in ("to", "as")
    if "=" in joint:
        return link[0] == "=" and text[link.start() - 1].isupper()
    if joint.endswith(":"):
        value = token_at(text, link.end())
        alone = value is not None and _CLAUSE_END.match(text, value.end) is not None
        return (
            alone or re.search(r"\b(?:is|my|phrase)\b", f"{before[-20:]} {joint}", re.IGNORECASE) is not None
        )
    return _OWNED.search(before) is not None


def _before_labels(text: ScannedText, label_starts: dict[int, SecretKind]) -> Iterator[Span]:
    """ "482913 is the code", "I have hunter2x as your password"."""
    number_ends = {number.span.end: number for number in text.numbers.values()}
    for link in SECRETS.patterns["label_follows"].finditer(text.text):
        reach = [start for start in range(link.end(), link.end() + 24) if start in label_starts]
        if not reach or not re.fullmatch(r"(?:[\w-]+ ){0,2}", text.text[link.end() : reach[0]]):
            continue
        offset = max(0, link.start() - 100)
        word = _LAST_WORD.search(text.text[offset : link.start()])
        number = number_ends.get(link.start())
        if number is None and word is None:
            continue
        start = number.span.start if number else offset + (word.start(1) if word else 0)
        introduced = " as " in link[0] and _INTRODUCING.search(text.text[max(0, start - 20) : start])
        span = text.value_at(start, label_starts[reach[0]], plain_words=bool(introduced))
        if span and not is_harmless(text.text, span):
            yield Span(span.start, min(span.end, link.start()))


def answers(question: str, text: ScannedText) -> Iterator[Span]:
    """The secret in the person's answer, if the PAL's last words asked for one."""
    question = question[-_LONGEST_ANSWER:]
    if len(text.text) > _LONGEST_ANSWER or not SECRETS.patterns["asking"].search(question):
        return
    labels = list(SECRETS.patterns["label"].finditer(question))
    last_sentence = re.split(r"[.!?]\s", question.strip())[-1]
    if not labels or _asks_for_something_else(last_sentence):
        return
    direct = SECRETS.patterns["asking_for_it"].search(last_sentence) is not None
    direct = direct and SECRETS.patterns["label"].search(last_sentence) is not None
    opening = SECRETS.patterns["answer_opening"].match(text.text)
    start = opening.end() if opening else 0
    for kind in {SecretKind(label.lastgroup or "") for label in labels}:
        span = text.value_at(start, kind, plain_words=direct)
        if span and (start in text.numbers or _ends_answer(text.text, span)):
            yield span
        if direct or kind is not SecretKind.CODE or any(label[0].lower() != "code" for label in labels):
            yield from _values_within(text, kind)


def _asks_for_something_else(sentence: str) -> bool:
    if re.search(r"\blast (?:four|4)\b", sentence, re.IGNORECASE):
        return re.search(r"\b(?:social|ssn)\b", sentence, re.IGNORECASE) is None
    asked = re.sub(r"\b(?:to|on) your (?:phone|e-?mail)\b", "", sentence, flags=re.IGNORECASE)
    return bool(SECRETS.patterns["other_detail"].search(asked)) and not SECRETS.patterns["label"].search(
        sentence
    )


def _ends_answer(text: str, span: Span) -> bool:
    return (
        _CLAUSE_END.match(text, span.end) is not None
        or not span.of(text).replace(" ", "").isalpha()
        or len(text[span.end :].split()) <= 3
    )


def _values_within(text: ScannedText, kind: SecretKind) -> Iterator[Span]:
    """Values further into an answer: "let me find my phone, here we go, 482913"."""
    if re.search(r"[{};=]|\w\(", text.text):
        return
    starts = {*text.numbers, *(match.start() for match in re.finditer(r"(?<!\S)\S", text.text))}
    for start in starts:
        span = text.value_at(start, kind, plain_words=False)
        inside = any(number.span.start < start < number.span.end for number in text.numbers.values())
        if span and not inside and not is_harmless(text.text, span):
            yield span
