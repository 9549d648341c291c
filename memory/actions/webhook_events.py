"""Which audit entries go out as webhooks."""

from django.db.models import Model

from config.task_queue import wake
from memory.models import Audit, AuditEntry, Conversation, Webhook, WebhookDelivery

Event = Webhook.Event

SENDER = "memory.webhooks.sending.send_due"

_EVENTS: dict[str, str] = {
    Audit.CONVERSATION_CONSOLIDATED: Event.CONSOLIDATED,
    Audit.RUN_FAILED: Event.FAILED,
    Audit.FACT_CORRECTED: Event.CORRECTED,
    Audit.EVENT_CORRECTED: Event.CORRECTED,
    Audit.FACT_REJECTED: Event.FORGOTTEN,
    Audit.EVENT_REJECTED: Event.FORGOTTEN,
    Audit.FACT_FORGOTTEN: Event.FORGOTTEN,
    Audit.EVENT_FORGOTTEN: Event.FORGOTTEN,
    Audit.SUBJECT_FORGOTTEN: Event.FORGOTTEN,
    Audit.RELATED_FORGOTTEN: Event.FORGOTTEN,
    Audit.TOPIC_ADDED: Event.FORGOTTEN,
    Audit.TOPIC_SCREENED: Event.FORGOTTEN,
    Audit.CONVERSATION_MOVED: Event.FORGOTTEN,
    Audit.STORE_PAUSED: Event.PAUSED,
    Audit.CONSENT_WITHDRAWN: Event.PAUSED,
    Audit.CONVERSATION_ERASED: Event.ERASED,
    Audit.STORE_RESET: Event.ERASED,
    Audit.STORE_ERASED: Event.ERASED,
    Audit.STORE_MERGED: Event.MERGED,
    Audit.FOLLOW_UP_ANNOUNCED: Event.FOLLOW_UP_DUE,
}


def announce(entry: AuditEntry, target: Model | None) -> None:
    """Queue the entry for the webhooks that want it, in the transaction that made the change."""
    event = _EVENTS.get(entry.action)
    if event is None:
        return
    data = {"action": entry.action, "memory_store_id": str(entry.store_id) if entry.store_id else None}
    kind = entry.action.partition(".")[0]
    if kind in ("fact", "event"):
        data[f"{kind}_id"] = entry.target_id
    if event == Event.FOLLOW_UP_DUE:
        data["event_id"] = entry.target_id
    if event == Event.MERGED:
        data["from_memory_store_id"] = entry.target_id
    conversation = target if isinstance(target, Conversation) else None
    if WebhookDelivery.objects.bulk_create(
        WebhookDelivery(webhook=webhook, event=event, data=data, conversation=conversation)
        for webhook in Webhook.objects.filter(account=entry.account_id, events__contains=[event])
    ):
        wake(SENDER)
