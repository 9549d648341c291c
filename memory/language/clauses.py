"""Splitting speech and writing into sentences and clauses, as spans of the original text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex

from memory.language.wordlists import ENGLISH
from memory.text.spans import Span

_WORDS = ENGLISH.words
_CHUNK = re.compile(r"[^\s。！？；，—]+[。！？；，—]*|[。！？；，—]+")
_EDGES = ".,;:!?\"'()[]*-–—…“”‘"
_CLOSERS = "\"')]”’*"
_SUBJECTS = _WORDS["subjects"]
_AUXILIARIES = _WORDS["auxiliaries"]
_VERBS = _AUXILIARIES | _WORDS["common_verbs"] | _WORDS["adverbs_of_time"]
_JOINERS = _WORDS["joiners"]
_LEADING = _JOINERS | _WORDS["openers"]
_FUNCTION_WORDS = _WORDS["determiners"] | _WORDS["prepositions"] | _SUBJECTS | _JOINERS
_LONGEST_LEAD = 8
_ABBREVIATED = rf"(?<![\w'’.])(?:[A-HJ-Z]|(?i:{'|'.join(map(re.escape, _WORDS['abbreviations']))}))"
_CLOSED = rf"[{re.escape(_CLOSERS)}]{{0,4}}+"
_SENTENCE_END = regex.compile(
    rf"[!?](?=\s)|[!?]{_CLOSED}(?=\s++\P{{Ll}})|[。！？]++|\n|\.(?<=\.\.){_CLOSED}(?=\s++\p{{Lu}})"
    rf"|\.(?<!\.\.)(?:(?<!{_ABBREVIATED}\.){_CLOSED}(?=\s)|{_CLOSED}(?=\s++(?:I|My|We)[\s'’]))"
)
_JOINT = re.compile(r",?\s{1,3}(?:and|but)\s{1,3}(?=([a-z']{1,20})\s{1,3}\w)")


@dataclass(frozen=True, slots=True)
class _Word:
    start: int
    raw: str
    key: str

    @property
    def pauses(self) -> bool:
        return self.raw[-1] in ",:—–…" or self.raw.endswith("..") or self.raw in ("-", "--")


def sentences(text: str) -> list[Span]:
    found, start = [], 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        if said := text[start:end].lstrip():
            found.append(Span(end - len(said), end - len(said) + len(said.rstrip())))
        start = end
    return found


def clauses(text: str) -> list[Span]:
    """Spans that each make one statement or ask one question, and together cover every word."""
    found = []
    for sentence in sentences(text):
        words = [
            _Word(match.start(), match[0], match[0].lower().replace("’", "'").strip(_EDGES))
            for match in _CHUNK.finditer(text, *sentence)
        ]
        for start, end in pairwise([*(words[first].start for first in _clause_starts(words)), sentence.end]):
            found.append(Span(start, start + (len(text[start:end].rstrip().rstrip(" ,;-–—，；")) or 1)))
    return found


def statements(text: str, is_verb: Callable[[str], bool]) -> Iterator[Span]:
    """The clauses, with two things said of one subject apart: "keeps bees" and "can't eat gluten"."""
    for start, end in clauses(text):
        for joint in _JOINT.finditer(text, start, end):
            if start < joint.start() and is_verb(joint[1]):
                yield Span(start, joint.start())
                start = joint.end()
        yield Span(start, end)


def _clause_starts(words: list[_Word]) -> list[int]:
    # Writers mark their clauses with commas; a transcript of speech may mark nothing.
    run_on = words[0].raw[0].islower() or words[-1].raw.rstrip(_CLOSERS)[-1:] not in (".", "!", "?")
    starts, has_verb, conditional = [0], False, False
    for index, word in enumerate(words):
        if index and words[index - 1].raw[-1] in ";；，":
            starts.append(index)
            has_verb = conditional = False
        elif index and _opens_clause(words, index):
            lead = _lead_start(words, index, starts[-1])
            if lead > starts[-1] and _is_break(words, lead, index, has_verb=has_verb, run_on=run_on):
                if not conditional or words[lead].key in _JOINERS:
                    starts.append(lead)
                    has_verb = False
                conditional = False
        if word.key in _WORDS["conditions"] and not conditional:
            conditional = all(words[at].key in _LEADING for at in range(index - 1, starts[-1] - 1, -1))
        has_verb = has_verb or word.key in _SUBJECTS or _is_verb(word.key) or _contracts_is(words, index)
    return starts


def _keys(words: list[_Word], start: int, count: int) -> list[str]:
    keys = [word.key for word in words[start : start + count]]
    return keys + [""] * (count - len(keys))


def _is_verb(key: str) -> bool:
    return key in _VERBS or (len(key) > 4 and key.endswith("ed") and not key.endswith("eed"))


def _contracts_is(words: list[_Word], index: int) -> bool:
    """As in "my exam's on Friday", and not in "my sister's dog"."""
    return words[index].key.endswith("'s") and _keys(words, index + 1, 1)[0] in _FUNCTION_WORDS


def _opens_clause(words: list[_Word], index: int) -> bool:
    key, before = words[index].key, words[index - 1]
    if key in _SUBJECTS or (before.pauses and key == "which"):
        return True
    (after,) = _keys(words, index + 1, 1)
    if key in _AUXILIARIES:
        asks = after == "you" or (before.pauses and after in ("i", "we", "there", "it"))
        return asks and before.key not in _WORDS["question_words"] and before.key not in _SUBJECTS
    if key in _WORDS["question_words"]:
        return key.endswith("s") or (after in _AUXILIARIES and (key not in ("who", "which")))
    if key in ("it", "that", "this", "there", "you"):
        marked = before.pauses or before.key in _LEADING
        return (marked and _verb_follows(words, index)) or ((marked or key == "it") and _is_verb(after))
    may_open = before.key in _JOINERS or (before.pauses and key in ("his", "her", "the"))
    return (may_open or key in ("my", "our")) and _verb_follows(words, index)


def _verb_follows(words: list[_Word], index: int) -> bool:
    """Whether a short noun phrase starts here and has a verb of its own."""
    first = words[index].key
    determined = first in _WORDS["determiners"]
    stands_apart = words[index - 1].key in ("but", "because") or (index > 1 and words[index - 2].pauses)
    if not determined and (first in _VERBS or first in _LEADING or not stands_apart):
        return False
    for offset, key in enumerate(_keys(words, index + 1, 4), start=1):
        previous = words[min(index + offset - 1, len(words) - 1)]
        if not key or key in _FUNCTION_WORDS - {"like"} or previous.pauses:
            return key in ("a", "an") and previous.key.endswith("'s")
        if offset > determined and _is_verb(key):
            return True
        if previous.key in _WORDS["people"] and key.endswith("s") and not key.endswith("ss"):
            return True
    return False


def _lead_start(words: list[_Word], index: int, floor: int) -> int:
    """Where the "and", "oh" and "by the way" in front of a subject begin."""
    start = index
    while start > max(floor, index - 3) and words[start - 1].key in _WORDS["times"]:
        start -= 1
    # In "…and on sunday i fly", the day goes with the flying.
    if words[start - 1].key not in _JOINERS | {"then"}:
        start = index
    while start > floor and index - start < _LONGEST_LEAD and (size := _lead_before(words, start, floor)):
        start -= size
    return start


def _lead_before(words: list[_Word], end: int, floor: int) -> int:
    for size in (3, 2):
        if end - size >= floor and " ".join(_keys(words, end - size, size)) in _WORDS["opening_phrases"]:
            return size
    key = words[end - 1].key
    opens = end == 1 or words[end - 2].pauses or words[end - 2].key in _LEADING
    return int(key in _LEADING and (opens or key not in _WORDS["openers_or_closers"]))


def _is_break(words: list[_Word], lead: int, subject: int, *, has_verb: bool, run_on: bool) -> bool:
    before = words[lead - 1]
    leading = _keys(words, lead, subject - lead)
    joined = any(key in _JOINERS for key in leading)
    if leading == ["and"] and not before.pauses and words[subject].key in ("i", "my", "our", "the"):
        # "My sister and I went" has one subject.
        return has_verb or before.key in _WORDS["times"]
    if before.pauses or joined:
        return has_verb or joined or words[subject].key in _AUXILIARIES or words[subject].key == "which"
    if not run_on or not has_verb or before.key in _SUBJECTS:
        return False
    if words[subject].key in _AUXILIARIES:
        return True
    embedded = before.key in _WORDS["embedders"] or before.key in _AUXILIARIES
    return not embedded and (bool(leading) or not _is_relative(words, subject))


def _is_relative(words: list[_Word], subject: int) -> bool:
    """In "the book i bought for her", the verb's object came before it."""
    verb, after = _keys(words, subject + 1, 2)
    determined = subject > 1 and words[subject - 2].key in ("the", "a", "that", "this")
    lacks_object = not after or after in _AUXILIARIES or after in ("for", "from", "last", "yesterday")
    return determined and lacks_object and verb not in _AUXILIARIES and verb not in ("work", "moved", "left")
