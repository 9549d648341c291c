"""A secret said again: in any spacing where it is known, and by its look where only its marker is left."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from memory.language.terms import STOP_WORDS
from memory.screening.secrets.digits import DIGITS, SECRETS, find_numbers, is_harmless
from memory.screening.secrets.labels import MASKED, TOKEN, ScannedText, SecretKind, looks_secret, token_at
from memory.text.spans import Span

_PIECE = re.compile(r"[^\W\d_]+|\d+|\ue000+")
_SPOKEN_MARKS = frozenset({"capital", "uppercase", "lowercase", "dash", "hyphen", "underscore", "dot"})
_SPELLED = re.compile(r"(?<![\w'’])(?:[^\W_](?:, |[ .-])){3,80}[^\W_](?![\w'’])")
_QUOTED = re.compile(r"(?<!\w)(?:\*\*|[\"“'‘`])(\w[^\s\"”'’`*]{3,60}?)[.,]?(?:\*\*|[\"”'’`])(?!\w)")
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S)){1,400}[.!?]?")
_ECHO_REACH = 600


class Spelling:
    """A text as bare letters and digits, so that "Hunter2x" and "h u n t e r two x" read alike."""

    def __init__(self, text: str) -> None:
        spoken = {group.span.start: group for number in find_numbers(text) for group in number.groups}
        self._spans: list[Span] = []
        self._offsets = [0]
        pieces: list[str] = []
        for match in _PIECE.finditer(text):
            word = match[0].lower()
            if (self._spans and match.start() < self._spans[-1].end) or word in _SPOKEN_MARKS:
                continue
            span, piece = spoken.get(match.start(), (Span(*match.span()), word))
            # A spelled "o" may be a letter or a zero, so the two are one character here.
            pieces.append(piece.replace("o", "0"))
            self._spans.append(span)
            self._offsets.append(self._offsets[-1] + len(piece))
        self.letters = "".join(pieces)

    def find(self, secret: str) -> Iterator[Span]:
        position = self.letters.find(secret)
        while position >= 0:
            first, end = (bisect_left(self._offsets, offset) for offset in (position, position + len(secret)))
            whole = self._offsets[first] == position and self._offsets[end] == position + len(secret)
            if whole:
                yield Span(self._spans[first].start, self._spans[end - 1].end)
            position = self.letters.find(secret, position + (len(secret) if whole else 1))


def is_unmistakable(secret: str) -> bool:
    """Whether it would not come up by chance later in a conversation, as "2024" or "sunshine" might."""
    written = sum(character in "123456789" for character in secret)
    return len(secret) >= 12 or (len(secret) >= 6 and written > 0)


def known_echoes(text: str, secrets: Iterable[str]) -> Iterator[Span]:
    spelling = Spelling(text)
    for secret in secrets:
        for span in spelling.find(secret):
            if is_unmistakable(secret) or not is_harmless(text, span):
                yield span


def likely_echoes(text: ScannedText, said: str) -> Iterator[Span]:
    """What looks like a secret repeated, in the PAL's reply to `said`, a turn in which one is masked."""
    kept = Spelling(said[-_ECHO_REACH:])
    for sentence in _SENTENCE.finditer(text.text, 0, _ECHO_REACH):
        repeats = SECRETS.patterns["repeating"].search(sentence[0]) is not None
        for span in _candidates(text, Span(*sentence.span())):
            rest = text.text[sentence.start() : span.start] + text.text[span.end : sentence.end()]
            letters = Spelling(span.of(text.text)).letters
            new = letters and not any(kept.find(letters))
            if new and (repeats or len(rest.split()) <= 3) and not is_harmless(text.text, span):
                yield span


def _candidates(text: ScannedText, sentence: Span) -> Iterator[Span]:
    for number in text.numbers.values():
        within = sentence.start <= number.span.start < sentence.end
        if within and len(number.digits) >= 3 and not _is_year_or_amount(text.text, number.span):
            yield number.span
    for match in TOKEN.finditer(text.text, *sentence):
        start = match.end() - len(match[0].lstrip("\"“'‘`(*"))
        token = token_at(text.text, start)
        if token and looks_secret(word := token.of(text.text).rstrip("*")) and len(word) >= 5:
            yield Span(start, start + len(word))
    yield from (Span(*match.span()) for match in _SPELLED.finditer(text.text, *sentence))
    plain = [
        match.span(1)
        for match in _QUOTED.finditer(text.text, *sentence)
        if not _names_a_control(text.text, match)
    ]
    plain += [match.span("value") for match in SECRETS.patterns["heard"].finditer(text.text, *sentence)]
    for span in map(Span._make, plain):
        said = set(span.of(text.text).lower().split())
        if said.isdisjoint(STOP_WORDS) and said.isdisjoint(SECRETS.words["not_passwords"]):
            yield span


def _names_a_control(text: str, quoted: re.Match[str]) -> bool:
    before = text[max(0, quoted.start() - 20) : quoted.start()]
    return (
        re.search(r"\b(?:click|tap|press|select|choose|open|under|go to)(?: on| the)? \Z", before, re.I)
        is not None
    )


def _is_year_or_amount(text: str, span: Span) -> bool:
    said = span.of(text).lower()
    dated = re.search(r"\b(?:in|from|until|by|of) \Z", text[max(0, span.start - 8) : span.start])
    year = dated and re.fullmatch(r"(?:19|20)\d\d", said)
    return bool(
        year or re.fullmatch(r"\d{1,3}(?:,\d{3})+|\d+\.\d\d?|\d\d?-\d\d?|\w+ (?:hundred|thousand)", said)
    )


def continued_secret(text: ScannedText, between: str) -> Iterator[Span]:
    """More of a secret, or a second try at it, in the person's next turn: "no, it's 4822"."""
    if between and MASKED not in between and not SECRETS.patterns["go_on"].fullmatch(between[:100]):
        return
    if MASKED in between and not re.search(
        r"\ue000[^.!?]{0,30}[.!?]?[^.!?]{0,24}[.!?]?\s?\Z", between[-200:]
    ):
        return
    opening = SECRETS.patterns["answer_opening"].match(text.text)
    start = opening.end() if opening else 0
    span = text.value_at(start, SecretKind.CODE, plain_words=False) or text.value_at(
        start, SecretKind.PASSWORD, plain_words=False
    )
    if span and len(text.text[span.end : span.end + 100].split()) <= 3 and span.of(text.text) not in DIGITS:
        yield span
