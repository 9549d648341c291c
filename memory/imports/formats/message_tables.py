"""A table with a message in each row."""

from collections.abc import Iterable, Iterator

from memory.errors import Refused
from memory.imports.formats.decoding import TextFile
from memory.imports.formats.entries import Entry, Findings, ImportOptions, Problem
from memory.imports.formats.fields import (
    is_nothing,
)
from memory.imports.formats.rows import MessageRow, group_conversations, row_of
from memory.imports.formats.tables import check_tag_column, find_header, imported_rows


def read_csv(source: TextFile, options: ImportOptions, findings: Findings) -> Iterator[Entry]:
    header = find_header(source.head())
    header = header and header.with_name_as("speaker")
    if header is None or not {"speaker", "text"} <= set(header.fields):
        raise Refused(
            "A table of messages needs a header with the columns role (or speaker) and content (or text). "
            "A table of pins needs participant_tag and memory (or note)."
        )
    check_tag_column(header)
    rows = (
        row if isinstance(row, Problem) else row_of(*row, options)
        for row in imported_rows(source, header, findings)
    )
    return group_conversations(_all_placed(rows), options, findings)


def _all_placed(rows: Iterable[MessageRow | Problem]) -> Iterator[MessageRow | Problem]:
    """Merged cells leave an id on a conversation's first row alone. The other rows would all run together."""
    has_ids = False
    for row in rows:
        if isinstance(row, MessageRow):
            if has_ids and not row.conversation and is_nothing(row.time):
                raise Refused(
                    f"The row at {row.place} has no conversation id, and no time to place it by. "
                    "Fill in the id on every row."
                )
            has_ids = has_ids or bool(row.conversation)
        yield row
