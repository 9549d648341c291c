"""django-q2's cluster, changed to exit where it would hang and to keep error messages to itself."""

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
from django_q.cluster import Sentinel
from django_q.signals import post_execute_in_worker, post_spawn

logger = logging.getLogger(__name__)

# A worker's timer holds the seconds it has left for what it is doing, or this.
IDLE = -1
LOADING_SECONDS = 300
FRAME = re.compile(r'^  File "([^"\n]+\.py)", line (\d+), in (\S+)$', re.MULTILINE)


def heartbeat() -> Path:
    """The file that the guard touches twice a second, for as long as its cluster is fit to work."""
    return settings.DATA_DIR / "workers.heartbeat"


class Guard(Sentinel):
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
        # A process that waits on one of the cluster's in-memory queues holds that queue's lock. Killed
        # there, it never lets go, and its replacement would wait for ever. A busy worker holds none.
        if process.exitcode and process.exitcode < 0 and not _is_busy(process):
            logger.error("A waiting process of the cluster was killed, so the whole cluster has to restart.")
            sys.exit(1)
        super().reincarnate(process)


def _is_busy(process: Process) -> bool:
    return hasattr(process, "timer") and process.timer.value > IDLE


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
        frames = [f"{path}:{line} in {name}" for path, line, name in FRAME.findall(task["result"])]
        task["result"] = "\n".join(frames)
        logger.error("The task %s failed.", task["func"], extra={"fields": {"frames": frames}})


def run_cluster() -> None:
    logging.captureWarnings(True)
    post_spawn.connect(_load_tasks)
    post_execute_in_worker.connect(hide_error_message)
    os.register_at_fork(after_in_child=_leave_signals_to_the_guard)
    guard = Guard(threading.Event(), threading.Event(), uuid.uuid4(), start=False)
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
