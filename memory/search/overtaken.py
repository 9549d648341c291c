"""Marks on what no longer holds. They are read in the statement that loads a hit, and cost no query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args
from uuid import UUID

from memory.text.spans import Span

Reason = Literal["disputed", "changed", "settled", "lapsed", "likely"]
REASONS: tuple[Reason, ...] = get_args(Reason)


class Words(NamedTuple):
    turn_id: int
    span: Span


@dataclass(frozen=True)
class Mark:
    reason: Reason
    span: Span | None = None
    """The words that it is about, in a turn. A fact or an event is marked as a whole."""
    successor: Words | UUID | None = None
    """The later words, or the fact or event, that took their place."""
    is_history: bool = False
    """Whether the store itself has stopped serving the item that was learned from them."""


_IS_IN_ORDER = """(SELECT said_at FROM memory_turn WHERE id = link.later_id)
    >= (SELECT said_at FROM memory_turn WHERE id = link.turn_id)"""

# Of the turn `found`, at the time `at`. A summary's sources say nothing of whether their words hold.
TURN_MARKS = f"""(SELECT json_agg(mark) FROM (
    SELECT * FROM (
        SELECT CASE
            WHEN fact.marked_wrong OR event.marked_wrong THEN 'disputed'
            WHEN fact.ended <> '' OR event.superseded THEN 'changed'
            WHEN fact.contradicts_id IS NOT NULL AND (
                SELECT expires_at IS NULL OR expires_at > %(at)s
                FROM memory_pinnedmemory WHERE id = fact.contradicts_id
            ) THEN 'disputed'
            WHEN fact.valid_until <= %(at)s THEN 'lapsed'
            WHEN event.follow_up = 'resolved' THEN 'settled'
        END AS reason, ARRAY[source.start, source."end"] AS span,
        coalesce(fact.replaced_by_id, event.replaced_by_id) AS item, NULL::bigint[] AS later
        FROM memory_source source
        LEFT JOIN memory_profilefact fact ON fact.id = source.fact_id
        LEFT JOIN memory_timelineevent event ON event.id = source.event_id
        WHERE source.turn_id = found.id AND source.store_id = found.store_id
            AND source.sentence_id IS NULL AND NOT source.withdrawn AND event.kind IS DISTINCT FROM 'theme'
    ) learned WHERE reason IS NOT NULL
    UNION ALL
    SELECT link.reason, ARRAY[link.start, link."end"], NULL,
        ARRAY[link.later_id, link.later_start, link.later_end]
    FROM memory_overtaking link WHERE link.turn_id = found.id AND {_IS_IN_ORDER}
) mark)"""

_LATER_WORDS = """SELECT json_build_object(
    'reason', link.reason, 'later', ARRAY[link.later_id, link.later_start, link.later_end])
FROM memory_source source
JOIN memory_overtaking link ON link.turn_id = source.turn_id AND link.store_id = source.store_id
    AND link.start < source."end" AND source.start < link."end"
JOIN memory_turn later ON later.id = link.later_id
WHERE source.{owner}_id = {table}.id AND NOT source.withdrawn
    AND later.said_at >= {table}.confirmed_at AND ({condition})
    AND NOT EXISTS (SELECT FROM memory_source WHERE {owner}_id = {table}.id AND turn_id = later.id)
ORDER BY later.said_at DESC LIMIT 1"""
# "My X200 keeps dropping out" tells of a fault and of a router. Settling the one leaves the other true.
FACT_MARK = _LATER_WORDS.format(
    owner="fact",
    table="memory_profilefact",
    condition="""memory_profilefact.ended <> '' OR link.reason <> 'settled' OR NOT EXISTS (
        SELECT FROM memory_source WHERE turn_id = source.turn_id AND event_id IS NOT NULL
            AND sentence_id IS NULL AND start < source."end" AND source.start < "end")""",
)
EVENT_MARK = _LATER_WORDS.format(owner="event", table="memory_timelineevent", condition="true")


def read_mark(row: dict[str, Any]) -> Mark:
    """From an element of `TURN_MARKS`, or from `FACT_MARK` or `EVENT_MARK`."""
    later, item, span = row["later"], row.get("item"), row.get("span")
    return Mark(
        row["reason"],
        Span(*span) if span else None,
        Words(later[0], Span(*later[1:])) if later else UUID(item) if item else None,
        is_history=not later and row["reason"] != "settled",
    )


def reason_of(marks: Sequence[Mark]) -> Reason | None:
    """The weightiest."""
    return min((mark.reason for mark in marks), key=REASONS.index, default=None)
