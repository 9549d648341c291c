"""File locks. The kernel frees one when the last process that inherited it ends, however it ends."""

import fcntl
import os
from pathlib import Path
from typing import TextIO

from config.errors import SetupError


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


def claim_data_folder(data_dir: Path) -> TextIO:
    """Become the one `start` or `restore` at work in this data folder."""
    path = data_dir / "start.lock"
    file = try_lock(path)
    if file is None:
        raise SetupError(
            f"Throughline is already running on {data_dir} (process {path.read_text().strip()}): "
            "stop it first, or set THROUGHLINE_DATA_DIR to another folder."
        )
    file.truncate(0)
    print(os.getpid(), file=file, flush=True)
    return file
