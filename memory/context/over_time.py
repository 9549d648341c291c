"""The one place where measures, skills and themes join a context.

Their rows come with the statement that loads the events, so they cost no query. Each part chooses a bounded
number, and a store that has none pays for one look into an index.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memory.context import measure_lines, skill_lines, theme_lines
from memory.context.budget import ContextBuilder
from memory.context.lines import ContextLine
from memory.models import Store


class Part(NamedTuple):
    kind: str
    heading: str
    """Its key under `headings` in phrasing.toml."""
    ids: str
    """A SELECT of the ids to load. It may use %(store)s, %(at)s and %(today)s, and `tracked_sql`."""
    lines: Callable[[Store, Sequence[Any], datetime], Iterable[ContextLine]]
    """From those rows, best first."""
    share: float
    """The most that it may take of what is left of the budget."""


PARTS = [
    Part("attempt", "skills", skill_lines.IDS, skill_lines.skill_lines, 0.3),
    Part("reading", "measures", measure_lines.IDS, measure_lines.measure_lines, 0.25),
    Part("theme", "themes", theme_lines.IDS, theme_lines.theme_lines, 0.15),
]


def chosen() -> str:
    """The condition on the events' table for the rows of all the parts."""
    ids = " UNION ALL ".join(f"({part.ids})" for part in PARTS)
    return f"""
        EXISTS (
            SELECT FROM memory_timelineevent
            WHERE store_id = %(store)s AND kind IN ('reading', 'attempt', 'theme') AND next_at IS NULL
        ) AND id = ANY(ARRAY({ids}))"""


def offer_lines(
    builder: ContextBuilder, store: Store, rows: Sequence[Any], at: datetime, *, scale: float = 1.0
) -> None:
    for part in PARTS:
        if own := [row for row in rows if row.kind == part.kind]:
            builder.offer(part.lines(store, own, at), part.share * scale)
