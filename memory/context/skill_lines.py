"""A context's line for each of the skills that are due for review."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from memory.context import tracked_sql
from memory.context.lines import HEADINGS, ContextLine
from memory.context.phrasing import WORDS, inert, marked, quoted, short_day, source_mark
from memory.models import Store
from memory.over_time.attempt_text import OUTCOME_WORDS
from memory.over_time.skills import HELP_REACH

MOST_SKILLS = 3
# A skill that nobody has taken up for this long after its date makes way for those of today's lessons.
LEFT_BEHIND_DAYS = 60

_NEWEST_FIRST = "ORDER BY happened_at DESC, said_at DESC, id DESC"
# The latest attempt at each of those skills, and the latest that says what helped.
IDS = f"""
    SELECT shown.id
    FROM (
        SELECT latest.id, latest.name
        FROM ({tracked_sql.latest_of_each("attempt")}) AS latest
        WHERE review_on <= %(today)s::date
        ORDER BY
            greatest(%(today)s::date - review_on, {LEFT_BEHIND_DAYS}),
            outcome = 'managed', review_on, name
        LIMIT {MOST_SKILLS}
    ) AS due,
    LATERAL (
        SELECT due.id UNION ALL (
            SELECT id FROM (
                SELECT id, helped_by, happened_at, said_at {tracked_sql.served("attempt")} AND name = due.name
                {_NEWEST_FIRST} LIMIT {HELP_REACH}
            ) AS recent WHERE helped_by <> '' {_NEWEST_FIRST} LIMIT 1
        )
    ) AS shown"""

_WORDS = WORDS["skills"]


def skill_lines(store: Store, rows: Sequence[Any], at: datetime) -> Iterator[ContextLine]:
    in_order = sorted(rows, key=lambda row: (row.name, row.happened_at, row.said_at, row.id))
    skills = [list(attempts) for _, attempts in groupby(in_order, lambda row: row.name)]
    skills.sort(key=lambda attempts: (attempts[-1].outcome == "managed", attempts[-1].review_on))
    for place, attempts in enumerate(skills):
        line = _line(attempts[-1], attempts[0], at)
        yield ContextLine(HEADINGS["skills"], line, "event", attempts[-1].id, store.id, place)


def _line(latest: Any, helped: Any, at: datetime) -> str:
    today = at.date()
    day = short_day(latest.happened_at.astimezone(at.tzinfo).date(), today)
    line = _WORDS["line"].format(name=inert(latest.name), outcome=OUTCOME_WORDS[latest.outcome], day=day)
    if not helped.helped_by:
        return marked(line, source_mark(latest, None, today))
    what_helped = _WORDS["helped"].format(what=quoted(helped.helped_by))
    marks = [source_mark(attempt, None, today) for attempt in (latest, helped)]
    if marks[0] == marks[1]:
        return marked(f"{line}. {what_helped}", marks[0])
    return f"{marked(line, marks[0])}. {marked(what_helped, marks[1])}"
