"""Transcripts that name the speaker on a line above their words: Otter, Zoom's captions, and Teams."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.speakers import ASIDE, key_of
from memory.imports.formats.subtitles import TIMING
from memory.imports.formats.text import (
    UNNAMED,
    TranscriptLine,
    is_heading,
    is_like_a_name,
    is_recorder_notice,
    speech_rows,
    split_line,
    start_in,
)
from memory.imports.formats.times import TimeParser, UnclearDates
from memory.text.imported import Place

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?"
# Not the cells of a table's row, which may end in a time too.
_NAME = r"([^\s\[:](?:[^:;|\t,]|, ){0,79}?)"
_SURE_HEADINGS = re.compile(
    rf"\[([^\[\]]{{1,80}})\]\s{{1,9}}{_CLOCK}|{_NAME}(?:\s{{2,40}}|\t){_CLOCK}|{_NAME}\s[\[(]{_CLOCK}[\])]"
)
# "See you at 10:30" has this shape too.
_LOOSE_HEADING = re.compile(rf"{_NAME}\s(?:[-–|]\s)?{_CLOCK}")
_CLOCK_ALONE = re.compile(_CLOCK)
_PRESENCE = re.compile(r"(.{1,80}) (?:joined|left) the (?:meeting|call)\.?")
_MOST_NAME_WORDS = 6
_MOST_CUES = 0.6


def is_meeting(texts: Sequence[str]) -> bool:
    lines = _lines(texts)
    starts = [at for at, line in enumerate(lines) if line.speaker]
    spoken = [split_line(line.place, line.whole) for line in lines]
    # Lines like "Name: words" make it plain text, unless they are few and come under a speaker's name.
    labelled = [
        at
        for at, line in enumerate(spoken)
        if line.speaker and not is_heading(line) and not lines[at].speaker
    ]
    if not any(lines[at].speaker != UNNAMED for at in starts) or not any(
        line.whole for line in lines[starts[0] :]
    ):
        return False
    leading = {at - 1 for at in labelled}.intersection(starts)
    return len(starts) > len(labelled) or (labelled[0] > starts[0] and 2 * len(leading) <= len(starts))


def read_meeting(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    lines = _lines(source.all_lines())
    first = next((at for at, line in enumerate(lines) if line.speaker), None)
    if first is None:
        raise Refused(
            "The file has no line with a speaker's name and a time, like “Anna  0:05”.", field="format"
        )
    if first:
        findings.notes[f"What stands above {lines[first].place} is taken for a heading."] = ""
    names = {line.speaker for line in lines}
    said, speaker = [], ""
    for line in lines[first:]:
        speaker = line.speaker or speaker
        presence = _PRESENCE.fullmatch(line.whole)
        if is_recorder_notice(line.whole) or (presence and presence[1] in names):
            findings.notes["What the recorder inserts, such as “Transcribed by”, is left out."] = ""
        else:
            said.append(TranscriptLine(line.place, line.whole, speaker, line.whole))
    started = None if options.started_at else _date_in(lines[:first], options)
    return group_conversations(speech_rows(said, options, started), options, findings)


def _lines(texts: Sequence[str]) -> list[TranscriptLine]:
    """The lines that are not blank. One that names a speaker has no text."""
    filled = [
        (Place(number), text) for number, text in enumerate(texts, 1) if text and not text.startswith("```")
    ]
    if any(TIMING.match(text) for _place, text in filled):
        return _under_timings(filled)
    names = _timed_names(filled) or _untimed_names(filled)
    return [
        TranscriptLine(place, "", names[place]) if place in names else TranscriptLine(place, text)
        for place, text in filled
    ]


def _timed_names(filled: Sequence[tuple[Place, str]]) -> dict[Place, str]:
    """The speaker that each line like "Anna  0:05" names."""
    names = {
        place: next(filter(None, found.groups())).strip()
        for place, text in filled
        if (found := _SURE_HEADINGS.fullmatch(text))
    }
    apart = _block_starts(filled)
    loose = {
        place: found[1]
        for place, text in filled
        if place not in names and (found := _LOOSE_HEADING.fullmatch(text))
    }
    uses = Counter(map(key_of, [*names.values(), *loose.values()]))
    # With no blank lines and no surer headings, a line that starts no paragraph can still be one.
    is_dense = len(apart) < 2 and not names
    for place, name in loose.items():
        signs = (uses[key_of(name)] > 1, place in apart or is_dense, _is_name(name))
        if sum(signs) >= 2:
            names[place] = name
    if names:
        # Otter gives a paragraph only its time if it cannot tell who is speaking.
        alone = (place for place, text in filled if place in apart and _CLOCK_ALONE.fullmatch(text))
        names |= dict.fromkeys(alone, UNNAMED)
    return names


def _untimed_names(filled: Sequence[tuple[Place, str]]) -> dict[Place, str]:
    """Otter can leave the times out. Then every paragraph starts with a name."""
    apart = _block_starts(filled)
    names = {place: text for place, text in filled if place in apart and not is_recorder_notice(text)}
    following = {place.number for place, _text in filled}
    has_words = all(place.number + 1 in following for place in names)
    return names if len(names) > 1 and has_words and all(map(_is_name, names.values())) else {}


def _under_timings(filled: Sequence[tuple[Place, str]]) -> list[TranscriptLine]:
    """Older Teams transcripts have a timing, the speaker and the words on a line each."""
    runs = [list(run) for _, run in groupby(filled, lambda line: bool(TIMING.match(line[1])))]
    heading = [] if TIMING.match(runs[0][0][1]) else runs.pop(0)
    cues = runs[1::2]
    named = [cue[0][1] for cue in cues if len(cue) > 1 and _is_name(cue[0][1])]
    # Subtitles number their cues, and the first of two lines there is seldom the same again.
    is_numbered = heading and heading[-1][1].isdigit()
    if not cues or len(named) < _MOST_CUES * len(cues) or (is_numbered and 2 * len(set(named)) > len(named)):
        return []
    lines = [TranscriptLine(place, text) for place, text in (heading[:-1] if is_numbered else heading)]
    for cue in cues:
        body = (
            cue[:-1] if is_numbered and len(cue) > 1 and cue[-1][1].isdigit() and cue is not cues[-1] else cue
        )
        has_name = len(body) > 1 or body[0][1] in named
        lines.append(TranscriptLine(body[0][0], "", body[0][1] if has_name else UNNAMED))
        lines += [TranscriptLine(place, text) for place, text in body[has_name:]]
    return lines


def _block_starts(filled: Sequence[tuple[Place, str]]) -> set[Place]:
    numbers = {place.number for place, _text in filled}
    return {place for place, _text in filled if place.number - 1 not in numbers}


def _is_name(text: str) -> bool:
    name = ASIDE.sub("", text)
    is_prose = text.endswith((*".,?!;…。", "-")) or re.search(r"[:<>]", text)
    return not is_prose and 0 < len(name.split()) <= _MOST_NAME_WORDS and is_like_a_name(name)


def _date_in(heading: Sequence[TranscriptLine], options: ImportOptions) -> str | None:
    """Otter and Teams put the date on a line of its own under the title."""
    if labelled := start_in([split_line(line.place, line.whole) for line in heading]):
        return labelled
    for line in heading:
        written = re.split(r"\s[•·]\s", line.whole)[0]
        try:
            if not written.isdigit() and TimeParser(options.date_order).read(written, line.place):
                return written
        except UnclearDates:
            return written
        except Refused:
            continue
    return None
