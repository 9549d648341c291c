"""What the privacy requests in a conversation rule out, and what they ask to have forgotten."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.language.clauses import sentences
from memory.language.references import refers_back
from memory.screening.dialogue import USER, DialogueLine, merged_by_line, replies_to
from memory.screening.spoken_phrases import SPOKEN, RequestKind, RequestPhrase, find_phrases, says_something
from memory.text import markers
from memory.text.spans import Span

_ANOTHER_SUBJECT = re.compile(r"(?<=\w) (?:and|or) (?:about )?(?=(?:my|the|our) \w)", re.IGNORECASE)
_OWN_NEWS = re.compile(r"\s*(?:i|my|we|our)\b", re.IGNORECASE)
_SHORT_ANSWER = 6
_ACKNOWLEDGES = re.compile(
    r"\b(?:forg[eo]t\w*|delet\w+|eras\w+|remov\w+|wiped|memory|record|between us"
    r"|(?:won['’]?t|not|never|no longer) (?:\w+ )?(?:remember|keep|save|store|mention|bring|raise|hold))\b",
    re.IGNORECASE,
)


class ForgetRequest(NamedTuple):
    line: int
    span: Span
    subject: str
    """The person's words for what to forget. Empty for everything."""


@dataclass(frozen=True)
class SpokenRequests:
    unkept: dict[int, list[Span]] = field(default_factory=dict)
    forget: list[ForgetRequest] = field(default_factory=list)


def find_requests(lines: Sequence[DialogueLine]) -> SpokenRequests:
    """What the person asked not to be kept, and what they asked to be forgotten.

    The lines may begin with saved ones. The words that go off and back on the record are kept, so that
    a later call reads the same state from them; other requests are not, so that each runs once.
    """
    tracker = _tracked(lines)
    return SpokenRequests(merged_by_line(tracker.unkept), tracker.forget)


def is_off_the_record(lines: Sequence[DialogueLine]) -> bool:
    """Whether what is said after these lines is."""
    return _tracked(lines).off_the_record


def _tracked(lines: Sequence[DialogueLine]) -> "_RequestTracker":
    tracker = _RequestTracker(lines)
    for index, (role, _) in enumerate(lines):
        if role == USER:
            tracker.read(index)
    return tracker


def _last_sentence(text: str) -> int:
    """Where the last sentence that says something begins."""
    return max((span.start for span in sentences(text) if says_something(span.of(text))), default=0)


def _last_statement(text: str) -> int:
    """Where the last sentence begins that does not lean on the one before it."""
    said = [span for span in sentences(text) if says_something(span.of(text))]
    return max((span.start for span in said if not _leans(span.of(text))), default=0)


def _leans(sentence: str) -> bool:
    return refers_back(" ".join(word for word in sentence.split() if says_something(word)).partition(" ")[0])


class _RequestTracker:
    """Reads the person's turns in order, and collects the spans that their requests rule out."""

    def __init__(self, lines: Sequence[DialogueLine]) -> None:
        self.lines = lines
        self.unkept: defaultdict[int, list[Span]] = defaultdict(list)
        self.forget: list[ForgetRequest] = []
        self.off_the_record = False
        self.statements: list[int] = []
        self.dropped_until = 0

    def read(self, index: int) -> None:
        text = self.lines[index][1]
        phrases = [phrase for phrase in find_phrases(text) if not self._is_an_answer(index, phrase)]
        self._follow_the_record(index, phrases)
        self._take_back(index, phrases)
        for phrase in phrases:
            if phrase.kind is RequestKind.FORGET:
                subjects = _ANOTHER_SUBJECT.split(phrase.subject)
                self.forget += [ForgetRequest(index, phrase.span, subject) for subject in subjects]
                self._drop(index, *phrase.span)
                self._drop_replies(index)
        if markers.NOT_KEPT in text:
            self._drop_replies_to_saved(index)
        if says_something(text) or markers.find_markers(text):
            self.statements.append(index)

    def _is_an_answer(self, index: int, phrase: RequestPhrase) -> bool:
        """As "Don't remember that" is to "Do you remember?", or "Scratch that, at eight" to an offer."""
        role, question = self.lines[index - 1] if index else (USER, "")
        text = self.lines[index][1]
        if (
            role == USER
            or phrase.kind is not RequestKind.TAKE_BACK
            or says_something(text[: phrase.span.start])
        ):
            return False
        patterns, asked, wording, rest = (
            SPOKEN.patterns,
            question[-300:],
            phrase.span.of(text),
            text[phrase.span.end :],
        )
        if patterns["asking_to_recall"].search(asked) and patterns["not_recalling"].fullmatch(wording):
            return True
        goes_on = says_something(rest) and not patterns["wants_privacy"].search(rest)
        return bool(
            goes_on and patterns["offering"].search(asked) and patterns["turning_down"].fullmatch(wording)
        )

    def _follow_the_record(self, index: int, phrases: list[RequestPhrase]) -> None:
        text = self.lines[index][1]
        hidden_from = 0 if self.off_the_record else None
        for phrase in phrases:
            if phrase.kind is RequestKind.BACK_ON and hidden_from is not None:
                if says_something(text[hidden_from : phrase.span.start]):
                    self._drop(index, hidden_from, phrase.span.start)
                hidden_from, self.off_the_record = None, False
            elif phrase.kind is RequestKind.GO_OFF and not self.off_the_record:
                if hidden_from is not None:
                    self._drop(index, hidden_from, phrase.span.start)
                hidden_from, self.off_the_record = phrase.span.end, True
            elif phrase.kind is RequestKind.ASIDE and hidden_from is None:
                hidden_from = phrase.span.end
        if hidden_from is not None:
            self._drop(index, hidden_from, len(text))
            self._drop_replies(index)

    def _take_back(self, index: int, phrases: list[RequestPhrase]) -> None:
        requests = [
            phrase for phrase in phrases if phrase.kind in (RequestKind.TAKE_BACK, RequestKind.TAKE_ALL_BACK)
        ]
        if not requests:
            return
        # Keep an earlier "off the record" or "back on the record": later turns are screened by rereading it.
        start = max(
            (
                phrase.span.end
                for phrase in phrases
                if phrase.kind in (RequestKind.GO_OFF, RequestKind.BACK_ON)
                and phrase.span.end <= requests[0].span.start
            ),
            default=0,
        )
        text = self.lines[index][1]
        before, wording = text[: requests[0].span.start], requests[0].span.of(text)
        just_the_end = SPOKEN.patterns["last_part"].search(wording) is not None
        reach = _last_sentence(before) if just_the_end else 0
        if SPOKEN.patterns["mending"].search(wording) and not just_the_end:
            reach = _last_statement(before)
            just_the_end = says_something(text[requests[-1].span.end :])
        self._drop(index, max(start, reach), requests[-1].span.end)
        self._drop_replies(index)
        if any(request.kind is RequestKind.TAKE_ALL_BACK for request in requests):
            self._drop_lines(range(self.dropped_until, index))
            self.dropped_until = index
        elif self.statements and not says_something(before):
            first = self.statements[-1]
            said = self.lines[first][1]
            if just_the_end and (last := _last_sentence(said)) and not find_phrases(said):
                self._drop(first, last, len(said))
                first += 1
            elif SPOKEN.patterns["whole_exchange"].search(wording):
                first = next(
                    (line for line in reversed(self.statements) if not self._follows_on(line)), first
                )
            self._drop_lines(range(first, index))

    def _follows_on(self, index: int) -> bool:
        """Whether the turn carries on from the person's one before: "Two years", "He doesn't know"."""
        text = self.lines[index][1]
        asked = index > 0 and self.lines[index - 1][1].rstrip().endswith("?")
        return refers_back(text) or (
            asked and len(text.split()) <= _SHORT_ANSWER and not _OWN_NEWS.match(text)
        )

    def _drop_replies_to_saved(self, index: int) -> None:
        """A live reply can arrive after the request that it answers was saved as a marker."""
        if not says_something(self.lines[index][1]):
            self._drop_replies(index)
            return
        for reply in replies_to(self.lines, index):
            text = self.lines[reply][1]
            for sentence in sentences(text):
                if _ACKNOWLEDGES.search(sentence.of(text)):
                    self._drop(reply, *sentence)

    def _drop_replies(self, index: int) -> None:
        self._drop_lines(replies_to(self.lines, index))

    def _drop_lines(self, indexes: range) -> None:
        for index in indexes:
            role, text = self.lines[index]
            start = 0
            for phrase in find_phrases(text) if role == USER else ():
                if phrase.kind in (RequestKind.GO_OFF, RequestKind.BACK_ON):
                    self._drop(index, start, phrase.span.start)
                    start = phrase.span.end
            self._drop(index, start, len(text))

    def _drop(self, index: int, start: int, end: int) -> None:
        piece = self.lines[index][1][start:end]
        if markers.has_words(piece):
            start += len(piece) - len(piece.lstrip(" \t\r\n,:;.?!-–—"))
            end -= len(piece) - len(piece.rstrip())
            self.unkept[index].append(Span(start, end))
