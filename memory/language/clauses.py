"""Splitting speech and writing into sentences and clauses, as spans of the original text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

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
    end: int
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
            _Word(*match.span(), match[0], match[0].lower().replace("’", "'").strip(_EDGES))
            for match in _CHUNK.finditer(text, *sentence)
        ]
        starts = _clause_starts(words)
        for first, after in zip(starts, [*starts[1:], len(words)], strict=True):
            last = words[after - 1]
            if after - 1 > first and not last.key and last.pauses:
                last = words[after - 2]
            found.append(Span(words[first].start, last.start + (len(last.raw.rstrip(",;—，；")) or 1)))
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
    starts = [0]
    has_verb, conditional = False, False
    opened = 0
    for index, word in enumerate(words):
        cut = None
        if index and words[index - 1].raw[-1] in ";；，":
            cut = index
        elif index and _opens_clause(words, index):
            lead = _lead_start(words, index, starts[-1])
            if lead > starts[-1] and _is_break(words, lead, index, has_verb=has_verb, run_on=run_on):
                cut = None if conditional and words[lead].key not in _JOINERS else lead
                conditional = False
        if cut is not None:
            starts.append(cut)
            has_verb, conditional, opened = False, False, index
        if index == opened:
            conditional = word.key in _WORDS["conditions"] and not (index and words[index - 1].key == "sorry")
            opened += word.key in _LEADING
        has_verb = (
            has_verb
            or word.key in _VERBS
            or word.key in _SUBJECTS
            or _is_past(word.key)
            or _shows_verb(words, index)
        )
    return starts


def _keys(words: list[_Word], start: int, count: int) -> list[str]:
    keys = [word.key for word in words[start : start + count]]
    return keys + [""] * (count - len(keys))


def _is_past(key: str) -> bool:
    return len(key) > 4 and key.endswith("ed") and not key.endswith("eed")


def _shows_verb(words: list[_Word], index: int) -> bool:
    """Whether a verb shows only by its "s", as in "my exam's on Friday" and "it clicks"."""
    key, after = _keys(words, index, 2)
    if key in ("it", "that", "this"):
        return after.endswith("s")
    return key == "name's" or (key.endswith("'s") and (after in _FUNCTION_WORDS or after in _WORDS["times"]))


def _opens_clause(words: list[_Word], index: int) -> bool:
    key, before = words[index].key, words[index - 1]
    if key in _SUBJECTS or key in ("it'd", "that'd"):
        return True
    if before.pauses and (key == "which" or _keys(words, index, 2) == ["maybe", "i"]):
        return True
    after = _keys(words, index + 1, 2)
    if key in _AUXILIARIES:
        asks = after[0] == "you" or (before.pauses and after[0] in ("i", "we", "there", "it"))
        return asks and before.key not in _WORDS["question_words"] and before.key not in _SUBJECTS
    if key in _WORDS["question_words"]:
        return key.endswith("s") or (after[0] in _AUXILIARIES and (key not in ("who", "which")))
    if before.key in ("so", "but") and index > 1 and words[index - 2].pauses and key not in _VERBS | _LEADING:
        return not _is_past(key) and len(words) - index > 2
    if key in ("it", "that", "this", "there", "you"):
        marked = before.pauses or before.key in _LEADING
        return (marked and _verb_follows(words, index)) or (
            (marked or key == "it") and (after[0] in _VERBS or _is_past(after[0]))
        )
    if (
        key in ("my", "our")
        or before.key in _JOINERS
        or (before.pauses and key in _WORDS["possible_subjects"])
    ):
        return _verb_follows(words, index)
    return key in ("his", "her") and after[0] in ("name", "name's")


def _verb_follows(words: list[_Word], index: int) -> bool:
    """Whether a short noun phrase starts here and has a verb of its own."""
    first = words[index].key
    determined = first in _WORDS["determiners"]
    is_verb = first in _VERBS and (
        first in _AUXILIARIES
        or first in _WORDS["adverbs_of_time"]
        or _keys(words, index + 1, 1)[0] not in _VERBS
    )
    if not determined and (is_verb or first in _LEADING or not _stands_apart(words, index - 1)):
        return False
    for offset, key in enumerate(_keys(words, index + 1, 4), start=1):
        previous = words[min(index + offset - 1, len(words) - 1)]
        if not key or key in _FUNCTION_WORDS - {"like"} or previous.pauses:
            return key in ("a", "an") and previous.key.endswith("'s")
        if offset > determined and (key in _VERBS or _is_past(key)):
            return True
        if previous.key in _WORDS["people"] and key.endswith("s") and not key.endswith("ss"):
            return True
    return False


def _stands_apart(words: list[_Word], joiner: int) -> bool:
    return words[joiner].key in ("but", "because") or (joiner > 0 and words[joiner - 1].pauses)


def _lead_start(words: list[_Word], index: int, floor: int) -> int:
    """Where the "and", "oh" and "by the way" in front of a subject begin."""
    start = _time_start(words, index, floor)
    while start > floor and index - start < _LONGEST_LEAD:
        for size in (3, 2, 1):
            phrase = " ".join(_keys(words, start - size, size)) if start - size >= floor else ""
            if phrase in _WORDS["opening_phrases"] or (phrase in _LEADING and _leads(words, start - 1)):
                start -= size
                break
        else:
            break
    return start


def _time_start(words: list[_Word], index: int, floor: int) -> int:
    """In "…and on sunday i fly", the day goes with the flying."""
    for start in range(max(floor + 1, index - 7), index - 1):
        between = _keys(words, start, index - start)
        is_routine = between[0] == "on" and all(key.endswith("days") or key == "and" for key in between[1:])
        if is_routine and between[-1] != "and" and words[start - 1].key in _JOINERS:
            return start
    start = index
    while start > max(floor, index - 3) and words[start - 1].key in _WORDS["times"]:
        start -= 1
    return start if start > floor and words[start - 1].key in _JOINERS | {"then"} else index


def _leads(words: list[_Word], index: int) -> bool:
    """Some words open a clause or close one: "it went well i think", "i work there now i…"."""
    if words[index].key not in ("now", "well", "like", "ok", "okay", "then", "yet", "though"):
        return True
    return index == 0 or words[index - 1].pauses or words[index - 1].key in _LEADING


def _is_break(words: list[_Word], lead: int, subject: int, *, has_verb: bool, run_on: bool) -> bool:
    before = words[lead - 1]
    leading = _keys(words, lead, subject - lead)
    joined = any(key in _JOINERS for key in leading)
    if leading == ["and"] and not before.pauses and words[subject].key in ("i", "my", "our", "the"):
        # "My sister and I went" has one subject.
        is_whole = has_verb or before.key in _WORDS["times"]
        return is_whole and not (before.key in _WORDS["people"] and _names_a_pair(words, lead))
    if leading == ["so"] and not before.pauses and words[subject].key == "that":
        return False
    if before.pauses:
        return has_verb or joined or words[subject].key in _AUXILIARIES or words[subject].key == "which"
    if joined:
        return True
    if not run_on or not has_verb or before.key in _SUBJECTS:
        return False
    if words[subject].key in _AUXILIARIES:
        return True
    if before.key in _WORDS["embedders"] or before.key in _AUXILIARIES:
        return False
    return bool(leading) or not _is_relative(words, subject)


def _names_a_pair(words: list[_Word], joiner: int) -> bool:
    return joiner > 2 and words[joiner - 3].key in _WORDS["embedders"] - _WORDS["prepositions"]


def _is_relative(words: list[_Word], subject: int) -> bool:
    """In "the book i bought for her", the verb's object came before it."""
    if words[subject].key not in ("i", "we", "he", "she", "they") or subject < 2:
        return False
    verb, after = _keys(words, subject + 1, 2)
    determined = any(
        word.key in ("the", "a", "that", "this") for word in words[max(0, subject - 3) : subject - 1]
    )
    lacks_object = not after or after in _AUXILIARIES or after in ("for", "from", "last", "yesterday")
    return determined and lacks_object and verb not in _AUXILIARIES and verb not in ("work", "moved", "left")
