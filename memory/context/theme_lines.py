"""A context's line for each of the themes that have come up lately."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from memory.context import tracked_sql
from memory.context.lines import HEADINGS, ContextLine
from memory.context.phrasing import WORDS, quoted, short_day
from memory.models import Store

MOST_THEMES = 2
LIVE_DAYS = 45

IDS = f"""
    SELECT id {tracked_sql.served("theme")}
      AND happened_at >= %(at)s::timestamptz - interval '{LIVE_DAYS} days'
    ORDER BY value DESC, happened_at DESC, name LIMIT {MOST_THEMES}"""


def theme_lines(store: Store, rows: Sequence[Any], at: datetime) -> Iterator[ContextLine]:
    for place, row in enumerate(sorted(rows, key=lambda row: (row.value, row.happened_at), reverse=True)):
        first, last = (
            short_day(moment.astimezone(at.tzinfo).date(), at.date())
            for moment in (row.said_at, row.happened_at)
        )
        line = WORDS["themes"]["line"].format(
            name=quoted(row.name), count=int(row.value), first=first, last=last
        )
        yield ContextLine(HEADINGS["themes"], line, "event", row.id, store.id, place)
