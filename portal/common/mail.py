"""Mailing sign-in codes, so that neither the wait nor an error tells a known address from an unknown one."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.core.mail import EmailMessage

logger = logging.getLogger(__name__)

# Far longer than all that is done for a known address alone.
ANSWER_SECONDS = 0.3
# As long as a code works. This also bounds the queue while the mail server hangs.
_STALE_SECONDS = 600

# Not on the request's thread, even after the answer: the browser's next request would wait behind it.
_senders = ThreadPoolExecutor(4, thread_name_prefix="mail")


@contextmanager
def fixed_wait() -> Iterator[None]:
    """Make the block take `ANSWER_SECONDS`, however little it has to do."""
    until = time.monotonic() + ANSWER_SECONDS
    yield
    time.sleep(max(until - time.monotonic(), 0))


def send_in_background(mail: EmailMessage) -> None:
    _senders.submit(_send, mail, time.monotonic() + _STALE_SECONDS)


def _send(mail: EmailMessage, stale_at: float) -> None:
    try:
        if time.monotonic() > stale_at:
            raise TimeoutError
        mail.send()
    except Exception as error:
        # Only the kind of error: its message may quote the address.
        logger.error("The mail server did not take a sign-in code: %s.", type(error).__name__)
