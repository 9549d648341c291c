"""A run's way through the run table: claimed under a lease, then succeeded, put back or failed."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID, uuid4

from django.db import Error, IntegrityError, connection, transaction
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from consolidation.health import next_deferral, next_try
from consolidation.learners.interface import Learner, Snapshot
from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.actions.conversations import settle_status
from memory.db.prepared import AT, fetch, to_sql
from memory.db.transactions import atomic, lock_conversation, lock_store
from memory.errors import Missing
from memory.models import Account, Audit, ConsolidationRun

State = ConsolidationRun.State

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 4
_DEATHS_TO_SUSPECT = 2

_LOCK_CLAIMED = """
SELECT 1 FROM memory_consolidationrun WHERE id = %(id)s AND claim = %(claim)s AND state = 'running' FOR UPDATE
"""


class Superseded(Exception):
    """The store changed under the learner, so its proposal is out of date."""


def claim_next() -> ConsolidationRun | None:
    return claim(screening=True) or claim(screening=False)


def claim(*, screening: bool, suspects: bool = True) -> ConsolidationRun | None:
    """Start the screening that has waited longest, or else the next of the other runs.

    Those go live before bulk, then by the account that has waited longest, and each store's in order.
    """
    for _ in range(3):
        candidates = _candidates(screening, suspects)
        if not candidates:
            return None
        for run_id in candidates:
            now = timezone.now()
            due = ConsolidationRun.objects.filter(id=run_id, state=State.PENDING, due_at__lte=now)
            # The attempt is counted first, so that a run which kills its worker still runs out of them.
            with suppress(IntegrityError), transaction.atomic():
                taken = _unlocked(due).update(
                    state=State.RUNNING,
                    claim=uuid4(),
                    due_at=now + LEASE,
                    started_at=now,
                    attempts=F("attempts") + 1,
                )
                if taken:
                    return _with_relations().get(id=run_id)
    return None


def any_claimable() -> bool:
    return bool(_candidates(True, True) or _candidates(False, True))


def is_suspect(run: ConsolidationRun) -> bool:
    """Whether two workers died with this claimed run. Such runs take turns, so the cause fails alone."""
    return run.error_code == "worker_died" and run.counted_attempts > _DEATHS_TO_SUSPECT


@contextmanager
def leased(held: Callable[[], Iterable[ConsolidationRun]]) -> Iterator[None]:
    """Renew these runs' leases for as long as this process lives and works on them."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(RENEW_SECONDS):
            claims = [run.claim for run in held()]
            with suppress(Error), transaction.atomic():
                running = ConsolidationRun.objects.filter(state=State.RUNNING, claim__in=claims)
                _unlocked(running).update(due_at=timezone.now() + LEASE)
            connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()


def lock_run(run: ConsolidationRun) -> None:
    """Take the run's locks. Raises Missing if it was erased or has been given to another worker."""
    if run.conversation:
        lock_conversation(run.conversation)
    lock_store(run.store)
    if not fetch(_LOCK_CLAIMED, {"id": run.id, "claim": run.claim}):
        raise Missing("run")


def revisions_of(run: ConsolidationRun) -> tuple[int, int]:
    """The revisions of the run's store and of the person's own store, as of the last `lock_run`."""
    own = run.conversation.store if run.conversation else None
    return run.store.revision, (own or run.store).revision


def let_learning_go_first(run: ConsolidationRun) -> None:
    """Between the parts of a long job. Raises Superseded, which puts it back behind the calls that wait."""
    waiting = run.store.runs.filter(state=State.PENDING, bulk=False, conversation__isnull=False)
    if latest := waiting.aggregate(latest=Max("about"))["latest"]:
        _claimed(run).update(about=latest + timedelta(microseconds=1))
        raise Superseded


@atomic
def note_usage(run: ConsolidationRun, learner: Learner) -> None:
    ConsolidationRun.objects.filter(id=run.id).update(
        learner=learner.name,
        model_calls=F("model_calls") + learner.usage.calls,
        input_tokens=F("input_tokens") + learner.usage.input_tokens,
        output_tokens=F("output_tokens") + learner.usage.output_tokens,
    )


@atomic
def succeed(run: ConsolidationRun) -> None:
    lock_run(run)
    _leave(run, state=State.SUCCEEDED, due_at=None, finished_at=timezone.now(), error_code="")


@atomic
def put_back(run: ConsolidationRun) -> None:
    """Start over at once, at no cost in attempts."""
    lock_run(run)
    _leave(run, state=State.PENDING, due_at=timezone.now(), uncounted_attempts=F("uncounted_attempts") + 1)


@atomic
def defer(run: ConsolidationRun, code: str, retry_after: float | None = None) -> None:
    """Wait for a busy server to have room. Only if that keeps happening does it cost attempts."""
    wait = next_deferral(run.deferrals, retry_after)
    if wait is None:
        fail(run, code, retry_after)
        return
    lock_run(run)
    _leave(
        run,
        state=State.PENDING,
        due_at=timezone.now() + wait,
        error_code=code,
        deferrals=F("deferrals") + 1,
        uncounted_attempts=F("uncounted_attempts") + 1,
    )


@atomic
def fail(run: ConsolidationRun, code: str, retry_after: float | None = None) -> None:
    lock_run(run)
    now = timezone.now()
    failed, wait = next_try(code, run.counted_attempts, retry_after)
    if failed and run.finished_at is None:
        record(run.store, Audit.RUN_FAILED, actor=SYSTEM, target=run.conversation, attempts=run.attempts)
    _leave(
        run,
        state=State.FAILED if failed else State.PENDING,
        due_at=now + wait if wait else None,
        finished_at=now if failed else None,
        error_code=code,
        uncounted_attempts=run.uncounted_attempts,
    )


def save_progress(run: ConsolidationRun, **progress: Any) -> None:
    """The caller holds the run's locks. Its attempts start afresh, or a long job could run out of them."""
    changes = {"uncounted_attempts": run.attempts - 1, "deferrals": 0, **progress}
    _claimed(run).update(**changes)
    for name, value in changes.items():
        setattr(run, name, value)


def revive() -> None:
    """Take back the runs of dead workers, and try again what failed through an outage."""
    overdue = _with_relations().filter(due_at__lt=timezone.now())
    overdue.filter(state=State.FAILED).update(state=State.PENDING)
    for run in overdue.filter(state=State.RUNNING):
        with suppress(Missing):
            _take_back(run)


@atomic
def _take_back(run: ConsolidationRun) -> None:
    lock_run(run)
    if not _claimed(run).filter(due_at__lt=timezone.now()).exists():
        return
    if run.error_code != "worker_died":
        # The tries that went on a failing model must not make one dead worker the end of it.
        run.uncounted_attempts = run.attempts - 1
    fail(run, "worker_died")


def seconds_until_next() -> float | None:
    """How long until the next run that is backing off falls due."""
    now = timezone.now()
    waiting = ConsolidationRun.objects.filter(state=State.PENDING, due_at__gt=now)
    due_at = waiting.order_by("due_at").values_list("due_at", flat=True).first()
    return (due_at - now).total_seconds() if due_at else None


def _candidates(screening: bool, suspects: bool) -> list[UUID]:
    # Not a prepared statement: a plan made while the table was empty would be kept through a burst.
    with connection.cursor() as cursor:
        cursor.execute(_candidates_sql(screening, suspects), {"at": timezone.now()})
        return [run_id for (run_id,) in cursor.fetchall() if run_id]


@cache
def _candidates_sql(screening: bool, suspects: bool) -> str:
    """Built once, since workers poll with it and the ORM takes longer than PostgreSQL."""
    is_screening = Q(job=ConsolidationRun.Job.SCREEN.value)
    runs = ConsolidationRun.objects.filter(is_screening if screening else ~is_screening)
    in_store = runs.filter(store=OuterRef("store"))
    ready = runs.filter(~Exists(in_store.filter(state="running")), state="pending", due_at__lte=AT)
    if not suspects:
        ready = ready.exclude(
            error_code="worker_died", attempts__gte=F("uncounted_attempts") + _DEATHS_TO_SUSPECT
        )
    if screening:
        return to_sql(ready.order_by("due_at").values_list("id")[:4])
    earlier = Q(about__lt=OuterRef("about")) | Q(
        about=OuterRef("about"), created_at__lt=OuterRef("created_at")
    )
    ready = ready.filter(
        ~Exists(in_store.filter(earlier, state="pending", bulk=OuterRef("bulk"))), account=OuterRef("id")
    ).order_by("bulk", "due_at")
    started = runs.filter(account=OuterRef("id"), started_at__isnull=False).order_by("-started_at")
    accounts = Account.objects.filter(Exists(runs.filter(account=OuterRef("id"), state="pending"))).annotate(
        run_id=Subquery(ready.values("id")[:1]),
        only_bulk=~Exists(ready.filter(bulk=False)),
        served_at=Subquery(started.values("started_at")[:1]),
    )
    return to_sql(accounts.order_by("only_bulk", F("served_at").asc(nulls_first=True)).values_list("run_id"))


def _unlocked(runs: QuerySet[ConsolidationRun]) -> QuerySet[ConsolidationRun]:
    """Waiting for one run's row would hold up every other run of the worker."""
    ids = list(runs.select_for_update(skip_locked=True, no_key=True).values_list("id", flat=True))
    return ConsolidationRun.objects.filter(id__in=ids)


def _with_relations() -> QuerySet[ConsolidationRun]:
    return ConsolidationRun.objects.select_related(
        "store__pal", "store__participant", "conversation__pal", "conversation__store__pal"
    )


def _claimed(run: ConsolidationRun) -> QuerySet[ConsolidationRun]:
    return ConsolidationRun.objects.filter(id=run.id, claim=run.claim, state=State.RUNNING)


def _leave(run: ConsolidationRun, **changes: object) -> None:
    _claimed(run).update(claim=None, **changes)
    if run.conversation:
        settle_status(run.conversation)


class RunCheckpoint:
    """A learner's progress through a long conversation, kept on its run until the changes are applied."""

    def __init__(self, run: ConsolidationRun) -> None:
        self._run = run
        self._row = ConsolidationRun.objects.filter(id=run.id)
        self._revisions = revisions_of(run)

    def load(self, snapshot: Snapshot) -> Any:
        # The run was last locked to read the snapshot, so these are the snapshot's revisions.
        self._revisions = revisions_of(self._run)
        saved = self._row.values_list("checkpoint", flat=True).first()
        return saved["progress"] if saved and saved["digest"] == self._digest(snapshot) else None

    @atomic
    def save(self, snapshot: Snapshot, progress: Any) -> None:
        lock_run(self._run)
        # Words that were forgotten while the model was reading them must not be written back.
        if revisions_of(self._run) != self._revisions:
            raise Superseded
        save_progress(self._run, checkpoint={"digest": self._digest(snapshot), "progress": progress})

    def _digest(self, snapshot: Snapshot) -> str:
        return hashlib.sha256(ascii((self._revisions, snapshot)).encode()).hexdigest()
