"""gunicorn's settings. Threads rather than processes, because each process holds its own embedding model."""

import gc
import json
import socket
from contextlib import suppress

from gunicorn import util
from gunicorn.workers.gthread import ThreadWorker

from config.settings import LOGGING, MEMORY_DIR, MODEL, WEB_PROCESSES
from memory.threads import WebThreads


class Worker(ThreadWorker):
    def get_thread_pool(self) -> WebThreads:
        return WebThreads(self.cfg.threads)


wsgi_app = "config.wsgi:application"
worker_class = "config.gunicorn.Worker"
workers = WEB_PROCESSES
threads = 8  # For quick requests. Slow ones get threads beyond these: see memory/shares.py.
timeout = 120  # It covers a process's start too, which loads the embedding model.
graceful_timeout = 4
keepalive = 75  # Longer than a proxy keeps an idle connection, so that it never reuses one we have closed.
limit_request_line = 8190
worker_tmp_dir = str(MEMORY_DIR)
control_socket_disable = True
loglevel = "warning"
logconfig_dict = LOGGING


def write_error(sock: socket.socket, status: int, reason: str, cause: str) -> None:
    """gunicorn refuses a request that is not HTTP, or whose address or headers are too long, in HTML."""
    code = "invalid" if status < 500 else "internal_error"
    body = json.dumps({"error": f"{cause or reason}.", "code": code})
    head = f"Connection: close\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    util.write_nonblock(sock, f"HTTP/1.1 {status} {reason}\r\n{head}\r\n\r\n{body}".encode())


def post_fork(server: object, worker: object) -> None:
    util.write_error = write_error


def post_worker_init(worker: object) -> None:
    """Load what takes seconds now, or its first caller would wait, and slow every request beside it."""
    from django.urls import reverse

    from memory.providers.address import Address
    from memory.providers.embedder import EmbedderUnavailable, local_embedder
    from memory.screening.secrets import mask_text
    from memory.screening.topics import match_texts

    reverse("health")
    with suppress(EmbedderUnavailable):
        local_embedder().embed(["ready"])
        match_texts(["health"], [mask_text("I am ready.")])
    if MODEL:
        with Address.parse("http://127.0.0.1").client("") as unused:
            unused.chat.completions.with_streaming_response  # noqa: B018
    # Or the first full collection would go through all of that, and stop every thread meanwhile.
    gc.freeze()
