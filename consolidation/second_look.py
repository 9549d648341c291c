"""Going over a store's other conversations again, when the built-in learner has opened a series.

"Yes, 39" is no reading until something says what is being measured. So neither a terse beginning nor the
order of upload loses a point, and the learner can afford to open a series only when it is sure.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from django.db import InterfaceError, OperationalError
from django.db.models.functions import Left

from consolidation import runs, snapshots
from consolidation.applying.readings import add_readings
from consolidation.applying.writer import ItemWriter
from consolidation.known_series import MOST_TURNS, learned_turns
from consolidation.learners.builtin.classifier import VectorCache
from consolidation.learners.builtin.labelling import label_units
from consolidation.learners.builtin.readings.finding import find_readings
from consolidation.learners.builtin.readings.joining import fit_of
from consolidation.learners.builtin.units import LECTURE, read_units
from consolidation.learners.interface import KnownSeries, NewReading, Proposal, Snapshot
from consolidation.offlimits import without_ruled_out
from consolidation.validation import validate
from memory.db.transactions import atomic
from memory.errors import Missing
from memory.forgetting.guards import guarded_terms
from memory.language.quantities import find_quantities
from memory.language.terms import content_terms
from memory.models import ConsolidationRun, Conversation, Store, TimelineEvent, Turn
from memory.over_time.catalogue import key_of
from memory.over_time.series import plain_name
from memory.over_time.themes import disputed_turns, is_whole

logger = logging.getLogger(__name__)

T = TypeVar("T")

MOST_CONVERSATIONS = 12
_FARTHEST = 1.2
_TRIES = 3
_ADDED = "readings_added_elsewhere"


def take_second_look(run: ConsolidationRun, conversation: Conversation) -> None:
    """Call it outside any transaction, once the conversation's own readings are saved.

    The conversation has been learned from by then, so a fault here does not fail or repeat its run.
    """
    try:
        for _ in range(_TRIES):
            with suppress(runs.Superseded):
                return _look(run, conversation)
    except (Missing, InterfaceError, OperationalError):
        raise
    except Exception:
        logger.exception("The second look of run %s crashed", run.id)


def _look(run: ConsolidationRun, conversation: Conversation) -> None:
    revisions = runs.revisions_of(run)
    if not (opened := _opened_by(conversation, run.store)):
        return
    turns = learned_turns(run.store, conversation).filter(role=Turn.Role.USER)
    said = turns.values_list("conversation_id", Left("text", LECTURE))[:MOST_TURNS]
    disputed = disputed_turns(run.store)
    for other in Conversation.objects.filter(id__in=worth_a_look(said, opened)).order_by("started_at"):
        rows = snapshots.read(run, other)
        # A number that is left where words were taken out or disputed may be the very one that was meant.
        is_intact = all(is_whole(turn) and turn.id not in disputed for turn in rows.turns.values())
        if is_intact and (readings := missed_readings(rows.snapshot, opened)):
            run.changes = _save(run, rows, readings, revisions)


def worth_a_look(said: Iterable[tuple[T, str]], opened: Sequence[KnownSeries]) -> list[T]:
    """The first few conversations in which the person said a number of a fitting unit and size."""
    found: dict[T, None] = {}
    for conversation, text in said:
        quantities = find_quantities(text) if conversation not in found else ()
        fits = (fit_of(quantity, series) for quantity in quantities for series in opened)
        if any(fit and fit.distance < _FARTHEST for fit in fits):
            found[conversation] = None
            if len(found) == MOST_CONVERSATIONS:
                break
    return list(found)


def missed_readings(snapshot: Snapshot, opened: Sequence[KnownSeries]) -> list[NewReading]:
    vectors, (own, pal) = VectorCache(), read_units(snapshot.turns)
    label_units(own, snapshot, vectors)
    keys = {key_of(series.name) for series in opened}
    found = [new for new in find_readings(snapshot, own, pal, vectors) if key_of(new.name) in keys]
    return without_ruled_out(validate(Proposal(readings=found), snapshot), snapshot).readings


def _opened_by(conversation: Conversation, store: Store) -> list[KnownSeries]:
    """The series that have no reading from anywhere else, unless their subject was lately forgotten."""
    readings = store.events.served(TimelineEvent.Kind.READING)
    own = readings.filter(conversation=conversation)
    others = readings.exclude(conversation=conversation).filter(name__in=own.values("name"))
    rows = own.exclude(name__in=others.values("name")).values_list("name", "unit", "value")
    found = [KnownSeries(plain_name(name, unit), unit, [v]) for name, unit, v in rows if v is not None]
    if not found:
        return []
    was_forgotten = guarded_terms(store)
    return [series for series in found if not any(map(was_forgotten, content_terms(series.name)))]


@atomic
def _save(
    run: ConsolidationRun,
    rows: snapshots.SnapshotRows,
    readings: Sequence[NewReading],
    revisions: tuple[int, int],
) -> dict[str, int]:
    """Gives the run's changes with these counted in."""
    runs.lock_run(run)
    # Since the look began, words may have been forgotten, or the conversation moved to someone else.
    if runs.revisions_of(run) != revisions:
        raise runs.Superseded
    add_readings(writer := ItemWriter(rows), readings)
    changes = run.changes
    if added := writer.counts["readings_added"]:
        changes = changes | {_ADDED: changes.get(_ADDED, 0) + added}
        ConsolidationRun.objects.filter(id=run.id).update(changes=changes)
    return changes
