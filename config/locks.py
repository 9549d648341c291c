"""File locks. The kernel frees one when the last process that inherited it ends, however it ends."""

import fcntl
from pathlib import Path
from typing import TextIO


def lock(path: Path, *, shared: bool = False) -> TextIO:
    """Wait for the lock. Closing the returned file lets it go."""
    file = path.open("a+")
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return file


def try_lock(path: Path) -> TextIO | None:
    file = path.open("a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def is_locked(path: Path) -> bool:
    file = try_lock(path)
    if file:
        file.close()
    return file is None
