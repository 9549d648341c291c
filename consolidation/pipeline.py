"""One run from start to finish: think outside any transaction, then apply inside a short one."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import InterfaceError, OperationalError

from config.errors import is_disk_full
from consolidation import runs, snapshots
from consolidation.applying import apply_proposal
from consolidation.learners import configured_learner
from consolidation.learners.interface import Learner, Proposal, Snapshot
from consolidation.offlimits import check_store, screen_held_turns, without_ruled_out
from consolidation.overtaking.linking import find_overtakings
from consolidation.recitals import without_recitals
from consolidation.rollups import roll_up
from consolidation.runs import RunCheckpoint
from consolidation.themes.renewing import may_have_themes
from consolidation.throttle import CrowdedOut
from consolidation.validation import validate
from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.actions.retention import expire_turns
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic
from memory.errors import Missing
from memory.knowledge.scope import scope_of
from memory.models import Audit, ConsolidationRun, Conversation, Overtaking
from memory.providers.errors import ModelError
from memory.search.index import BATCH, embed_missing

logger = logging.getLogger(__name__)

Job = ConsolidationRun.Job

_MOST_EMBEDDED = 1000


def process_run(run: ConsolidationRun, done_with_model: Callable[[], None] = lambda: None) -> None:
    """Work on a claimed run and record how it went. If it is erased meanwhile, nothing is written."""
    with suppress(Missing):
        try:
            _work(run, done_with_model)
        except runs.Superseded:
            runs.put_back(run)
        except CrowdedOut as error:
            runs.defer(run, error.code, error.retry_after)
        except ModelError as error:
            logger.warning("Run %s failed: %s", run.id, error.code)
            runs.fail(run, error.code, error.retry_after)
        except (Missing, InterfaceError, OperationalError) as error:
            # With the database away nothing can be recorded. The lease runs out and the run is taken back.
            if not is_disk_full(error):
                raise
            runs.fail(run, "disk_full")
        except Exception:
            logger.exception("Run %s crashed", run.id)
            runs.fail(run, "internal_error")


def checked_proposal(learner: Learner, snapshot: Snapshot) -> Proposal:
    """What the learner finds, less what the transcript does not bear out or the store rules out."""
    if not any(turn.role == "user" for turn in snapshot.turns):
        return Proposal()
    by_meaning = not learner.judges_meaning
    return without_ruled_out(validate(learner.propose(snapshot), snapshot, by_meaning=by_meaning), snapshot)


def _work(run: ConsolidationRun, done_with_model: Callable[[], None]) -> None:
    learner = configured_learner(RunCheckpoint(run))
    try:
        learned = _think(run, learner)
        done_with_model()
    finally:
        runs.note_usage(run, learner)
    if learned:
        _apply(run, *learned)
    if run.conversation and run.changes.get("readings_added") and not settings.MODEL:
        # Imported here, so that a process loads only the libraries of the learner it uses.
        from consolidation.second_look import take_second_look

        take_second_look(run, run.conversation)
    for_live_call = run.job in (Job.SCREEN, Job.WINDOW)
    if not for_live_call:
        roll_up(run.store)
    # Other runs wait for this one's connection, and a live call's next turns for its screening to end.
    limit = BATCH if for_live_call else _MOST_EMBEDDED
    if embed_missing(run.store_id, limit=limit) == limit:
        queue_upkeep(run.store)
    if run.conversation and run.job == Job.LEARN and not run.store.is_group:
        _link_overtaken(run, run.conversation)
    _finish(run)


def _link_overtaken(run: ConsolidationRun, conversation: Conversation) -> None:
    revisions = runs.revisions_of(run)
    if links := find_overtakings(run.store, conversation):
        _save_overtakings(run, links, revisions)


@atomic
def _save_overtakings(run: ConsolidationRun, links: list[Overtaking], revisions: tuple[int, int]) -> None:
    runs.lock_run(run)
    # Words were forgotten meanwhile, so the offsets may no longer hold.
    if runs.revisions_of(run) != revisions:
        raise runs.Superseded
    Overtaking.objects.bulk_create(links, ignore_conflicts=True)


def _think(run: ConsolidationRun, learner: Learner) -> tuple[snapshots.SnapshotRows, Proposal] | None:
    """All that needs the learner. Gives the proposal, if there is one to apply."""
    if run.job == Job.CHECK:
        check_store(run, learner)
        return None
    if run.job == Job.WINDOW:
        if settings.MODEL:
            # Imported here, so that a process loads only the libraries of the learner it uses.
            from consolidation.window.writing import write_window_lines

            write_window_lines(run, learner.usage)
        return None
    screen_held_turns(run, learner)
    # If the run has changes, an earlier attempt already applied its proposal.
    if run.conversation is None or run.changes:
        return None
    rows = snapshots.read(run, run.conversation)
    proposal = checked_proposal(learner, rows.snapshot)
    return rows, without_recitals(proposal, rows.snapshot, scope_of(run.conversation))


@atomic
def _apply(run: ConsolidationRun, rows: snapshots.SnapshotRows, proposal: Proposal) -> None:
    runs.lock_run(run)
    # `run.changes` is set if this transaction is being retried. The first try changed `rows` in memory,
    # so the run has to start over.
    if runs.revisions_of(run) != rows.revisions or run.changes:
        raise runs.Superseded
    run.changes = {"dropped": proposal.dropped}
    run.changes = apply_proposal(rows, proposal)
    run.checkpoint = None
    run.save(update_fields=["changes", "checkpoint"])
    conversation = rows.conversation
    if not run.store.is_group:
        conversation.learned_through = max((turn.id for turn in rows.turns.values()), default=0)
        conversation.save(update_fields=["learned_through"])


@atomic
def _finish(run: ConsolidationRun) -> None:
    runs.succeed(run)
    conversation = run.conversation
    if conversation is None or conversation.store is None:
        return
    record(run.store, Audit.CONVERSATION_CONSOLIDATED, actor=SYSTEM, target=conversation, **run.changes)
    if may_have_themes(run.store):
        queue_upkeep(run.store)
    if conversation.status == Conversation.Status.CONSOLIDATED and conversation.pal.role.transcript_days == 0:
        expire_turns(conversation.store, conversation.turns.filter(id__lte=conversation.learned_through))
