"""Logins given as a pair ("bob / hunter2"), and answers to security questions."""

import re
from collections.abc import Iterator

from memory.language.terms import STOP_WORDS
from memory.screening.secrets.digits import SECRETS
from memory.screening.secrets.labels import MASKED, describes, looks_secret, token_at
from memory.text.spans import Span

_PATTERNS = SECRETS.patterns
_ANSWER_WORD = re.compile(r"(?:(?:St|Mrs?|Ms|Dr)\.|[^\W_]+(?:['’/.-][^\W_]+)*)( ?)")
_CAPITALISED = re.compile(r"(?<![\w'’])[^\W\d_a-z][\w'’-]{2,40}")
_LONGEST_ANSWER = 6
_LONGEST_REPLY = 400


def logins(text: str) -> Iterator[Span]:
    for label in _PATTERNS["login_label"].finditer(text):
        link = _PATTERNS["link"].match(text, label.end()) or _PATTERNS["login_link"].match(text, label.end())
        if link and (span := _login_at(text, link.end(), both=_names_both(label[0]))):
            yield span
    for match in _PATTERNS["unlabelled_login"].finditer(text):
        if (span := token_at(text, match.end())) and looks_secret(span.of(text)):
            yield span


def _names_both(label: str) -> bool:
    return re.search(r"pass|pw|cred", label, re.IGNORECASE) is not None


def _login_at(text: str, position: int, *, both: bool) -> Span | None:
    """The user name with its password, or else one word that looks like a password."""
    pair = _PATTERNS["login_pair"].match(text, position)
    if pair and (password := token_at(text, pair.end())):
        value = password.of(text)
        odd = looks_secret(value) or (value.isdigit() and len(value) >= 4)
        plain = (both or bool(pair["mark"])) and value.isalpha() and len(value) >= 4 and _is_value(value)
        counts = _PATTERNS["harmless_after"].match(text, password.end)
        if _is_value(pair["user"]) and (odd or plain) and not counts:
            return Span(position, password.end)
    alone = token_at(text, position)
    return alone if alone and looks_secret(alone.of(text)) else None


def _is_value(word: str) -> bool:
    word = word.lower().replace("’", "'")
    return word not in STOP_WORDS and not describes([word], whole=False)


def security_answers(text: str) -> Iterator[Span]:
    """A first pet's name is an ordinary thing to tell, unless the talk is of security questions."""
    labels = list(_PATTERNS["answer_label"].finditer(text))
    if _PATTERNS["security_check"].search(text):
        labels += _PATTERNS["security_subject"].finditer(text)
    for label in labels:
        link = _PATTERNS["answer_link"].match(text, label.end())
        if link and (span := _answer_at(text, link.end())):
            yield span
    for match in _PATTERNS["answer_first"].finditer(text):
        if _is_value(match["value"]):
            yield Span(*match.span("value"))


def names_answer(text: str) -> bool:
    return any(_PATTERNS[name].search(text) for name in ("answer_label", "security_check"))


def _answer_at(text: str, position: int) -> Span | None:
    position = end = (
        opening.end() if (opening := _PATTERNS["answer_lead"].match(text, position)) else position
    )
    for count in range(_LONGEST_ANSWER):
        match = _ANSWER_WORD.match(text, end + (count > 0))
        if match is None:
            break
        word = match[0].rstrip()
        if not count:
            named = (
                word.istitle() and word.lower() not in STOP_WORDS and text[position - 3 : position] == "is "
            )
            if not (named or _is_value(word) or _is_name_in_ing(word)):
                break
        elif word.lower() in STOP_WORDS - {"of"} or word.lower() in SECRETS.words["password_ends"]:
            break
        end = match.start(1)
        if not match[1]:
            break
    return Span(position, end) if end > position else None


def _is_name_in_ing(word: str) -> bool:
    """Fleming and Kelly end as "missing" and "really" do."""
    return word.istitle() and word.lower() not in STOP_WORDS | SECRETS.words["not_passwords"]


def asks_security_question(question: str, earlier: str) -> bool:
    """Whether the PAL's last sentence asks for a security answer. `earlier` is the talk before it."""
    last = re.split(r"[.!?]\s", question.strip()[-_LONGEST_REPLY:])[-1]
    if not _PATTERNS["asking"].search(last):
        return False
    checking = _PATTERNS["security_check"].search(f"{earlier} {question}")
    return bool(
        _PATTERNS["answer_label"].search(last) or (checking and _PATTERNS["security_subject"].search(last))
    )


def answers(question: str, earlier: str, text: str) -> Iterator[Span]:
    """The login or the security answer in the person's reply, if the PAL asked for one."""
    if len(text) > _LONGEST_REPLY:
        return
    opening = _PATTERNS["answer_opening"].match(text)
    start = opening.end() if opening else 0
    if asks_security_question(question, earlier):
        restated = _PATTERNS["answer_restated"].match(text, start)
        if span := _answer_at(text, restated.end() if restated else start):
            yield span
    question = question[-_LONGEST_REPLY:]
    if (label := _PATTERNS["login_label"].search(question)) and _PATTERNS["asking_for_it"].search(question):
        span = _login_at(text, start, both=_names_both(label[0]))
        if span and _PATTERNS["login_pair"].match(text, start):
            yield span


def repeated_answers(reply: str, said: str) -> Iterator[Span]:
    """The names in the PAL's reply to `said`, a security answer of which only the marker is left."""
    for match in _CAPITALISED.finditer(reply, 0, _LONGEST_REPLY):
        before, after = reply[: match.start()].rstrip(), reply[match.end() : match.end() + 12]
        opens = not before or before[-1] in ".!?"
        stands_out = not opens or _PATTERNS["after_an_echo"].match(after)
        if stands_out and _is_value(match[0]) and match[0] not in said and MASKED not in reply:
            yield Span(*match.span())
