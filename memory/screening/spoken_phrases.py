"""Finding the wording of a privacy request in one turn: "off the record", "forget what I said about…"."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from memory.language.wordlists import ENGLISH, WordLists
from memory.text import markers
from memory.text.spans import Span

SPOKEN = WordLists("memory.screening", "spoken.toml", base=ENGLISH)

_NEARBY = 120
_TRIGGER = re.compile(
    r"\b(?:record|forg[eo]t|remember|delete|erase|remove|wipe|sav[ei]|stor[ei]|keep|kept|note|log|write|put"
    r"|pretend|between|hold|strike|scra|scrub|purge|clear|discard|disregard|ignore|unlearn|unsend|rid of"
    r"|throw|take|memor|leave|confidence)",
    re.I,
)
_QUOTED = re.compile(r'"[^"\n]{1,400}"|“[^“”\n]{1,400}”|`[^`\n]{1,400}`|(?<!\w)[\'‘][^\n]{1,120}?[\'’](?!\w)')
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")


class RequestKind(Enum):
    GO_OFF = auto()
    BACK_ON = auto()
    ASIDE = auto()
    TAKE_BACK = auto()
    TAKE_ALL_BACK = auto()
    FORGET = auto()


class RequestPhrase(NamedTuple):
    kind: RequestKind
    span: Span
    subject: str = ""


def says_something(text: str) -> bool:
    """Whether there is more here than markers, "okay", "sorry" and the like."""
    empty = SPOKEN.words["empty_words"]
    return any(word[0].lower().replace("’", "'") not in empty for word in _WORD.finditer(_unmarked(text)))


def _unmarked(text: str) -> str:
    for marker in (markers.NOT_KEPT, markers.FORGOTTEN, markers.CORRECTED):
        text = text.replace(marker, " ")
    return text


def find_phrases(text: str) -> list[RequestPhrase]:
    """The requests in one of the person's turns, in order."""
    if not _TRIGGER.search(text):
        return []
    text = _without_quoted_requests(text)
    found: list[RequestPhrase] = []
    candidates = [*_forgets(text), *_take_backs(text), *_records(text)]
    for phrase in sorted(candidates, key=lambda phrase: phrase.span.start):
        if not found or not found[-1].span.overlaps(phrase.span):
            found.append(phrase)
    return found


def _without_quoted_requests(text: str) -> str:
    return _QUOTED.sub(lambda quote: "_" * len(quote[0]) if _TRIGGER.search(quote[0]) else quote[0], text)


def _before(text: str, position: int) -> str:
    return text[max(0, position - _NEARBY) : position]


def _request_start(text: str, position: int, *, plainly: bool) -> int | None:
    """Where the request begins, with its "could you please". None if the words are not said to the PAL.

    Unpunctuated speech has no sentence starts, so wording that `plainly` is a request may follow any word
    but a subject or a negation. Other wording has to open a clause or be asked for politely.
    """
    before = _before(text, position)
    lead_in = SPOKEN.patterns["lead_in"].search(before)
    start = lead_in.start() if lead_in else len(before)
    earlier = before[:start]
    if SPOKEN.patterns["reported"].search(earlier) or SPOKEN.patterns["supposing"].search(earlier):
        return None
    opens = SPOKEN.patterns["clause_start"].search(earlier) is not None
    polite = SPOKEN.patterns["polite"].search(before, start) is not None
    if not polite and SPOKEN.patterns["telling"].search(earlier) and not plainly:
        return None
    blocker = SPOKEN.patterns["not_asking" if polite else "not_commanding"]
    if opens or ((plainly or polite) and not blocker.search(earlier)):
        return position - len(before) + start
    return None


def _request_end(text: str, position: int) -> int:
    tail = SPOKEN.patterns["tail"].match(text, position)
    return tail.end() if tail else position


def _forgets(text: str) -> Iterator[RequestPhrase]:
    """The requests to forget. A question such as "Would you forget about me?" must not erase everything."""
    for phrase in _forget_wordings(text):
        if phrase.subject or not SPOKEN.patterns["wondering"].fullmatch(phrase.span.of(text)):
            yield phrase


def _forget_wordings(text: str) -> Iterator[RequestPhrase]:
    for name, plainly in (("forget_said", True), ("forget_about", False), ("forget_that", False)):
        for match in SPOKEN.patterns[name].finditer(text):
            start = _request_start(text, match.start(), plainly=plainly)
            if start is None or (not plainly and _only_sounds_so(text, start, match.start())):
                continue
            if phrase := _with_subject(text, start, match.end()):
                yield phrase
    yield from _polite_forgets(text)
    for match in SPOKEN.patterns["forget_fronted"].finditer(text):
        span = Span(match.start(), _request_end(text, match.end()))
        if phrase := _forgetting(match["subject"], span, match[0]):
            yield phrase
    for match in SPOKEN.patterns["forget_everything"].finditer(text):
        if SPOKEN.patterns["role_play"].match(text, match.end()):
            continue
        if (start := _request_start(text, match.start(), plainly=False)) is not None:
            yield RequestPhrase(RequestKind.FORGET, Span(start, _request_end(text, match.end())))


def _only_sounds_so(text: str, start: int, verb: int) -> bool:
    """ "Let's forget my ex" changes the subject, and "I always rush out, forget my keys" tells a habit."""
    if SPOKEN.patterns["together"].search(text, start, verb):
        return True
    polite = SPOKEN.patterns["polite"].search(text, start, verb)
    return not polite and SPOKEN.patterns["habit"].search(_before(text, start)) is not None


def _polite_forgets(text: str) -> Iterator[RequestPhrase]:
    for match in SPOKEN.patterns["forget_politely"].finditer(text):
        start = _request_start(text, match.start(), plainly=False)
        if start is None or _only_sounds_so(text, start, match.start()):
            continue
        if not (phrase := _with_subject(text, start, match.end())):
            continue
        asked = SPOKEN.patterns["polite"].search(text, start, match.start())
        pleaded = SPOKEN.patterns["with_please"].search(text, match.end(), phrase.span.end)
        # "Will you forget the ferrets?" may only wonder.
        if pleaded or (asked and asked[0].lower() != "will you"):
            yield phrase


def _with_subject(text: str, start: int, position: int) -> RequestPhrase | None:
    rest = text[position : position + _NEARBY * 2]
    stop = SPOKEN.patterns["subject_end"].search(rest, 1)
    subject = rest[: stop.start()] if stop else rest
    span = Span(start, _request_end(text, position + len(subject)))
    subject = subject.strip(' \t"“”')
    if not markers.has_words(subject) or SPOKEN.patterns["editing"].search(subject):
        return None
    if SPOKEN.patterns["in_passing"].match(text, start) or _brushes_aside(text, span):
        return None
    return _forgetting(subject, span, text[start:position])


def _brushes_aside(text: str, request: Span) -> bool:
    """ "Forget my diet, it's my birthday" asks for nothing to be erased."""
    rest = text[request.end : request.end + _NEARBY]
    return bool(
        SPOKEN.patterns["bare_forget"].match(text, request.start)
        and not request.of(text).endswith(".")
        and says_something(rest)
        and not SPOKEN.patterns["wants_privacy"].search(rest)
    )


def _forgetting(subject: str, span: Span, wording: str) -> RequestPhrase | None:
    if SPOKEN.patterns["pointing"].fullmatch(subject):
        return RequestPhrase(RequestKind.TAKE_BACK, span)
    if SPOKEN.patterns["no_subject"].fullmatch(subject):
        return None
    if subject.lower() not in ("me", "myself"):
        return RequestPhrase(RequestKind.FORGET, span, subject)
    # Only words that leave no doubt erase a whole store.
    return RequestPhrase(RequestKind.FORGET, span) if SPOKEN.patterns["all_of_it"].search(wording) else None


def _take_backs(text: str) -> Iterator[RequestPhrase]:
    for name, kind, plainly in (
        ("take_all_back", RequestKind.TAKE_ALL_BACK, False),
        ("take_back_plainly", RequestKind.TAKE_BACK, True),
        ("take_back", RequestKind.TAKE_BACK, False),
    ):
        for match in SPOKEN.patterns[name].finditer(text):
            start = _request_start(text, match.start(), plainly=plainly or _ends_speech(text, match))
            if start is None:
                continue
            if match[0].lower().endswith("this") and SPOKEN.patterns["more_to_come"].match(text, match.end()):
                yield RequestPhrase(RequestKind.ASIDE, Span(start, match.end()))
            else:
                yield RequestPhrase(kind, Span(start, _request_end(text, match.end())))


def _ends_speech(text: str, match: re.Match[str]) -> bool:
    """ "i got fired actually forget that": a turning word stands in for the missing full stop."""
    return SPOKEN.patterns["turning_word"].search(_before(text, match.start())) is not None


def _records(text: str) -> Iterator[RequestPhrase]:
    for match in SPOKEN.patterns["back_on"].finditer(text):
        if not SPOKEN.patterns["not_yet"].search(_before(text, match.start())):
            yield RequestPhrase(RequestKind.BACK_ON, Span(*match.span()))
    for match in SPOKEN.patterns["go_off"].finditer(text):
        if (start := _request_start(text, match.start(), plainly=True)) is not None:
            yield RequestPhrase(RequestKind.GO_OFF, Span(start, _request_end(text, match.end())))
    for match in SPOKEN.patterns["aside"].finditer(text):
        if phrase := _aside(text, match):
            yield phrase


def _aside(text: str, match: re.Match[str]) -> RequestPhrase | None:
    """ "Off the record" hides what follows it in the turn, else what precedes it, else the turns to come."""
    plainly = (
        not match[0].lower().startswith("off")
        or SPOKEN.patterns["own_statement"].match(text, match.end()) is not None
        or _ends_speech(text, match)
    )
    start = _request_start(text, match.start(), plainly=plainly)
    if start is None:
        return None
    end = _request_end(text, match.end())
    before, after = _before(text, start), text[end : end + _NEARBY]
    ends_sentence = text[match.end() : end].rstrip().endswith((".", "!", "?"))
    if says_something(before) and ends_sentence and not before.rstrip().endswith((".", "!", "?", "\n")):
        return RequestPhrase(RequestKind.TAKE_BACK, Span(start, end))
    if says_something(after) or markers.find_markers(after):
        return RequestPhrase(RequestKind.ASIDE, Span(start, end))
    if says_something(before) and not SPOKEN.patterns["announcing"].search(before):
        return RequestPhrase(RequestKind.TAKE_BACK, Span(start, end))
    return RequestPhrase(RequestKind.GO_OFF, Span(start, end))
