"""WebVTT and SRT, with speakers as "Name: words" (Zoom) or <v Name> (Teams). A file is one conversation."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from webvtt import Caption
from webvtt.errors import MalformedCaptionError

from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.text import (
    UNNAMED,
    TranscriptLine,
    is_recorder_notice,
    speech_rows,
    split_line,
    split_loosely,
    without_false_speakers,
)
from memory.text.imported import Place

_TIME = r"((?:\d{1,3}:)?\d{1,2}:\d{1,2})(?:[.,:]\d{1,3})?"
TIMING = re.compile(rf"^[ \t]*{_TIME}\s{{0,9}}[-–—]{{1,3}}>\s{{0,9}}{_TIME}", re.MULTILINE)
_NEAR_TIMING = re.compile(r"\S{0,14}\d:\S{1,12}\s{0,9}-->")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,60})?(?:\s([^<>]{0,100}))?>")
_MARKUP = re.compile(
    r"</?(?:[biucv]|font|lang|ruby|rt)(?:[.\s][^<>]{0,200})?>|<[\d:.]{5,14}>|\{\\an\d\}", re.I
)
_NOT_A_CUE = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)|```")
_NEARLY_ALL = 0.9


def read_subtitles(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    cues = sorted(_cues(source.all_lines()), key=lambda cue: cue[1].start_in_seconds)
    if not cues:
        raise Refused("The file has no cues, which begin with a line like 00:00:01.000 --> 00:00:04.000.")
    said = [
        lines for place, cue in cues if (lines := [ln for text in cue.lines for ln in _lines(place, text)])
    ]
    # Zoom names the speaker of every cue, be it "ben's iPhone" or a phone number.
    firsts = [first if first.speaker else split_loosely(first) for first, *_rest in said]
    if sum(bool(first.speaker) for first in firsts) >= _NEARLY_ALL * len(said):
        said = [
            [replace(first, expected=True), *lines[1:]] for first, lines in zip(firsts, said, strict=True)
        ]
    lines = without_false_speakers([line for lines in said for line in lines], options)
    return group_conversations(speech_rows(_attributed(lines), options), options, findings)


def _cues(lines: Sequence[str]) -> Iterator[tuple[Place, Caption]]:
    """Cues are found by their timings: webvtt's own parser passes over a block that it cannot read."""
    for number, line in enumerate(lines, 1):
        if _NEAR_TIMING.match(line) and not TIMING.match(line):
            raise Refused(f"The timing at line {number} cannot be read.")
    timings = [(at, found) for at, line in enumerate(lines) if (found := TIMING.match(line))]
    ends = [at for at, _ in timings[1:]] + [len(lines)]
    numbered = any(at and lines[at - 1].isdigit() for at, _ in timings[:1])
    for (at, found), end in zip(timings, ends, strict=False):
        body = list(lines[at + 1 : end])
        if (
            end < len(lines)
            and body
            and ((numbered and body[-1].isdigit()) or (len(body) > 1 and not body[-2]))
        ):
            body.pop()  # The next cue's number or name.
        try:
            yield Place(at + 1), Caption(f"{found[1]}.000", f"{found[2]}.000", _spoken(body))
        except MalformedCaptionError:
            raise Refused(f"The timing at line {at + 1} cannot be read.") from None


def _spoken(body: Sequence[str]) -> list[str]:
    blocks = [list(block) for filled, block in groupby(body, bool) if filled]
    own = 1 if body and body[0] else 0
    kept = blocks[:own] + [block for block in blocks[own:] if not _NOT_A_CUE.match(block[0])]
    return [line for block in kept for line in block if line != "```"]


def _lines(place: Place, text: str) -> Iterator[TranscriptLine]:
    before, *voiced = _VOICE.split(text)
    if (plain := _plain(before)) and not is_recorder_notice(plain):
        yield split_line(place, plain)
    for name, words in zip(voiced[::2], voiced[1::2], strict=True):
        yield TranscriptLine(place, _plain(words), _plain(name or "") or UNNAMED, _plain(words), marked=True)


def _plain(text: str) -> str:
    return re.sub(r"&#?\w{1,10};", lambda found: html.unescape(found[0]), _MARKUP.sub("", text)).strip()


def _attributed(lines: Sequence[TranscriptLine]) -> Iterator[TranscriptLine]:
    """A cue with no name carries on the last speaker's turn."""
    if not any(line.speaker for line in lines):
        raise Refused(
            "The cues name no speakers, as “Name: words” or <v Name>, so the person cannot be told."
        )
    voiced = any(line.marked for line in lines)
    speaker = ""
    for line in lines:
        named = line.marked if voiced else bool(line.speaker)
        speaker = line.speaker if named else speaker
        yield replace(line, speaker=speaker, words=line.words if named else line.whole)
