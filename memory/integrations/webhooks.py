"""Sending what is due, signed to the Standard Webhooks specification."""

import base64
import json
import socket
import threading
import time
from contextlib import suppress
from datetime import timedelta
from http.client import HTTPException

import standardwebhooks
from django.db import transaction
from django.utils import timezone
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, NewConnectionError
from urllib3.util import Url

from config.task_queue import wake
from memory.access.addresses import PrivateTarget, checked_url, permitted, resolve
from memory.actions.webhook_events import SENDER
from memory.db.queue import task
from memory.models import Webhook, WebhookDelivery

State = WebhookDelivery.State

TIMEOUT_SECONDS = 10
SHIFT_SECONDS = 10
WAITS = [timedelta(minutes=minutes) for minutes in (0.5, 5, 30, 120, 300, 600, 600)]
LOG_LIFE = timedelta(days=30)

CAUSES = {
    "private_target": "The address is private or loopback.",
    "unreachable": "No answer: the name, the connection or its certificate failed, or it took too long.",
    "redirect": "It answered with a redirect, and those are not followed.",
    "refused": "It answered with an error.",
}


def signing_secret(webhook: Webhook) -> str:
    key = webhook.account.keyed_hash("webhook", webhook.id.hex)
    return f"whsec_{base64.b64encode(key.encode()).decode()}"


@task
def send_due() -> None:
    until = time.monotonic() + SHIFT_SECONDS
    while delivery := _claim():
        _attempt(delivery)
        if time.monotonic() > until:
            wake(SENDER)
            return


@task
def prune_log() -> None:
    WebhookDelivery.objects.filter(created_at__lt=timezone.now() - LOG_LIFE).delete()


@transaction.atomic
def _claim() -> WebhookDelivery | None:
    """The attempt is counted and the next one set first, so that a dead worker's delivery is retried."""
    due = WebhookDelivery.objects.filter(state=State.PENDING, due_at__lte=timezone.now()).order_by("due_at")
    locked = due.select_for_update(skip_locked=True, of=["self"])
    delivery = locked.select_related("webhook__account", "conversation").first()
    if delivery:
        delivery.due_at = timezone.now() + WAITS[min(delivery.attempts, len(WAITS) - 1)]
        delivery.attempts += 1
        delivery.save(update_fields=["due_at", "attempts"])
    return delivery


def _attempt(delivery: WebhookDelivery) -> None:
    status = None
    try:
        status = _post(checked_url(delivery.webhook.url), *_signed(delivery))
        error = "" if 200 <= status < 300 else "redirect" if 300 <= status < 400 else "refused"
    except PrivateTarget:
        error = "private_target"
    except (OSError, UnicodeError, HTTPError, HTTPException):
        error = "unreachable"
        # Its other deliveries wait too: each would hold a worker for a whole timeout.
        others = delivery.webhook.deliveries.filter(state=State.PENDING, due_at__lte=timezone.now())
        others.update(due_at=timezone.now() + WAITS[0])
    given_up = delivery.attempts > len(WAITS) or error == "private_target"
    state = State.DELIVERED if not error else State.FAILED if given_up else State.PENDING
    WebhookDelivery.objects.filter(id=delivery.id).update(state=state, status_code=status, error_code=error)


def _signed(delivery: WebhookDelivery) -> tuple[bytes, dict[str, str]]:
    data = delivery.data | (
        {"conversation_id": delivery.conversation.public_id} if delivery.conversation else {}
    )
    body = json.dumps({"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": data})
    name, now = f"msg_{delivery.id.hex}", timezone.now()
    signature = standardwebhooks.Webhook(signing_secret(delivery.webhook)).sign(name, now, body)
    headers = {
        "webhook-id": name,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }
    return body.encode(), {"content-type": "application/json", "user-agent": "Throughline", **headers}


def _post(url: Url, body: bytes, headers: dict[str, str]) -> int:
    connection = _connect(url)
    # The timeout is for each read, and a server could keep a worker by answering a byte at a time.
    deadline = threading.Timer(TIMEOUT_SECONDS, _hang_up, [connection.sock])
    deadline.start()
    try:
        connection.request(
            "POST", url.request_uri, body, {**headers, "host": url.netloc or ""}, preload_content=False
        )
        return connection.getresponse().status
    finally:
        deadline.cancel()
        connection.close()


def _connect(url: Url) -> HTTPConnection:
    """To an address that has been checked, never to the name: a second look-up could answer differently."""
    host = (url.host or "").strip("[]")
    *others, last = permitted(resolve(host))[:3]
    for address in others:
        with suppress(NewConnectionError):
            return _open(url, host, address)
    return _open(url, host, last)


def _open(url: Url, host: str, address: str) -> HTTPConnection:
    if url.scheme == "https":
        connection: HTTPConnection = HTTPSConnection(
            address, url.port or 443, server_hostname=host, timeout=TIMEOUT_SECONDS
        )
    else:
        connection = HTTPConnection(address, url.port or 80, timeout=TIMEOUT_SECONDS)
    connection.connect()
    return connection


def _hang_up(open_socket: socket.socket) -> None:
    with suppress(OSError):
        open_socket.shutdown(socket.SHUT_RDWR)
