"""What each column of a table holds: as its heading says, or as the options choose."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from memory.errors import Refused
from memory.imports.formats.entries import MOST_LISTED, Column, Findings, ImportOptions
from memory.imports.formats.fields import WORDS, bare, positions_of
from memory.imports.formats.speakers import ROLE_WORDS
from memory.imports.formats.tables import SEPARATORS, BrokenQuotes, Header, find_header, split_rows
from memory.screening.secrets import mask_text
from memory.text.cleaning import clean, shorten

UNREAD = "none"
COLUMN_KINDS = {
    "tag": "Participant tag",
    "name": "Name",
    "lastname": "Last name, or what else tells namesakes apart",
    "contact": "E-mail address or phone number",
    "conversation": "Conversation id",
    "speaker": "Speaker or role",
    "recipient": "Recipient",
    "text": "Words",
    "time": "Time",
    "date": "Date",
    "utc": "Time in UTC",
    "started": "Start of the conversation",
    "zone": "Time zone",
    "pal": "pal_id",
    "pin": "Pin",
    "key": "Pin's key",
    "hidden": "Pin is hidden",
    "visible": "Pin is visible",
    "expires": "Pin's expiry",
    UNREAD: "Not read",
}

# A heading that names no field, and that no note or question is about.
_IGNORED = "-"
_ROWS_TO_TELL_BY = 50
_LONGEST_HEADING = 60
_NEARLY_ALL = 0.75


def header_of(head: str, options: ImportOptions, findings: Findings) -> Header | None:
    """The table's header, in which each column that the options choose has the name of its kind."""
    header = find_header(head) or find_unknown_header(head)
    if header is None:
        return None
    try:
        header = with_choices(header, options, head)
    finally:
        findings.columns = _described(header)
    return header


def find_unknown_header(head: str) -> Header | None:
    """The first full row of a text that is a table by its shape alone."""
    found = []
    for separator in SEPARATORS:
        with suppress(BrokenQuotes):
            rows = list(islice(split_rows(head.splitlines(True), separator, strict=False), _ROWS_TO_TELL_BY))
            widths = Counter(len(cells) for _place, cells in rows if len(cells) > 1)
            for width, count in widths.most_common(1):
                full = (
                    (at, cells)
                    for at, cells in rows
                    if len(cells) == width and all(map(str.strip, cells[1:]))
                )
                if count > 1 and count >= _NEARLY_ALL * len(rows) and (first := next(full, None)):
                    line = first[0].number + "".join(first[1]).count("\n")
                    found.append(Header(line, separator, tuple(map(str.strip, first[1]))))
    return max(found, key=lambda header: len(header.names), default=None)


def with_choices(header: Header, options: ImportOptions, head: str = "") -> Header:
    if not options.columns:
        return header
    written = header.written or header.names
    chosen = {_position(written, heading): kind for kind, heading in options.columns}
    if None in chosen:
        raise Refused("A column that was chosen is not in the file.", field="columns")
    if any(count > 1 for kind, count in Counter(chosen.values()).items() if kind != UNREAD):
        raise Refused("Two columns were chosen for the same thing.", field="columns")
    speaker = next((at for at, kind in chosen.items() if kind == "speaker"), None)
    is_data = speaker is not None and _is_a_speaker(header, speaker, head)
    names = []
    for at, name in enumerate(header.names):
        if at in chosen:
            names.append(_IGNORED if chosen[at] == UNREAD else WORDS["fields"][chosen[at]][0])
        else:
            is_displaced = is_data or set(positions_of((name,))).intersection(chosen.values())
            names.append(_IGNORED if is_displaced else name)
    if is_data:
        line = header.line - 1 - "".join(written).count("\n")
        return Header(line, header.separator, tuple(names), tuple(map(str, range(1, len(names) + 1))))
    return replace(header, names=tuple(names), written=written)


def _position(headings: tuple[str, ...], wanted: str) -> int | None:
    """By its number from the left, or by its heading."""
    if wanted.isdecimal() and len(wanted) < 5 and 0 < int(wanted) <= len(headings):
        return int(wanted) - 1
    found = (at for at, name in enumerate(headings) if (bare(name) or name) == (bare(wanted) or wanted))
    return next(found, None)


def _is_a_speaker(header: Header, at: int, head: str) -> bool:
    """Whether the first row is a message already, so that the table has no header."""
    rows = split_rows(head.splitlines(True), header.separator, skip=header.line, tidy=True, strict=False)
    below = {cells[at] for _place, cells in rows if at < len(cells) and tuple(cells) != header.names}
    heading = header.names[at]
    return heading in below or (
        bare(heading) in ROLE_WORDS and len(header.fields) < 2 and "text" not in header.fields
    )


def _described(header: Header) -> list[Column]:
    kinds = {at: kind for kind, at in header.fields.items() if kind in COLUMN_KINDS}
    # A table with no header has a message in its first row.
    return [
        Column(at + 1, shorten(mask_text(clean(heading)), _LONGEST_HEADING), kinds.get(at, UNREAD))
        for at, heading in enumerate((header.written or header.names)[:MOST_LISTED])
        if heading.strip() or at in kinds
    ]
