"""A run's way through the run table: claimed under a lease, then succeeded, put back or failed."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from consolidation.health import next_try
from consolidation.learners.interface import Learner, Snapshot
from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.actions.conversations import settle_status
from memory.db.transactions import atomic, lock_conversation, lock_store
from memory.errors import Missing
from memory.models import Account, Audit, ConsolidationRun

State = ConsolidationRun.State

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 4


class Superseded(Exception):
    """The store changed under the learner, so its proposal is out of date."""


def claim_next() -> ConsolidationRun | None:
    """Start the next run: live before bulk, the account that has waited longest, each store in order."""
    for _ in range(3):
        candidates = _candidates()
        if not candidates:
            return None
        for run_id in candidates:
            now, claim = timezone.now(), uuid4()
            # The attempt is counted first, so that a run which kills its worker still runs out of them.
            with suppress(IntegrityError), transaction.atomic():
                taken = ConsolidationRun.objects.filter(
                    id=run_id, state=State.PENDING, due_at__lte=now
                ).update(
                    state=State.RUNNING,
                    claim=claim,
                    due_at=now + LEASE,
                    started_at=now,
                    attempts=F("attempts") + 1,
                )
                if taken:
                    return _with_relations().get(id=run_id)
    return None


@contextmanager
def leased(run: ConsolidationRun) -> Iterator[None]:
    """Renew the run's lease for as long as this process lives and works on it."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(RENEW_SECONDS):
            with suppress(DatabaseError):
                _claimed(run).update(due_at=timezone.now() + LEASE)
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
    if not list(_claimed(run).select_for_update().values("id")):
        raise Missing("run")


def revisions_of(run: ConsolidationRun) -> tuple[int, int]:
    """The revisions of the run's store and of the person's own store, as of the last `lock_run`."""
    own = run.conversation.store if run.conversation else None
    return run.store.revision, (own or run.store).revision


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
    _leave(run, state=State.PENDING, due_at=timezone.now(), attempts=F("attempts") - 1)


@atomic
def fail(run: ConsolidationRun, code: str, retry_after: float | None = None) -> None:
    lock_run(run)
    now = timezone.now()
    failed, wait = next_try(code, run.attempts, retry_after)
    if failed and run.finished_at is None:
        record(run.store, Audit.RUN_FAILED, actor=SYSTEM, target=run.conversation, attempts=run.attempts)
    _leave(
        run,
        state=State.FAILED if failed else State.PENDING,
        due_at=now + wait if wait else None,
        finished_at=now if failed else None,
        error_code=code,
    )


def revive() -> None:
    """Take back the runs of dead workers, and try again what failed through an outage."""
    for run in _with_relations().filter(state__in=[State.RUNNING, State.FAILED], due_at__lt=timezone.now()):
        with suppress(Missing):
            if run.state == State.RUNNING:
                fail(run, "worker_died")
            else:
                ConsolidationRun.objects.filter(id=run.id, state=State.FAILED).update(state=State.PENDING)


def seconds_until_next() -> float | None:
    """How long until the next run that is backing off falls due."""
    now = timezone.now()
    waiting = ConsolidationRun.objects.filter(state=State.PENDING, due_at__gt=now)
    due_at = waiting.order_by("due_at").values_list("due_at", flat=True).first()
    return (due_at - now).total_seconds() if due_at else None


def _candidates() -> list[str]:
    runs = ConsolidationRun.objects
    in_store = runs.filter(store=OuterRef("store"))
    earlier = Q(about__lt=OuterRef("about")) | Q(
        about=OuterRef("about"), created_at__lt=OuterRef("created_at")
    )
    ready = runs.filter(
        ~Exists(in_store.filter(state=State.RUNNING)),
        ~Exists(in_store.filter(earlier, state=State.PENDING, bulk=OuterRef("bulk"))),
        account=OuterRef("id"),
        state=State.PENDING,
        due_at__lte=timezone.now(),
    ).order_by("bulk", "due_at")
    started = runs.filter(account=OuterRef("id"), started_at__isnull=False).order_by("-started_at")
    accounts = Account.objects.filter(
        Exists(runs.filter(account=OuterRef("id"), state=State.PENDING))
    ).annotate(
        run_id=Subquery(ready.values("id")[:1]),
        only_bulk=~Exists(ready.filter(bulk=False)),
        served_at=Subquery(started.values("started_at")[:1]),
    )
    longest_wait = F("served_at").asc(nulls_first=True)
    in_turn = accounts.order_by("only_bulk", longest_wait).values_list("run_id", flat=True)
    return [run_id for run_id in in_turn if run_id]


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
        # Reset the attempts after each part, or a long conversation could run out while making progress.
        self._run.attempts = 1
        self._row.update(checkpoint={"digest": self._digest(snapshot), "progress": progress}, attempts=1)

    def _digest(self, snapshot: Snapshot) -> str:
        return hashlib.sha256(ascii((self._revisions, snapshot)).encode()).hexdigest()
