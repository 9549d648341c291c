"""Pruning the records of old work: deliveries and finished runs. What they added up to is kept."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from memory.db.totals import retire_deliveries, retire_runs
from memory.db.transactions import atomic
from memory.models import ConsolidationRun, Delivery, DocumentDelivery, Store, Turn

BATCH = 500


def prune_history(cutoff: datetime) -> None:
    for prune in (_prune_runs, _prune_deliveries, _prune_document_deliveries):
        while prune(cutoff):
            pass


@atomic
def _prune_runs(cutoff: datetime) -> int:
    # A failed run stays for as long as there is a transcript to retry it on.
    words = Turn.objects.unexpired().filter(conversation=OuterRef("conversation"))
    hopeless = Q(conversation__isnull=False) & ~Exists(words)
    old = ConsolidationRun.objects.filter(
        Q(state="succeeded") | Q(hopeless, state="failed"), due_at=None, finished_at__lt=cutoff
    )
    return retire_runs(old.filter(id__in=list(old.values_list("id", flat=True)[:BATCH])))


@atomic
def _prune_deliveries(cutoff: datetime) -> int:
    old = dict(Delivery.objects.filter(created_at__lt=cutoff).values_list("id", "store_id")[:BATCH])
    # A store that is in use is left for the next time, so this waits for no one.
    stores = Store.objects.filter(id__in=old.values()).select_for_update(no_key=True, skip_locked=True)
    free = list(stores.values_list("id", flat=True))
    return retire_deliveries(Delivery.objects.filter(id__in=old, store__in=free))


@atomic
def _prune_document_deliveries(cutoff: datetime) -> int:
    old = DocumentDelivery.objects.filter(created_at__lt=cutoff).select_for_update(skip_locked=True)
    return DocumentDelivery.objects.filter(id__in=list(old.values_list("id", flat=True)[:BATCH])).delete()[0]
