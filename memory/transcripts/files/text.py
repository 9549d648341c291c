"""Plain text with a line for each turn, as in "Anna: I keep bees"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from memory.errors import Refused
from memory.transcripts.files.entries import Entry, Findings, Options, Place, Problem
from memory.transcripts.files.fields import WORDS, bare
from memory.transcripts.files.rows import Row, gather, row_of
from memory.transcripts.files.source import Source
from memory.transcripts.files.speakers import key_of, known_role

_STAMP = r"[\[(](?P<{}>[^\[\]()]{{0,30}}\d:\d\d[^\[\]()]{{0,20}}|[\d./-]{{8,10}})[\])]"
_BARE_STAMP = r"(?P<bare>(?:[\d./-]{6,10}[,T ] ?)?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,6})?(?:Z|\s?[AaPp][Mm])?)"
_LABEL = re.compile(
    rf"(?:(?:{_STAMP.format('before')}|{_BARE_STAMP})\s{{0,9}}(?:[-–]\s)?)?[-–•>\s]{{0,4}}[*_\[]{{0,2}}"
    rf"(?P<name>[^\W_][^:：*\[\]!?;\"“”<>=]{{0,49}}?)[*_\]]{{0,2}}\s{{0,3}}(?:{_STAMP.format('after')})?"
    r"[*_]{0,2}\s{0,3}(?:：|:(?!//|(?<=\d:)\d))(?:\*\*|__)?"
)
_ASIDE = re.compile(r" ?\([^()]*\)$")
_RULE = re.compile(r"```\w*|[-=_*]{3,}")
_MOST_WORDS = 5


@dataclass(frozen=True)
class Line:
    place: Place
    whole: str
    speaker: str = ""
    words: str = ""
    time: str | None = None
    marked: bool = False
    """The file's own markup names the speaker."""


def split_line(place: Place, text: str) -> Line:
    found = _LABEL.match(text)
    if not found or len(found["name"].split()) > _MOST_WORDS:
        return Line(place, text)
    speaker = _ASIDE.sub("", found["name"]).strip()
    time = found["before"] or found["bare"] or found["after"]
    return Line(place, text, speaker, text[found.end() :].strip(), time)


def without_false_speakers(lines: Sequence[Line], options: Options) -> list[Line]:
    """What stands before a colon is not always a name: "Note:", "Here is the plan:"."""
    counts = Counter(key_of(line.speaker) for line in lines)

    def speaks(line: Line) -> bool:
        name = line.speaker
        if not name or line.time or line.marked or known_role(name, options.participant, options):
            return bool(name)
        if bare(name).rstrip("0123456789") in WORDS["labels"]["prose"] or name.isdigit():
            return False
        words = name.split()
        return counts[key_of(name)] > 1 or len(words) == 1 or not (words[0].islower() or words[-1].islower())

    return [line if speaks(line) else Line(line.place, line.whole) for line in lines]


def turns_of(lines: Iterable[Line]) -> Iterator[Line]:
    """Each speaker's line, with the lines that carry it on."""
    turn: Line | None = None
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


def read_text(source: Source, options: Options, findings: Findings) -> Iterator[Entry]:
    lines = [
        split_line(Place(number), text)
        for number, text in enumerate(source.all_lines(), 1)
        if text and not _RULE.fullmatch(text)
    ]
    lines = without_false_speakers(lines, options)
    start = _first_turn(lines)
    if start:
        findings.notes[f"What stands above {lines[start].place} is taken for a heading."] = ""
    started = next((ln.words for ln in lines[:start] if bare(ln.speaker) in WORDS["labels"]["start"]), None)
    rows = (_row(turn, None if options.started_at else started, options) for turn in turns_of(lines[start:]))
    return gather(rows, options, findings)


def _first_turn(lines: Sequence[Line]) -> int:
    headings = WORDS["labels"]["heading"] + WORDS["labels"]["start"]
    for index, line in enumerate(lines):
        if line.speaker and bare(line.speaker) not in headings:
            return index
    raise Refused(
        "The file is in none of the formats that can be imported: it has no line like “Name: words”, "
        "no header with role and content, no cues and no JSON.",
        field="format",
    )


def _row(turn: Line, started: str | None, options: Options) -> Row | Problem:
    dated = turn.time is not None and len(re.findall(r"\d+", turn.time)) > 2 and ":" not in turn.time[:3]
    fields = {"speaker": turn.speaker, "text": turn.words, "time": turn.time}
    return row_of(turn.place, fields | ({} if dated else {"started": started}), options)
