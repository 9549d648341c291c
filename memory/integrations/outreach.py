"""The `follow_up_due` webhook: finding what to announce, and checking it again before each attempt."""

import time
from contextlib import suppress
from datetime import datetime

from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.outreach import announce_follow_ups
from memory.context.due import due_among, due_in, is_to_be_announced, next_daytime
from memory.db.queue import task
from memory.errors import Missing
from memory.models import Store, Webhook, WebhookDelivery

SHIFT_SECONDS = 20


@task
def announce_due() -> None:
    listening = Webhook.objects.filter(events__contains=[Webhook.Event.FOLLOW_UP_DUE])
    if not (accounts := set(listening.values_list("account", flat=True))):
        return
    now = timezone.now()
    due = due_among(Store.objects.filter(account__in=accounts, outreach=True), now)
    until = time.monotonic() + SHIFT_SECONDS
    for store in dict.fromkeys(each.store for each in due if is_to_be_announced(each, now)):
        with suppress(Missing):
            announce_follow_ups(store, timezone.now(), actor=SYSTEM)
        if time.monotonic() > until:
            # The next minute's task takes the rest.
            return


def time_to_send(delivery: WebhookDelivery, now: datetime) -> datetime | None:
    """`now`, or the person's next morning. None if they are no longer to be contacted about it."""
    store = Store.objects.known_by(delivery.data["memory_store_id"]).filter(outreach=True).first()
    if store is None:
        return None
    announced_on = delivery.created_at.astimezone(store.zone).date()
    # One that has come due anew since then gets a delivery of its own.
    still_due = {str(due.event.id) for due in due_in(store, now) if due.due_on <= announced_on}
    return next_daytime(store, now) if delivery.data["event_id"] in still_due else None
