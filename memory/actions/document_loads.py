"""What a loader writes. Each write checks its lease, so none lands after a delete or a takeover."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any
from uuid import UUID, uuid4

from django.db.models import Exists, OuterRef
from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.actions.documents import drop_file, save_file, set_status, update_document
from memory.db.transactions import atomic, lock_rows, reload
from memory.knowledge.chunking import Chunk
from memory.knowledge.index import discard_staged, publish, stage
from memory.models import Audit, Document
from memory.models.documents import DocumentQuerySet

Status = Document.Status

LEASE = timedelta(seconds=20)


class LeaseLost(Exception):
    """The document has been deleted, or another loader has taken it over."""


@dataclass(frozen=True)
class Lease:
    document: Document
    id: UUID

    @property
    def row(self) -> DocumentQuerySet:
        return Document.objects.filter(id=self.document.id, lease=self.id)


def waiting(*, urls: bool = True, most_bytes: int | None = None) -> DocumentQuerySet:
    due = Document.objects.due() if urls else Document.objects.due().filter(url="")
    return due if most_bytes is None else due.filter(size__lte=most_bytes)


@atomic
def claim_document(*, urls: bool = True, most_bytes: int | None = None) -> Lease | None:
    """The one that has waited longest, of an account that has none in hand if there is such an account."""
    has_a_loader = Exists(Document.objects.in_hand().filter(account=OuterRef("account")))
    in_turn = waiting(urls=urls, most_bytes=most_bytes).order_by(has_a_loader.asc(), "due_at")
    document = in_turn.select_for_update(skip_locked=True, no_key=True).first()
    if document is None:
        return None
    lease = Lease(document, uuid4())
    # The attempt is counted first, so that one which kills its loader counts too.
    taken = {"lease": lease.id, "due_at": timezone.now() + LEASE, "attempts": document.attempts + 1}
    if document.status == Status.STARTED:
        set_status(document, Status.PROCESSING, progress=0, **taken)
    else:
        update_document(document, progress=document.progress or 0, **taken)
    return lease


def renew(lease: Lease, **values: int) -> None:
    if not lease.row.update(due_at=timezone.now() + LEASE, **values):
        raise LeaseLost


def forget_attempts(lease: Lease) -> None:
    """This attempt has done work that will last, so a long document survives any number of restarts."""
    lease.document.attempts = 1
    renew(lease, attempts=1)


@atomic
def keep_download(lease: Lease, file: IO[bytes], file_name: str, media_type: str) -> None:
    save_file(_hold(lease), file, file_name, media_type)


@atomic
def stage_passages(lease: Lease, version: int, chunks: Sequence[Chunk]) -> None:
    stage(_hold(lease), version, chunks)


@atomic
def finish(lease: Lease, version: int, **results: Any) -> None:
    document = _hold(lease)
    publish(document, version)
    if document.latest_crawl_config:
        drop_file(document)  # That of the one page that it was before it was crawled.
    set_status(document, Status.READY, lease=None, **results)
    record(
        document.account_id,
        Audit.DOCUMENT_LOADED,
        actor=SYSTEM,
        target=document,
        passages=document.passage_count,
    )


@atomic
def fail(lease: Lease, code: str, advice: str) -> None:
    """The passages that were being served stay."""
    document = _hold(lease)
    discard_staged(document)
    set_status(document, Status.ERROR, lease=None, error_code=code, error_advice=advice)
    record(document.account_id, Audit.DOCUMENT_FAILED, actor=SYSTEM, target=document)


@atomic
def put_back(lease: Lease, *, seconds: float, counted: bool = True) -> None:
    document = _hold(lease)
    attempts = document.attempts if counted else document.attempts - 1
    update_document(
        document, lease=None, due_at=timezone.now() + timedelta(seconds=seconds), attempts=attempts
    )


def _hold(lease: Lease) -> Document:
    if not lock_rows(lease.row):
        raise LeaseLost
    return reload(lease.document, "document")
