"""Telling a document's `callback_url` of each change of status, in order."""

import json
import threading
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from config.locks import try_lock
from memory.access.addresses import DOCUMENTS
from memory.db.queue import task
from memory.integrations.outgoing import WAITS, as_secret, post_signed
from memory.models import Account, DocumentCallback

# After this long, an attempt that has not reported is taken to have died with its worker.
IN_FLIGHT = timedelta(minutes=1)


def callback_secret(account: Account) -> str:
    """One for the account, since a callback can arrive before the answer that would have named its own."""
    return as_secret(account.keyed_hash("document callback", ""))


@task
def start_sender() -> None:
    """In a thread, so that a receiver that never answers cannot keep a worker from runs and webhooks."""
    threading.Thread(target=_send_as_only_sender, daemon=True).start()


@task
def _send_as_only_sender() -> None:
    try:
        # It looks again after letting go: a wake-up that came as it was leaving found the lock taken.
        while _due().exists() and (lock := try_lock(settings.DATA_DIR / "callbacks.lock")):
            with lock:
                if not send_callbacks():
                    return
    finally:
        connection.close()


def send_callbacks() -> int:
    """Attempt each that is due, and say how many that was."""
    count = 0
    while callback := _claim():
        _attempt(callback)
        count += 1
    return count


def _due() -> QuerySet[DocumentCallback]:
    earlier = DocumentCallback.objects.filter(document=OuterRef("document"), id__lt=OuterRef("id"))
    return DocumentCallback.objects.filter(~Exists(earlier), due_at__lte=timezone.now())


@transaction.atomic
def _claim() -> DocumentCallback | None:
    locked = _due().select_for_update(skip_locked=True, of=["self"]).select_related("document__account")
    if callback := locked.order_by("due_at").first():
        callback.due_at = timezone.now() + IN_FLIGHT
        callback.save(update_fields=["due_at"])
    return callback


def _attempt(callback: DocumentCallback) -> None:
    document, now = callback.document, timezone.now
    secret, message_id = callback_secret(document.account), f"msg_{document.id.hex}_{callback.id}"
    _, error = post_signed(document.callback_url, DOCUMENTS, secret, message_id, json.dumps(callback.body))
    row = DocumentCallback.objects.filter(id=callback.id)
    outdated = document.callbacks.filter(id__gt=callback.id).exists()
    if error in ("", "private_target") or outdated or callback.attempts >= len(WAITS):
        row.delete()
    else:
        row.update(attempts=callback.attempts + 1, due_at=now() + WAITS[callback.attempts])
    if error == "unreachable":
        # The account's other documents wait too: each would take a whole timeout.
        others = DocumentCallback.objects.filter(document__account=document.account_id, due_at__lte=now())
        others.filter(document__callback_url=document.callback_url).update(due_at=now() + WAITS[0])
