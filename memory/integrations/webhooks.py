"""Sending the webhooks that are due."""

import json
import time
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from config.task_queue import wake
from memory.access.addresses import WEBHOOKS
from memory.actions.webhook_events import SENDER
from memory.db.queue import task
from memory.integrations.outgoing import WAITS, as_secret, post_signed
from memory.integrations.outreach import time_to_send
from memory.models import Webhook, WebhookDelivery

State = WebhookDelivery.State

SHIFT_SECONDS = 10
LOG_LIFE = timedelta(days=30)

CAUSES = {
    "private_target": "The address is private or loopback.",
    "unreachable": "No answer: the name, the connection or its certificate failed, or it took too long.",
    "redirect": "It answered with a redirect, and those are not followed.",
    "refused": "It answered with an error.",
    "withdrawn": "It was not sent: the follow-up is no longer due, or the person is not to be contacted.",
}


def signing_secret(webhook: Webhook) -> str:
    return as_secret(webhook.account.keyed_hash("webhook", webhook.id.hex))


@task
def send_due() -> None:
    until = time.monotonic() + SHIFT_SECONDS
    while delivery := _claim():
        if not _hold_back(delivery):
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


def _hold_back(delivery: WebhookDelivery) -> bool:
    """A `follow_up_due` waits for daytime and for learning, and is given up once it is not wanted."""
    now = timezone.now()
    if delivery.event != Webhook.Event.FOLLOW_UP_DUE or (due_at := time_to_send(delivery, now)) == now:
        return False
    given_up = {"state": State.FAILED, "status_code": None, "error_code": "withdrawn"}
    changes = {"due_at": due_at} if due_at else given_up
    WebhookDelivery.objects.filter(id=delivery.id).update(attempts=delivery.attempts - 1, **changes)
    return True


def _attempt(delivery: WebhookDelivery) -> None:
    webhook, message_id = delivery.webhook, f"msg_{delivery.id.hex}"
    status, error = post_signed(webhook.url, WEBHOOKS, signing_secret(webhook), message_id, _body(delivery))
    if error == "unreachable":
        # Its other deliveries wait too: each would hold a worker for a whole timeout.
        others = webhook.deliveries.filter(state=State.PENDING, due_at__lte=timezone.now())
        others.update(due_at=timezone.now() + WAITS[0])
    given_up = delivery.attempts > len(WAITS) or error == "private_target"
    state = State.DELIVERED if not error else State.FAILED if given_up else State.PENDING
    WebhookDelivery.objects.filter(id=delivery.id).update(state=state, status_code=status, error_code=error)


def _body(delivery: WebhookDelivery) -> str:
    data = delivery.data | (
        {"conversation_id": delivery.conversation.public_id} if delivery.conversation else {}
    )
    return json.dumps({"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": data})
