"""WhatsApp's exported chats. Every message starts with its time, and any other line goes on from above."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions
from memory.imports.formats.fields import WORDS, bare
from memory.imports.formats.grouping import group_conversations
from memory.imports.formats.rows import MessageRow, row_of
from memory.imports.formats.speakers import key_of, known_role
from memory.imports.formats.text import TranscriptLine, is_heading, split_line
from memory.text.cleaning import clean
from memory.text.imported import Place

# An iPhone puts this mark before all that the app wrote itself, in any language.
_APP_MARK = "\u200e"
_DIRECTION = re.compile("[\u200f\u202a-\u202e\u2066-\u2069]")
_STAMPED = re.compile(r"\[([^\[\]]{10,50})\]\s?(.*)|(\d.{9,45}?)(?:\s[-–]|(?<=\d:\d\d):)\s(.*)")
_DATE = re.compile(r"(?<![\d:.])(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})(?![\d:])")
_CLOCK = re.compile(r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?")
_SPEAKER = re.compile(r"(.{1,100}?)(?::(?:\s|$|(?![/\d]))|：)")
_ACTION = re.compile(r"“[^”]*$| (?:changed|created|pinned) (?:the|this|their|a|group)\b")
_HALVES = {bare(word): half for half, words in WORDS["day_halves"].items() for word in words} | {"": "none"}

_NOTICE = re.compile(rf"(?:{'|'.join(WORDS['whatsapp']['messages'])})\.?", re.IGNORECASE)
_PLACEHOLDER = re.compile("|".join(WORDS["whatsapp"]["lines"]), re.IGNORECASE)
_SUFFIX = re.compile(rf"(?:{'|'.join(WORDS['whatsapp']['endings'])})$", re.IGNORECASE)
# Messages that were copied from another chat keep their times and names, and are other people's words.
_COPIED = re.compile(r"\[(?=[^\]]*\d[./-]\d)(?=[^\]]*\d:\d\d)[^\[\]]{9,30}\] [^:]{1,60}: ")
_LONGEST_INSERT = 300
_MOST_TITLE_LINES = 10


def is_whatsapp(texts: Sequence[str], options: ImportOptions) -> bool:
    lines = list(_lines(texts))
    first = next((at for at, line in enumerate(lines[:_MOST_TITLE_LINES]) if line.time), None)
    if first is None or not any(line.speaker for line in lines):
        return False
    if any(
        _APP_MARK in line.whole or _without_inserts(line.words) != line.words for line in lines if line.time
    ):
        return True
    # Other programs' logs look alike, but may give the time of only some turns.
    named = Counter(key_of(line.speaker) for line in lines if line.speaker)
    untimed = [split_line(line.place, line.whole) for line in lines if not line.time]
    labels = Counter(key_of(line.speaker) for line in untimed if line.speaker and not is_heading(line))
    turns = sum(
        count
        for key, count in labels.items()
        if count > 1 or key in named or known_role(key, options.participant, options)
    )
    return 3 * turns < named.total() and not re.match(r"\[\d{4}-", lines[first].whole)


def read_whatsapp(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    messages: list[list[TranscriptLine]] = []
    for line in _lines(source.all_lines()):
        if line.time:
            messages.append([line])
        elif messages:
            messages[-1].append(line)
        else:
            findings.notes["What stands above the first message is taken for a heading."] = ""
    if not messages:
        raise Refused("The file has no line like “14/03/2026, 21:05 - Name: words”.", field="format")
    rows = []
    for first, *rest in messages:
        written = [first.words, *(line.whole for line in rest)]
        own = written[: next((at for at, text in enumerate(written) if _COPIED.match(text)), None)]
        if len(own) < len(written):
            findings.notes["Messages that were pasted in from another chat are left out."] = ""
        whole = "\n".join(own).strip()
        words = _without_inserts(whole) if first.speaker else ""
        if words != whole or not first.speaker:
            findings.notes["What WhatsApp inserts, such as notices and “Media omitted”, is left out."] = ""
        if first.speaker and whole:
            fields = {"speaker": first.speaker, "text": words or whole, "time": first.time}
            row = row_of(first.place, fields, options)
            if isinstance(row, MessageRow):
                row = replace(row, text=row.text if words else "", untidied=clean(whole))
            rows.append(row)
    return group_conversations(rows, options, findings)


def _lines(texts: Sequence[str]) -> Iterator[TranscriptLine]:
    """Those that start a message have a time and, unless they are notices, a speaker."""
    filled = [number for number, text in enumerate(texts, 1) if text]
    # A code fence round the whole file, as against one in a message.
    ends = filled[:1] + filled[-1:] if filled and texts[filled[0] - 1].startswith("```") else []
    for number, text in enumerate(texts, 1):
        if text and not (number in ends and text.startswith("```")):
            yield _split(TranscriptLine(Place(number), text))


def _split(line: TranscriptLine) -> TranscriptLine:
    found = _STAMPED.match(_DIRECTION.sub("", line.whole))
    if not found:
        return line
    stamp, rest = found[1] or found[3], found[2] or found[4] or ""
    date = _DATE.search(stamp)
    beside = stamp.replace(date[0], " ") if date else ""
    if not (date and (clock := _CLOCK.search(beside))):
        return line
    named = _SPEAKER.match(rest)
    # In the notice `Ben changed the subject to "Plans: May"`, the colon is inside the quotes.
    if named and (named[1].count('"') % 2 or _ACTION.search(named[1])):
        named = None
    if half := _HALVES.get(bare(beside.replace(clock[0], " "))):
        day = ("-" if len(date[1]) == 4 else date[2]).join(date.group(1, 3, 4))
        written = f"{day} {clock[0].replace('.', ':')} {half}".removesuffix(" none")
        stamp = re.sub(r"\d", lambda digit: str(int(digit[0])), written)
    elif not named or len(re.findall(r"[,;|\t]", stamp)) > 1:
        return line
    if not named:
        return replace(line, time=stamp)
    speaker, words = named[1].strip(f"*_ {_APP_MARK}"), rest[named.end() :]
    is_bold = named[1].startswith("**") and not named[1].endswith("**")
    return replace(
        line, speaker=speaker, words=(words.removeprefix("**") if is_bold else words).strip(), time=stamp
    )


def _without_inserts(words: str) -> str:
    """What the speaker wrote themselves, which may be an attachment's caption."""
    lines = words.split("\n")
    ending = _SUFFIX.search(lines[-1][-_LONGEST_INSERT:])
    lines[-1] = lines[-1].removesuffix(ending[0] if ending else "").rstrip(f" {_APP_MARK}")
    first = lines[0].lstrip(_APP_MARK)
    if _PLACEHOLDER.fullmatch(first[:_LONGEST_INSERT]):
        lines[0] = ""
    elif (
        words.startswith(_APP_MARK)
        or first == "POLL:"
        or _NOTICE.fullmatch("\n".join(lines)[:_LONGEST_INSERT])
    ):
        return ""
    return "\n".join(lines).strip()
