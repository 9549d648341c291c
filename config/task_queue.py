"""All that touches django-q2: queuing a task, the recurring tasks, and running the cluster of workers.

Every process imports this module, so the cluster's own code is imported only by `run_cluster`.
"""

import logging
import os
import re
import signal
import sys
import threading
import uuid
from importlib import import_module
from multiprocessing import Process, current_process
from pathlib import Path
from typing import Any

from django import db
from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import OrmQ, Schedule
from django_q.signals import post_execute_in_worker, post_spawn
from django_q.tasks import async_task

logger = logging.getLogger(__name__)

_MOST_ALIKE = 8
_MOST_WAITING = 32

EVERY_MINUTES = {
    "consolidation.tasks.sweep": 1,
    "consolidation.tasks.expire": 10,
    "memory.imports.uploads.start_importer": 1,
    "memory.documents.worker.start_loader": 1,
    "memory.integrations.document_callbacks.start_sender": 1,
    "memory.integrations.outreach.announce_due": 1,
    "memory.webhooks.sending.send_due": 1,
    "memory.webhooks.sending.prune_log": 24 * 60,
}

# A worker's timer holds the seconds it has left for what it is doing, or this.
IDLE = -1
LOADING_SECONDS = 300
TRACEBACK_FRAME = re.compile(r'^  File "([^"\n]+\.py)", line (\d+), in (\S+)$', re.MULTILINE)


def wake(task_name: str) -> None:
    """Queue the task, unless enough are waiting: each does all the work that is due, whoever queued it."""
    waiting = list(_waiting_tasks()[:_MOST_WAITING])
    if len(waiting) < _MOST_WAITING and sum(row.func() == task_name for row in waiting) < _MOST_ALIKE:
        async_task(task_name)


def any_task_waiting() -> bool:
    return _waiting_tasks().exists()


def _waiting_tasks() -> QuerySet[OrmQ]:
    # Those already taken do not count: a cluster that was killed leaves its own behind for an hour.
    return OrmQ.objects.filter(lock__lte=timezone.now())


@transaction.atomic
def install_schedules() -> None:
    # Schedule names are not unique, and several machines may start at once.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('throughline schedules'))")
    for task, minutes in EVERY_MINUTES.items():
        timing = {"func": task, "schedule_type": Schedule.MINUTES, "minutes": minutes, "repeats": -1}
        Schedule.objects.update_or_create(name=task, defaults=timing)


def heartbeat() -> Path:
    """The file that the cluster's main process touches twice a second, while the cluster is fit to work."""
    return settings.DATA_DIR / "workers.heartbeat"


def _is_busy(process: Process) -> bool:
    return hasattr(process, "timer") and process.timer.value > IDLE


def restart_time_limit(*, used: float = 0) -> None:
    """Give the running task its whole time limit again, less the seconds `used`. Only a worker has one."""
    worker: Any = current_process()
    seconds = int(settings.Q_CLUSTER["timeout"] - used)  # type: ignore[operator]
    if _is_busy(worker) and seconds > 0:
        # django-q2 has two clocks: an alarm in the worker, and behind it the guard's countdown.
        signal.alarm(seconds)
        worker.timer.value = seconds + 3


def _load_tasks(**kwargs: Any) -> None:
    """A new worker counts as busy while it imports. On an overloaded machine that would pass for a stall."""
    worker: Any = current_process()
    worker.timer.value = LOADING_SECONDS
    try:
        import_module("consolidation.tasks")
    finally:
        worker.timer.value = IDLE


def hide_error_message(task: dict[str, Any], **kwargs: Any) -> None:
    """django-q2 saves and logs a failed task's traceback, whose message may quote what someone said."""
    if not task["success"]:
        frames = [f"{path}:{line} in {name}" for path, line, name in TRACEBACK_FRAME.findall(task["result"])]
        task["result"] = "\n".join(frames)
        logger.error("The task %s failed.", task["func"], extra={"fields": {"frames": frames}})


def run_cluster() -> None:
    """django-q2's cluster, changed to exit where it would hang and to keep error messages to itself."""
    from django_q.cluster import Sentinel

    class ClusterGuard(Sentinel):
        def status(self) -> str:
            """django-q2 asks for this on each of the guard's rounds."""
            if any(map(_is_busy, self.pool)) or not self._tasks_are_waiting():
                heartbeat().touch()
            return super().status()

        def _tasks_are_waiting(self) -> bool:
            try:
                return not self.task_queue.empty() or self.broker.queue_size() > 0
            except db.Error:
                return False  # A restart would not bring the database back.

        def reincarnate(self, process: Process) -> None:
            # A process that waits on one of the cluster's in-memory queues holds that queue's lock.
            # Killed there, it never lets go, and its replacement would wait for ever. A busy worker has none.
            if process.exitcode and process.exitcode < 0 and not _is_busy(process):
                logger.error(
                    "A waiting process of the cluster was killed, so the whole cluster has to restart."
                )
                sys.exit(1)
            super().reincarnate(process)

    logging.captureWarnings(True)
    post_spawn.connect(_load_tasks)
    post_execute_in_worker.connect(hide_error_message)
    os.register_at_fork(after_in_child=_leave_signals_to_the_guard)
    guard = ClusterGuard(threading.Event(), threading.Event(), uuid.uuid4(), start=False)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        guard.start()
    except KeyboardInterrupt:
        if guard.start_event.is_set():
            guard.stop_event.set()
            guard.stop()


def _leave_signals_to_the_guard() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
