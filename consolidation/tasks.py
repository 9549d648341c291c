"""What django-q2 runs. Tasks take no arguments and return nothing, so the queue's rows hold no text."""

import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from config.locks import try_lock
from consolidation import runs
from consolidation.dispatcher import Dispatcher
from consolidation.group_corrections import release_corrections
from consolidation.pipeline import process_run
from consolidation.rollups import roll_up
from consolidation.themes.renewing import renew_themes
from consolidation.window.selecting import select_for_one_call
from memory.access.actors import SYSTEM
from memory.actions.conversations import time_out_conversation
from memory.actions.retention import apply_retention
from memory.actions.topic_clearing import finish_clearing
from memory.db.queue import task, wake_for_upkeep, wake_for_windows, wake_workers
from memory.errors import Missing
from memory.models import Conversation, Store
from memory.providers.embedder import search_embedder
from memory.search.index import embed_missing, lacking_vectors

# A task takes new work for this long and then queues another, so that schedules get their turn.
SHIFT_SECONDS = 20
POLL_SECONDS = 0.25
VECTORS_AT_ONCE = 2000


def work_once() -> bool:
    """Do one store's upkeep, one call's excerpts and one run. Says whether there was any of them."""
    kept = _upkeep() | select_for_one_call()
    if run := runs.claim_next():
        with runs.leased(lambda: [run]):
            process_run(run)
    return kept or run is not None


@task
def drain() -> None:
    runs.revive()
    if settings.MODEL:
        _overlap_runs()
    else:
        _take_runs_in_turn()


def _overlap_runs() -> None:
    """One worker makes all of a machine's calls, which leaves the others free for schedules and webhooks."""
    if lock := try_lock(settings.DATA_DIR / "dispatcher.lock"):
        with lock:
            Dispatcher().work_until_idle()
        # A wake-up that came as the dispatcher was leaving found the lock taken.
        if runs.any_claimable():
            wake_workers()


def _take_runs_in_turn() -> None:
    """The built-in learner computes where a model would wait, so each worker takes one run at a time."""
    until = time.monotonic() + SHIFT_SECONDS
    while time.monotonic() < until:
        if work_once():
            continue
        # The sweep comes round only once a minute, too slow for a short back-off.
        wait = runs.seconds_until_next()
        if wait is None or wait > SHIFT_SECONDS:
            if not work_once():
                return
        else:
            time.sleep(min(wait, POLL_SECONDS))
    wake_workers()


@task
def keep_up() -> None:
    """Finish clearing stores of new topics, and renew the roll-ups, vectors and themes that need it."""
    # One worker at a time, so that large stores cannot leave a live call's screening with none.
    if not (lock := try_lock(settings.DATA_DIR / "upkeep.lock")):
        return
    until = time.monotonic() + SHIFT_SECONDS
    with lock:
        while (finish_clearing() or _upkeep()) and time.monotonic() < until:
            pass
    if Store.objects.filter(needs_upkeep=True).exists():
        wake_for_upkeep()


@task
def keep_windows() -> None:
    """Choose excerpts for the running summaries of the calls that have grown."""
    until = time.monotonic() + SHIFT_SECONDS
    while select_for_one_call():
        if time.monotonic() > until:
            wake_for_windows()
            return


@task
def sweep() -> None:
    """End idle conversations, and pick up work whose wake-up was lost: runs, roll-ups and vectors."""
    idle_since = timezone.now() - timedelta(minutes=settings.IDLE_MINUTES)
    for conversation in Conversation.objects.filter(ended_at=None, last_activity_at__lt=idle_since)[:5000]:
        with suppress(Missing):
            time_out_conversation(conversation, idle_since, actor=SYSTEM)
    runs.revive()
    wake_for_upkeep()
    if Conversation.objects.filter(window_due=True).exists():
        wake_for_windows()
    for _ in range(int(settings.Q_CLUSTER["workers"])):
        wake_workers()


@task
def expire() -> None:
    apply_retention(timezone.now())


def _upkeep() -> bool:
    store = Store.objects.filter(needs_upkeep=True).first()
    if store is None:
        return False
    # Cleared first: a change made while this runs sets it again.
    if Store.objects.filter(id=store.id, needs_upkeep=True).update(needs_upkeep=False):
        with suppress(Missing):
            release_corrections(store)
            roll_up(store)
            # In parts, or a large import would keep schedules and webhooks from this worker for minutes.
            left = lacking_vectors(search_embedder()).filter(store=store)
            if embed_missing(store.id, limit=VECTORS_AT_ONCE) and left.exists():
                Store.objects.filter(id=store.id).update(needs_upkeep=True)
            else:
                renew_themes(store)
    return True
