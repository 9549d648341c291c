"""Secrets known by the words beside them, or by the question that they answer."""

import re
from collections.abc import Iterator
from itertools import islice

from memory.screening.secrets.numbers import is_harmless
from memory.screening.secrets.values import TOKEN, Kind, Text, looks_secret, token_at
from memory.screening.wording import SECRETS
from memory.text.spans import Span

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


def issued_keys(text: str) -> Iterator[Span]:
    for name in ("issued_key", "private_key"):
        yield from (Span(*match.span()) for match in SECRETS.patterns[name].finditer(text))
    for name in ("carried_key", "url_password"):
        for match in SECRETS.patterns[name].finditer(text):
            if not SECRETS.patterns["placeholder"].fullmatch(match["value"]):
                yield Span(*match.span("value"))


def labelled(text: Text) -> Iterator[Span]:
    label_starts: dict[int, Kind] = {}
    for label in SECRETS.patterns["label"].finditer(text.text):
        kind = Kind(label.lastgroup or "")
        label_starts[label.start()] = kind
        if span := _after(text, label, kind):
            yield span
        if kind is Kind.PASSWORD:
            yield from _later_in_sentence(text.text, label)
    if label_starts:
        yield from _before_labels(text, label_starts)


def _after(text: Text, label: re.Match[str], kind: Kind) -> Span | None:
    before = text.text[max(0, label.start() - _NEARBY) : label.start()]
    name = label[0].lower()
    link = SECRETS.patterns["link"].match(text.text, label.end())
    span = None
    if link:
        plain_words = _takes_plain_words(text.text, before, link)
        span = text.value_at(link.end(), kind, plain_words=plain_words)
    if span is None and (gap := SECRETS.patterns["no_link"].match(text.text, label.end())):
        span = text.value_at(gap.end(), kind, plain_words=False)
        if span and (name in ("social", "secret", "key", "token") or kind is Kind.ID) and _length(span) < 6:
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


def _before_labels(text: Text, label_starts: dict[int, Kind]) -> Iterator[Span]:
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


def answers(question: str, text: Text) -> Iterator[Span]:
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
    for kind in {Kind(label.lastgroup or "") for label in labels}:
        span = text.value_at(start, kind, plain_words=direct)
        if span and (start in text.numbers or _ends_answer(text.text, span)):
            yield span
        if direct or kind is not Kind.CODE or any(label[0].lower() != "code" for label in labels):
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


def _values_within(text: Text, kind: Kind) -> Iterator[Span]:
    """Values further into an answer: "let me find my phone, here we go, 482913"."""
    if re.search(r"[{};=]|\w\(", text.text):
        return
    starts = {*text.numbers, *(match.start() for match in re.finditer(r"(?<!\S)\S", text.text))}
    for start in starts:
        span = text.value_at(start, kind, plain_words=False)
        inside = any(number.span.start < start < number.span.end for number in text.numbers.values())
        if span and not inside and not is_harmless(text.text, span):
            yield span
