"""Reading files in a child process with limits on its memory and time: a native parser can crash or hang.

The child is given no settings and no database, and answers in JSON, so a file that subverts it gains little.
"""

import json
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from time import monotonic
from typing import IO, Any, Self

from memory.knowledge.reading import Block, Format, Unreadable, detect_format, read_blocks, read_page
from memory.knowledge.reading.blocks import FAILED, too_large

MEMORY_BYTES = 1536 * 1024**2
# For one file. Processor time, so that a busy machine does not make a file fail.
CPU_SECONDS = 300
SILENCE_SECONDS = 900

_PAGES_LISTED = 20
_INHERITED = ("PATH", "LANG", "LC_ALL", "TMPDIR", "HOME", "LD_LIBRARY_PATH", "MALLOC_ARENA_MAX")


class ReaderDied(Exception):
    """The file may have done it, or someone else."""


@dataclass(frozen=True)
class Contents:
    # They come from the child as they are asked for, and may end in Unreadable or ReaderDied.
    blocks: Iterator[Block]
    is_web_page: bool
    links: list[str]
    noindex: bool
    # It is complete once the blocks have all been taken.
    scanned_pages: list[int]

    @property
    def warning(self) -> str:
        if not self.scanned_pages:
            return ""
        listed = ", ".join(map(str, self.scanned_pages[:_PAGES_LISTED]))
        if (more := len(self.scanned_pages) - _PAGES_LISTED) > 0:
            listed += f" and {more} more"
        return (
            f"These pages are pictures with little or no text: {listed}. "
            "If they are scans, run the file through text recognition (OCR), and add it again."
        )


class Reader:
    """One child reads file after file, which saves a crawl from starting one for each page."""

    def __init__(self, on_progress: Callable[[float], None]) -> None:
        """`on_progress` is told the share read, at least once a second. It may raise, to stop the reading."""
        self._on_progress = on_progress
        self._share = 0.0
        self._scanned_pages: list[int] = []
        self._child: subprocess.Popen[bytes] | None = None
        self._is_reading = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def read(self, file: IO[bytes], name: str, media_type: str, url: str = "") -> Contents:
        """With a `url`, HTML is read as a page of that site. Raises Unreadable or ReaderDied."""
        if self._is_reading:
            self._stop()  # The last file's blocks were not all wanted.
        child = self._child or self._start()
        self._share, self._scanned_pages, self._is_reading = 0, [], True
        file.flush()
        with suppress(ConnectionError):  # Waiting for its answer will show how it ended.
            send_handle(self._pipe, file.fileno(), child.pid)
            _send(self._pipe, name=name, media_type=media_type, url=url, seconds=CPU_SECONDS)
        return Contents(self._blocks(), **self._receive(), scanned_pages=self._scanned_pages)

    def _blocks(self) -> Iterator[Block]:
        while block := self._receive():
            yield Block(block["text"], tuple(block["heading"]), block["page"])
        self._is_reading = False

    def _receive(self) -> dict[str, Any]:
        while (message := self._next_message()).keys() & {"share", "scanned"}:
            if "share" in message:
                self._share = message["share"]
            else:
                self._scanned_pages.append(message["scanned"])
        if "code" in message:
            self._stop()
            raise Unreadable(message["code"], message["advice"])
        return message

    def _next_message(self) -> dict[str, Any]:
        deadline = monotonic() + SILENCE_SECONDS
        while monotonic() < deadline:
            self._on_progress(self._share)
            if self._pipe.poll(1):
                try:
                    return json.loads(self._pipe.recv_bytes())
                except (EOFError, OSError):
                    if (status := self._stop()) != -signal.SIGPROF:
                        raise ReaderDied(status) from None
                    break
        self._stop()
        raise Unreadable(FAILED, "The file took too long to read. Split it, or save it in another format.")

    def _start(self) -> subprocess.Popen[bytes]:
        self._pipe, theirs = Pipe()
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(MEMORY_BYTES)],
                env=environment | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                # A parser's warnings can quote the file.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        return self._child

    def _stop(self) -> int | None:
        child, self._child, self._is_reading = self._child, None, False
        if child is None:
            return None
        child.kill()
        self._pipe.close()
        return child.wait()


def _send(pipe: Connection, **message: Any) -> None:
    pipe.send_bytes(json.dumps(message).encode())


def _serve(pipe: Connection, memory_bytes: int) -> None:
    """The child. It ends when it finds the pipe closed, as it is if the loader dies."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The system's own limit is lower, or macOS has none to set.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    while True:
        with open(recv_handle(pipe), "rb") as file:  # noqa: PTH123
            request = json.loads(pipe.recv_bytes())
            # The signal has no handler, so it ends the process even in the middle of native code.
            signal.setitimer(signal.ITIMER_PROF, request.pop("seconds"))
            try:
                _answer(pipe, file, **request)
            except Exception as error:
                refusal = _as_refusal(error)
                _send(pipe, code=refusal.code, advice=refusal.advice)


def _answer(pipe: Connection, file: IO[bytes], name: str, media_type: str, url: str) -> None:
    if url and detect_format(file, name, media_type) is Format.HTML:
        header = Message()
        header["content-type"] = media_type
        file.seek(0)
        page = read_page(file.read(), url, header.get_content_charset())
        _send(pipe, is_web_page=True, links=page.links, noindex=page.noindex)
        blocks = iter(page.blocks)
    else:
        _send(pipe, is_web_page=False, links=[], noindex=False)
        blocks = read_blocks(
            file,
            name,
            media_type,
            lambda share: _send(pipe, share=share),
            lambda page: _send(pipe, scanned=page),
        )
    for block in blocks:
        _send(pipe, text=block.text, heading=block.heading, page=block.page)
    _send(pipe)


def _as_refusal(error: Exception) -> Unreadable:
    if isinstance(error, Unreadable):
        return error
    if isinstance(error, MemoryError):
        return too_large("The file needs too much memory to read.")
    return Unreadable(
        FAILED, f"The file could not be read ({type(error).__name__}). Save it again, or in another format."
    )


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
