"""The `follow_up_due` webhook: finding what to announce, and checking it again before each attempt."""

import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.outreach import announce_follow_ups
from memory.context.due import due_in, has_unlearned_talk, next_daytime, to_announce_among
from memory.db.queue import task
from memory.errors import Missing
from memory.models import Store, Webhook, WebhookDelivery

SHIFT_SECONDS = 20
WAIT_FOR_LEARNING = timedelta(minutes=1)


@task
def announce_due() -> None:
    listening = Webhook.objects.filter(events__contains=[Webhook.Event.FOLLOW_UP_DUE])
    if not (accounts := set(listening.values_list("account", flat=True))):
        return
    due = to_announce_among(Store.objects.filter(account__in=accounts), timezone.now())
    until = time.monotonic() + SHIFT_SECONDS
    for store in dict.fromkeys(each.store for each in due):
        with suppress(Missing):
            announce_follow_ups(store, timezone.now(), actor=SYSTEM)
        if time.monotonic() > until:
            # The next minute's task takes the rest.
            return


def time_to_send(delivery: WebhookDelivery, now: datetime) -> datetime | None:
    """`now`, or when to look again. None if the person is no longer to be contacted about it."""
    store = Store.objects.known_by(delivery.data["memory_store_id"]).filter(outreach=True).first()
    if store is None:
        return None
    announced_on = delivery.created_at.astimezone(store.zone).date()
    # One that has come due anew since then gets a delivery of its own.
    still_due = {str(due.event.id) for due in due_in(store, now) if due.due_on <= announced_on}
    if delivery.data["event_id"] not in still_due:
        return None
    return next_daytime(store, now + WAIT_FOR_LEARNING if has_unlearned_talk(store) else now)
