"""Noting how a platform's latest requests went, so that Connect can say whether calls are arriving."""

from contextlib import suppress
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone

from memory.models import CallbackReceipt

# A platform may send many other events in each second of a call.
IGNORED_NOTED_EVERY = timedelta(minutes=1)


def note_callback(pal_id: int, platform: str, outcome: CallbackReceipt.Outcome, detail: str = "") -> None:
    """It replaces the last of its kind, so whatever strangers send takes no more room. It is not audited."""
    which = {"pal_id": pal_id, "platform": platform, "outcome": outcome}
    lately = CallbackReceipt.objects.filter(**which, at__gt=timezone.now() - IGNORED_NOTED_EVERY)
    if outcome == CallbackReceipt.Outcome.IGNORED and lately.filter(detail=detail).exists():
        return
    # The PAL may have been erased in the meantime.
    with suppress(IntegrityError), transaction.atomic():
        CallbackReceipt.objects.bulk_create(
            [CallbackReceipt(**which, detail=detail)],
            update_conflicts=True,
            unique_fields=["pal", "platform", "outcome"],
            update_fields=["detail", "at"],
        )
