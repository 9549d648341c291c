"""Adding and removing webhooks."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.utils import timezone

from config.task_queue import wake
from memory import limits
from memory.access.actors import Actor
from memory.access.addresses import checked_url
from memory.actions.audit import keep_name, record
from memory.actions.webhook_events import SENDER
from memory.db.transactions import atomic, reload
from memory.errors import Conflict, OverLimit
from memory.models import Account, Audit, Webhook, WebhookDelivery


def host_of(webhook: Webhook) -> str:
    """What the audit log calls it. The rest of its URL may be a secret."""
    return (urlsplit(webhook.url).hostname or "")[:254]


@atomic
def add_webhook(account: Account, url: str, events: Sequence[str] = (), *, actor: Actor) -> Webhook:
    """With no events named, it gets the default ones."""
    checked_url(url)
    if reload(account, "account", lock=True).webhooks.count() >= limits.WEBHOOKS:
        raise OverLimit(f"An account has at most {limits.WEBHOOKS} webhooks.", field="url")
    wanted = [event for event in Webhook.Event.values if event in (events or Webhook.DEFAULT_EVENTS)]
    webhook = account.webhooks.create(url=url, events=wanted)
    record(account, Audit.WEBHOOK_ADDED, actor=actor, target=webhook)
    return webhook


@atomic
def remove_webhook(webhook: Webhook, *, actor: Actor) -> None:
    keep_name(webhook.account, webhook, host_of(webhook))
    record(webhook.account_id, Audit.WEBHOOK_REMOVED, actor=actor, target=webhook)
    Webhook.objects.filter(id=webhook.id).delete()


@atomic
def resend_failed(webhook: Webhook, *, actor: Actor) -> int:
    failed = webhook.deliveries.filter(state=WebhookDelivery.State.FAILED)
    count = failed.update(state=WebhookDelivery.State.PENDING, attempts=0, due_at=timezone.now())
    if not count:
        raise Conflict("No delivery to this webhook has failed.", code="not_failed")
    record(webhook.account_id, Audit.WEBHOOK_RESENT, actor=actor, target=webhook, deliveries=count)
    wake(SENDER)
    return count


@atomic
def send_now(delivery: WebhookDelivery, *, actor: Actor) -> bool:
    """Try a waiting or a failed delivery at once. False if it has been delivered in the meantime."""
    unsent = WebhookDelivery.objects.filter(id=delivery.id).exclude(state=WebhookDelivery.State.DELIVERED)
    if not unsent.update(state=WebhookDelivery.State.PENDING, due_at=timezone.now()):
        return False
    record(
        delivery.webhook.account_id, Audit.WEBHOOK_RESENT, actor=actor, target=delivery.webhook, deliveries=1
    )
    wake(SENDER)
    return True
