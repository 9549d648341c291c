"""django-q2's cluster, changed to exit where it would hang and to keep error messages to itself."""

import logging
import os
import re
import signal
import sys
import threading
import uuid
from multiprocessing import Process
from typing import Any

from django_q.cluster import Sentinel
from django_q.signals import post_execute_in_worker

logger = logging.getLogger(__name__)

FRAME = re.compile(r'^  File "([^"\n]+\.py)", line (\d+), in (\S+)$', re.MULTILINE)


class Guard(Sentinel):
    def reincarnate(self, process: Process) -> None:
        # A process that waits on one of the cluster's in-memory queues holds that queue's lock. Killed
        # there, it never lets go, and its replacement would wait for ever. A busy worker holds none.
        timer = getattr(process, "timer", None)
        busy = timer is not None and timer.value >= 0
        if process.exitcode and process.exitcode < 0 and not busy:
            logger.error("A waiting process of the cluster was killed, so the whole cluster has to restart.")
            sys.exit(1)
        super().reincarnate(process)


def hide_error_message(task: dict[str, Any], **kwargs: Any) -> None:
    """django-q2 saves and logs a failed task's traceback, whose message may quote what someone said."""
    if not task["success"]:
        frames = [f"{path}:{line} in {name}" for path, line, name in FRAME.findall(task["result"])]
        task["result"] = "\n".join(frames)
        logger.error("The task %s failed.", task["func"], extra={"fields": {"frames": frames}})


def run_cluster() -> None:
    logging.captureWarnings(True)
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
