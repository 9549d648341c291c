"""Requests to an address that a caller gave us: a webhook, a status callback, a document's URL."""

import base64
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from http.client import HTTPException

import standardwebhooks
from django.utils import timezone
from urllib3 import BaseHTTPResponse
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, NewConnectionError
from urllib3.util import Url

from memory.access.addresses import PrivateTarget, checked_url, permitted, resolve

USER_AGENT = "Throughline"
POST_SECONDS = 10
# Between the attempts at a message. After the last, it is given up.
WAITS = [timedelta(minutes=minutes) for minutes in (0.5, 5, 30, 120, 300, 600, 600)]

NETWORK_ERRORS = (OSError, UnicodeError, HTTPError, HTTPException)


def as_secret(key: str) -> str:
    return f"whsec_{base64.b64encode(key.encode()).decode()}"


def post_signed(url: str, setting: str, secret: str, message_id: str, body: str) -> tuple[int | None, str]:
    """One attempt, signed to the Standard Webhooks specification. Gives the status, and an error's code."""
    now = timezone.now()
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(message_id, now, body),
    }
    try:
        target = checked_url(url, setting)
        with request("POST", target, setting, headers, body.encode(), seconds=POST_SECONDS) as response:
            status = response.status
    except PrivateTarget:
        return None, "private_target"
    except NETWORK_ERRORS:
        return None, "unreachable"
    return status, "" if 200 <= status < 300 else "redirect" if 300 <= status < 400 else "refused"


@contextmanager
def request(
    method: str,
    url: Url,
    setting: str,
    headers: dict[str, str],
    body: bytes | None = None,
    *,
    seconds: float,
    silence: float = POST_SECONDS,
) -> Iterator[BaseHTTPResponse]:
    """It follows no redirect. `seconds` covers reading the body in the block.

    Raises PrivateTarget, unless the named setting allows the address, or one of `NETWORK_ERRORS`.
    """
    connection = _connect(url, setting, silence)
    # A socket's timeout is for each read, and a server could keep a worker by answering a byte at a time.
    too_late = threading.Event()
    deadline = threading.Timer(seconds, _hang_up, [connection.sock, too_late])
    deadline.start()
    try:
        headers = {**headers, "user-agent": USER_AGENT, "host": url.netloc or ""}
        connection.request(method, url.request_uri, body, headers, preload_content=False)
        with connection.getresponse() as response:
            yield response
    finally:
        deadline.cancel()
        connection.close()
        # Whatever came of the hang-up. A body of no stated length would seem to have arrived whole.
        if too_late.is_set():
            raise TimeoutError


def _connect(url: Url, setting: str, timeout: float) -> HTTPConnection:
    """To an address that has been checked, never to the name: a second look-up could answer differently."""
    host = (url.host or "").strip("[]")
    *others, last = permitted(resolve(host), setting)[:3]
    for address in others:
        with suppress(NewConnectionError):
            return _open(url, host, address, timeout)
    return _open(url, host, last, timeout)


def _open(url: Url, host: str, address: str, timeout: float) -> HTTPConnection:
    if url.scheme == "https":
        connection: HTTPConnection = HTTPSConnection(
            address, url.port or 443, server_hostname=host, timeout=timeout
        )
    else:
        connection = HTTPConnection(address, url.port or 80, timeout=timeout)
    connection.connect()
    return connection


def _hang_up(open_socket: socket.socket, too_late: threading.Event) -> None:
    too_late.set()
    with suppress(OSError):
        open_socket.shutdown(socket.SHUT_RDWR)
