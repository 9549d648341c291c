"""Plain text with a line for each turn, as in "Anna: I keep bees"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import WORDS, bare
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.rows import MessageRow, row_of
from memory.imports.formats.speakers import ASIDE, key_of, known_role
from memory.text.imported import Place

_STAMP = r"[\[(](?P<{}>[^\[\]()]{{0,30}}\d:\d\d[^\[\]()]{{0,20}}|[\d./-]{{8,10}})[\])]"
_DAY = r"[\d./-]{6,10}[,T ] ?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,6})?(?:Z|[+-]\d\d:?\d\d|\s?[AaPp](?:[Mm]|\.\s?[Mm]\.?))?"
_BARE_STAMP = rf"(?P<bare>(?:{_DAY})?{_CLOCK})"
_STAMP_ALONE = re.compile(rf"[\[(]?{_BARE_STAMP}[\])]?")
_NOTICE = re.compile(rf"[\[(]?{_DAY}{_CLOCK}[\])]?\s")
_LIST_ITEM = re.compile(r"(?:[-–•*]|\d{1,2}[.)]|#{1,6})\s")
_LEADING_STAMP = rf"(?:(?:{_STAMP.format('before')}|{_BARE_STAMP})\s{{0,9}}(?:[-–]\s)?)?"
_EMOJI = "[\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]"
_LABEL = re.compile(
    rf"{_LEADING_STAMP}[-–•>#\s]{{0,4}}[*_\[]{{0,2}}"
    rf"(?:[+@]|~\s?)?(?P<name>(?:[^\W_]|{_EMOJI})[^:：*\[\]!?;\"“”<>=]{{0,49}}?)[*_\]]{{0,2}}\s{{0,3}}(?:{_STAMP.format('after')})?"
    r"[*_]{0,2}\s{0,3}(?:：|:(?!//|(?<=\d:)\d))(?:\*\*|__)?"
)
_ANY_LABEL = re.compile(rf"{_LEADING_STAMP}(?P<name>[^:]{{1,80}}):\s")
_NAME_AND_TIME = re.compile(rf"(?P<name>[^:\t]{{1,80}}?)\s{{2,9}}(?P<time>{_CLOCK})\s")
_RECORDER_NOTICE = re.compile(
    r"Transcribed by https?://otter\.ai/?|[^:]{1,80} (?:started|stopped) transcription"
)
_RULE = re.compile(r"```\w*|[-=_*]{3,}")
_MOST_WORDS = 5

UNNAMED = "Unnamed"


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
    aside: str = ""
    """What stands in brackets after the name."""


def split_line(place: Place, text: str) -> TranscriptLine:
    found = _LABEL.match(text)
    if not found or len(found["name"].split()) > _MOST_WORDS:
        return TranscriptLine(place, text)
    aside = ASIDE.search(found["name"])
    speaker = ASIDE.sub("", found["name"]).strip()
    time = found["before"] or found["bare"] or found["after"]
    return TranscriptLine(
        place, text, speaker, text[found.end() :].strip(), time, aside=aside[1] if aside else ""
    )


def split_loosely(line: TranscriptLine) -> TranscriptLine:
    """For a line that is expected to name its speaker, however long or odd the name."""
    if not (found := _ANY_LABEL.match(line.whole)):
        return line
    words, time = line.whole[found.end() :].strip(), found["before"] or found["bare"]
    return TranscriptLine(line.place, line.whole, found["name"].strip(), words, time)


def is_recorder_notice(text: str) -> bool:
    return bool(_RECORDER_NOTICE.fullmatch(text))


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
        return counts[key_of(name)] > 1 or is_like_a_name(name)

    return _with_namesakes_apart([ln if speaks(ln) else TranscriptLine(ln.place, ln.whole) for ln in lines])


def is_like_a_name(text: str) -> bool:
    words = [word for word in text.split() if any(map(str.isalnum, word))]
    return len(words) < 2 or not (words[0].islower() or words[-1].islower())


def _with_namesakes_apart(lines: list[TranscriptLine]) -> list[TranscriptLine]:
    """Sam (Mum) and Sam (Dad) are two speakers. Sam (laughing) is Sam, and so is a single Sam (Client)."""

    def mark(line: TranscriptLine) -> str:
        is_direction = line.aside[:1].islower() or bare(line.aside) in WORDS["labels"]["directions"]
        return "" if is_direction else line.aside

    marks: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        marks[key_of(line.speaker)][mark(line)] += 1

    def is_apart(line: TranscriptLine) -> bool:
        used = marks[key_of(line.speaker)]
        is_introduction = len(used) == 2 and "" in used and used[line.aside] == 1 and not line.aside.isdigit()
        return bool(mark(line)) and len(used) > 1 and not is_introduction

    return [replace(ln, speaker=f"{ln.speaker} ({ln.aside})") if is_apart(ln) else ln for ln in lines]


def speech_rows(
    lines: Iterable[TranscriptLine], options: ImportOptions, started: str | None = None
) -> Iterator[MessageRow | Problem]:
    """A row for each run of one speaker's lines: a transcriber cuts speech at any point."""
    for _, run in groupby(lines, lambda line: key_of(line.speaker)):
        first, *rest = run
        words = " ".join(line.words for line in (first, *rest) if line.words)
        if not first.speaker:
            yield Problem(first.place, "It comes before the first named speaker.", harmless=True)
        elif words:
            yield row_of(first.place, {"speaker": first.speaker, "text": words, "started": started}, options)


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
    started = start_in(lines[:start])
    if started:
        _check_one_conversation(lines[start:])
    body = [TranscriptLine(ln.place, ln.whole) if is_heading(ln) else ln for ln in lines[start:]]
    if _NOTICE.match(body[0].whole):
        body = [line for line in body if line.speaker or not _NOTICE.match(line.whole)]
        if len(body) < len(lines) - start:
            findings.notes["Lines with a time and no speaker are left out."] = ""
    if doubtful := next((line for line in body if _may_name_a_speaker(line)), None):
        note = f"The words before the colon at {doubtful.place} are read as part of a turn, not as a name."
        findings.notes[note] = "others"
    rows = (_row(turn, None if options.started_at else started, options) for turn in turns_of(body))
    return group_conversations(rows, options, findings)


def _may_name_a_speaker(line: TranscriptLine) -> bool:
    name = "" if line.speaker else split_line(line.place, line.whole).speaker
    return bool(name) and not is_like_a_name(name)


def labelled_lines(texts: Iterable[str], options: ImportOptions) -> list[TranscriptLine]:
    """The lines that are not blank, with a speaker on each that starts a turn or is a heading."""
    lines = [
        split_line(Place(number), text)
        for number, text in enumerate(texts, 1)
        if text and not (_RULE.fullmatch(text) or is_recorder_notice(text))
    ]
    if not any(line.speaker and not is_heading(line) for line in lines):
        lines = list(map(_split_at_time, lines))
    elif 2 * sum(bool(line.time) for line in lines) > sum(bool(line.speaker) for line in lines):
        loose = (line if line.speaker else split_loosely(line) for line in lines)
        lines = [timed if timed.time else line for line, timed in zip(lines, loose, strict=True)]
    return _with_stamps_above(without_false_speakers(_without_lists(lines, options), options))


def _split_at_time(line: TranscriptLine) -> TranscriptLine:
    """Text that is copied out of Teams has no colons: "Anna   0:05 I keep bees"."""
    if not (found := _NAME_AND_TIME.match(line.whole)):
        return line
    return TranscriptLine(
        line.place, line.whole, found["name"], line.whole[found.end() :].strip(), found["time"]
    )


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


def start_in(heading: Sequence[TranscriptLine]) -> str | None:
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
