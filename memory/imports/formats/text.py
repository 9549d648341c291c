"""Plain text with a line for each turn, as in "Anna: I keep bees"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import WORDS, bare
from memory.imports.formats.rows import MessageRow, group_conversations, row_of
from memory.imports.formats.speakers import key_of, known_role
from memory.text.imported import Place

_STAMP = r"[\[(](?P<{}>[^\[\]()]{{0,30}}\d:\d\d[^\[\]()]{{0,20}}|[\d./-]{{8,10}})[\])]"
_DAY = r"[\d./-]{6,10}[,T ] ?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,6})?(?:Z|[+-]\d\d:?\d\d|\s?[AaPp][Mm])?"
_BARE_STAMP = rf"(?P<bare>(?:{_DAY})?{_CLOCK})"
_STAMP_ALONE = re.compile(rf"[\[(]?{_BARE_STAMP}[\])]?")
_NOTICE = re.compile(rf"{_DAY}{_CLOCK} - ")
_LIST_ITEM = re.compile(r"(?:[-–•*]|\d{1,2}[.)]|#{1,6})\s")
_LABEL = re.compile(
    rf"(?:(?:{_STAMP.format('before')}|{_BARE_STAMP})\s{{0,9}}(?:[-–]\s)?)?[-–•>#\s]{{0,4}}[*_\[]{{0,2}}"
    rf"(?:[+@]|~\s?)?(?P<name>[^\W_][^:：*\[\]!?;\"“”<>=]{{0,49}}?)[*_\]]{{0,2}}\s{{0,3}}(?:{_STAMP.format('after')})?"
    r"[*_]{0,2}\s{0,3}(?:：|:(?!//|(?<=\d:)\d))(?:\*\*|__)?"
)
_ASIDE = re.compile(r" ?\([^()]*\)$")
_RULE = re.compile(r"```\w*|[-=_*]{3,}")
_MOST_WORDS = 5


@dataclass(frozen=True)
class TranscriptLine:
    place: Place
    whole: str
    speaker: str = ""
    words: str = ""
    time: str | None = None
    marked: bool = False
    """The file's own markup names the speaker."""
    expected: bool = False
    """This file names a speaker at this position, so even an unusual name is accepted."""


def split_line(place: Place, text: str) -> TranscriptLine:
    found = _LABEL.match(text)
    if not found or len(found["name"].split()) > _MOST_WORDS:
        return TranscriptLine(place, text)
    speaker = _ASIDE.sub("", found["name"]).strip()
    time = found["before"] or found["bare"] or found["after"]
    return TranscriptLine(place, text, speaker, text[found.end() :].strip(), time)


def without_false_speakers(lines: Sequence[TranscriptLine], options: ImportOptions) -> list[TranscriptLine]:
    """What stands before a colon is not always a name: "Note:", "Here is the plan:"."""
    counts = Counter(key_of(line.speaker) for line in lines)

    def speaks(line: TranscriptLine) -> bool:
        name = line.speaker
        if not name or line.time or line.marked or known_role(name, options.participant, options):
            return bool(name)
        if bare(name).rstrip("0123456789") in WORDS["labels"]["prose"]:
            return False
        if line.expected or name.isdigit():
            return line.expected
        words = name.split()
        return counts[key_of(name)] > 1 or len(words) == 1 or not (words[0].islower() or words[-1].islower())

    return [line if speaks(line) else TranscriptLine(line.place, line.whole) for line in lines]


def turns_of(lines: Iterable[TranscriptLine]) -> Iterator[TranscriptLine]:
    """Each speaker's line, with the lines that carry it on."""
    turn: TranscriptLine | None = None
    words: list[str] = []
    for line in lines:
        if line.speaker:
            if turn:
                yield replace(turn, words="\n".join(words))
            turn, words = line, [line.words]
        else:
            words.append(line.whole)
    if turn:
        yield replace(turn, words="\n".join(words))


def read_text(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    lines = labelled_lines(source.all_lines(), options)
    start = _first_turn(lines)
    if start:
        findings.notes[f"What stands above {lines[start].place} is taken for a heading."] = ""
    started = _start_in(lines[:start])
    if started:
        _check_one_conversation(lines[start:])
    body = [TranscriptLine(ln.place, ln.whole) if is_heading(ln) else ln for ln in lines[start:]]
    if _NOTICE.match(body[0].whole):
        body = [line for line in body if line.speaker or not _NOTICE.match(line.whole)]
        if len(body) < len(lines) - start:
            findings.notes["Lines with a time and no speaker are left out."] = ""
    rows = (_row(turn, None if options.started_at else started, options) for turn in turns_of(body))
    return group_conversations(rows, options, findings)


def labelled_lines(texts: Iterable[str], options: ImportOptions) -> list[TranscriptLine]:
    """The lines that are not blank, with a speaker on each that starts a turn or is a heading."""
    lines = [
        split_line(Place(number), text)
        for number, text in enumerate(texts, 1)
        if text and not _RULE.fullmatch(text)
    ]
    return _with_stamps_above(without_false_speakers(_without_lists(lines, options), options))


def _without_lists(lines: list[TranscriptLine], options: ImportOptions) -> list[TranscriptLine]:
    """A list item such as "- Lunch: soup" is part of a turn, unless turns themselves are written so."""
    labelled = [line for line in lines if line.speaker and not is_heading(line)]
    listed = {line.speaker for line in labelled if _LIST_ITEM.match(line.whole)}
    plain = {line.speaker for line in labelled if not _LIST_ITEM.match(line.whole)}
    if len(plain) < 2 or plain & listed or any(known_role(n, options.participant, options) for n in listed):
        return lines
    return [
        TranscriptLine(line.place, line.whole) if _LIST_ITEM.match(line.whole) else line for line in lines
    ]


def _with_stamps_above(lines: list[TranscriptLine]) -> list[TranscriptLine]:
    """If every turn has a time on the line above it, take that as its time and not as text."""
    turns = [at for at, line in enumerate(lines) if line.speaker and not is_heading(line)]
    stamps = {
        at: found["bare"] for at in turns if at and (found := _STAMP_ALONE.fullmatch(lines[at - 1].whole))
    }
    if len(stamps) < len(turns):
        return lines
    return [
        replace(line, time=stamps.get(at, line.time)) for at, line in enumerate(lines) if at + 1 not in stamps
    ]


def is_heading(line: TranscriptLine) -> bool:
    return not line.time and bare(line.speaker) in WORDS["labels"]["heading"] + WORDS["labels"]["start"]


def _start_in(heading: Sequence[TranscriptLine]) -> str | None:
    date = next((line.words for line in heading if bare(line.speaker) in WORDS["labels"]["start"]), None)
    clock = next((line.words for line in heading if bare(line.speaker) == "time"), "")
    return f"{date} {clock}" if date and ":" not in date and re.fullmatch(_CLOCK, clock) else date


def _check_one_conversation(body: Sequence[TranscriptLine]) -> None:
    """Refuse a date that follows a blank line or a title, since it probably starts another conversation."""
    for above, line in pairwise(body):
        is_apart = line.place.number > above.place.number + 1 or is_heading(above)
        if is_apart and bare(line.speaker) in WORDS["labels"]["start"]:
            raise Refused(
                f"The date at {line.place} seems to start another conversation. Save each as a file of its "
                "own or, if it is part of a turn, join it to the line above."
            )


def _first_turn(lines: Sequence[TranscriptLine]) -> int:
    for index, line in enumerate(lines):
        if line.speaker and not is_heading(line):
            return index
    raise Refused(
        "The file is in none of the formats that can be imported: it has no line like “Name: words”, "
        "no header with role and content, no cues and no JSON.",
        field="format",
    )


def _row(turn: TranscriptLine, started: str | None, options: ImportOptions) -> MessageRow | Problem:
    dated = turn.time is not None and len(re.findall(r"\d+", turn.time)) > 2 and ":" not in turn.time[:3]
    fields = {"speaker": turn.speaker, "text": turn.words, "time": turn.time}
    return row_of(turn.place, fields | ({} if dated else {"started": started}), options)
