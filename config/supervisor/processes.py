import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any


class ProcessGroup:
    """A Python module run with all its descendants, none of which outlives us.

    The group's leader is a shell that waits on a pipe from this process. When the pipe closes,
    which it does even if we are killed, the shell kills the group.
    """

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], **options: Any) -> None:
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read line; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        # -P: a package named `config` in the working directory must not stand in for ours.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            process_group=self._leader.pid,
            **options,
        )

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def ask_to_stop(self) -> None:
        self.process.terminate()

    def kill(self, *, after: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(after)
        # Until the leader is reaped, the group's id cannot have gone to anyone else.
        if self._leader.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader.pid, signal.SIGKILL)
            self._leader.communicate()
        self.process.wait()
