"""gunicorn's settings. Threads rather than processes, because each process holds its own embedding model."""

from contextlib import suppress

from gunicorn.workers.gthread import ThreadWorker

from config.settings import LOGGING, WEB_PROCESSES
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
control_socket_disable = True
loglevel = "warning"
logconfig_dict = LOGGING


def post_worker_init(worker: object) -> None:
    """Load the views and the embedding model now, so that the first caller does not wait for them."""
    from django.urls import reverse

    from memory.providers.embedder import EmbedderUnavailable, local_embedder

    reverse("health")
    with suppress(EmbedderUnavailable):
        local_embedder().embed(["ready"])
