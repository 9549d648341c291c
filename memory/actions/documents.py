"""Adding, changing, recrawling and deleting the Knowledge Base's documents. Workers do the loading."""

import os
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from io import BytesIO
from math import ceil
from typing import IO, Any
from urllib.parse import unquote

from django.contrib.postgres.functions import RandomUUID
from django.db.models import F, Func, UUIDField, Value
from django.utils import timezone

from config.task_queue import wake
from memory import limits
from memory.access.actors import Actor
from memory.access.addresses import DOCUMENTS, checked_url
from memory.actions.audit import changed_fields, record
from memory.db.queue import wake_for_documents
from memory.db.transactions import atomic, lock_rows, reload
from memory.errors import Busy, Conflict, Missing, OverLimit, Refused, TooLarge
from memory.models import Account, Audit, Conversation, CrawlLimits, Document, Pal
from memory.text.cleaning import clean, one_line, shorten

Status = Document.Status

CALLBACK_SENDER = "memory.integrations.document_callbacks.start_sender"

PIECE_BYTES = 1024 * 1024
RECRAWL_WAIT = timedelta(hours=1)
TITLE_CHARACTERS = 60


class CrawlLimit(Busy):
    code = "crawl_limit"


def refuse_large_file(size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise TooLarge(
            f"A document is at most {limits.DOCUMENT_BYTES // 1024**2} MB. Split it into smaller files.",
            field="file",
        )


@atomic
def add_text(
    account: Account,
    text: str,
    *,
    name: str = "",
    tags: Sequence[str] = (),
    callback_url: str = "",
    is_demo: bool = False,
    actor: Actor,
) -> Document:
    """The text is read as Markdown. With no name, its first line names it."""
    text = clean(text)
    title = shorten(text.lstrip("# \t\r\n")[:1000].partition("\n")[0], TITLE_CHARACTERS)
    document = _add(account, Document.Kind.TEXT, name or title, tags, callback_url, actor, is_demo=is_demo)
    save_file(document, BytesIO(text.encode()), "text.md", "text/markdown; charset=utf-8")
    return document


@atomic
def add_file(
    account: Account,
    file: IO[bytes],
    file_name: str,
    media_type: str = "",
    *,
    name: str = "",
    tags: Sequence[str] = (),
    callback_url: str = "",
    actor: Actor,
) -> Document:
    document = _add(account, Document.Kind.FILE, name or file_name, tags, callback_url, actor)
    save_file(document, file, file_name, media_type)
    return document


@atomic
def add_url(
    account: Account,
    url: str,
    crawl: CrawlLimits | None = None,
    *,
    name: str = "",
    tags: Sequence[str] = (),
    callback_url: str = "",
    actor: Actor,
) -> Document:
    """A file or one page, or with `crawl` the pages that it links to as well."""
    address = checked_url(url, DOCUMENTS, field="document_url")
    config = crawl._asdict() if crawl else None
    if crawl:
        _make_room_for_crawl(account, first=True)
    # Not the query string, which holds the signature of a pre-signed URL.
    name = name or f"{address.host}{unquote(address.path or '')}".rstrip("/")
    fields = {"url": url, "crawl_config": config, "latest_crawl_config": config}
    return _add(account, Document.Kind.URL, name, tags, callback_url, actor, **fields)


@atomic
def change_document(
    document: Document, *, name: str | None = None, tags: Sequence[str] | None = None, actor: Actor
) -> Document:
    """What is left out stays as it is. `tags` replaces the whole list."""
    reload(document, "document", lock=True)
    values: dict[str, Any] = {
        "name": _tidy_name(name) if name else document.name,
        "tags": document.tags if tags is None else tidy_tags(tags),
    }
    if changed := changed_fields(document, values):
        update_document(document, **values)
        record(document.account_id, Audit.DOCUMENT_CHANGED, actor=actor, target=document, **changed)
    return document


@atomic
def recrawl_document(document: Document, crawl: CrawlLimits | None = None, *, actor: Actor) -> Document:
    """`crawl` holds for this run alone. The present passages are served until the new ones are ready."""
    reload(document, "document", lock=True)
    config = crawl._asdict() if crawl else document.crawl_config
    if not document.url:
        raise Refused("Only a document that was added by its URL can be recrawled.", code="not_crawlable")
    if not config:
        raise Refused(
            "This document was added without `crawl`. Send `crawl` with this request.",
            code="not_crawlable",
            field="crawl",
        )
    if document.is_unfinished:
        raise Conflict("This document is still being loaded. Recrawl it once that has ended.")
    now = timezone.now()
    if document.recrawl_asked_at and (left := document.recrawl_asked_at + RECRAWL_WAIT - now) > timedelta():
        minutes = ceil(left / timedelta(minutes=1))
        raise CrawlLimit(
            f"A document can be recrawled once an hour. Try again in {minutes} min.",
            ceil(left.total_seconds()),
        )
    _make_room_for_crawl(document.account, first=not document.latest_crawl_config)
    set_status(
        document, Status.RECRAWLING, latest_crawl_config=config, recrawl_asked_at=now, due_at=now, attempts=0
    )
    record(document.account_id, Audit.DOCUMENT_RECRAWLED, actor=actor, target=document)
    wake_for_documents()
    return document


@atomic
def retry_document(document: Document, *, actor: Actor) -> Document:
    """Load a document that ended in an error once more: from the file that was kept, or from its URL."""
    reload(document, "document", lock=True)
    if document.status != Status.ERROR:
        raise Conflict("Only a document that ended in an error can be tried again.", code="not_failed")
    if document.latest_crawl_config:
        return recrawl_document(document, CrawlLimits(**document.latest_crawl_config), actor=actor)
    if document.url:
        drop_file(document)
    set_status(document, Status.STARTED, due_at=timezone.now(), attempts=0)
    record(document.account_id, Audit.DOCUMENT_RETRIED, actor=actor, target=document)
    wake_for_documents()
    return document


@atomic
def delete_document(document: Document, *, actor: Actor) -> None:
    """A worker writes only while it holds the document's row, so one that is loading it can add no more."""
    row = Document.objects.filter(id=document.id)
    if not lock_rows(row, deleting=True):
        raise Missing("document")
    record(document.account_id, Audit.DOCUMENT_DELETED, actor=actor, target=document)
    without = Func(F("document_ids"), Value(document.id, UUIDField()), function="array_remove")
    for model in (Pal, Conversation):
        # The `exclude` lets PostgreSQL use the index of conversations that have documents.
        attached = model.objects.filter(account=document.account_id).exclude(document_ids=[])
        attached.filter(document_ids__contains=[document.id]).update(document_ids=without)
    # A digest would tell whether a guess at a passage's words is right.
    document.deliveries.update(document=None, digest=RandomUUID())
    row.delete()


# The rest are steps of an action, and are called with the document's row locked.


def save_file(document: Document, file: IO[bytes], file_name: str, media_type: str) -> None:
    size = file.seek(0, os.SEEK_END)
    refuse_large_file(size)
    file.seek(0)
    for number, data in enumerate(iter(partial(file.read, PIECE_BYTES), b"")):
        document.pieces.create(number=number, data=data)
    # A long name loses its start, since its end says what kind of file it is.
    file_name, media_type = clean(file_name)[-limits.NAME_CHARACTERS :], clean(media_type)
    update_document(document, file_name=file_name, media_type=media_type[: limits.NAME_CHARACTERS], size=size)


def drop_file(document: Document) -> None:
    document.pieces.all().delete()
    update_document(document, file_name="", media_type="", size=0)


def update_document(document: Document, **values: Any) -> None:
    values["updated_at"] = timezone.now()
    for field, value in values.items():
        setattr(document, field, value)
    document.save(update_fields=list(values))


def set_status(document: Document, status: str, **values: Any) -> None:
    cleared = {"progress": None, "error_code": "", "error_advice": ""}
    update_document(document, status=status, **cleared | values)
    _queue_callback(document)


def _queue_callback(document: Document) -> None:
    if not document.callback_url:
        return
    body = {
        "document_id": str(document.id),
        "document_name": document.name,
        "status": document.status,
        "progress": document.progress,
        "error_message": document.error_code or None,
        "error_advice": document.error_advice or None,
        "updated_at": document.updated_at.isoformat(),
    }
    # One that is waiting for another try is out of date now, and would hold this one up.
    document.callbacks.filter(attempts__gt=0).delete()
    document.callbacks.create(body=body)
    wake(CALLBACK_SENDER)


def _add(
    account: Account,
    kind: str,
    name: str,
    tags: Sequence[str],
    callback_url: str,
    actor: Actor,
    **fields: Any,
) -> Document:
    if callback_url:
        checked_url(callback_url, DOCUMENTS, field="callback_url")
    document = account.documents.create(
        kind=kind, name=_tidy_name(name), tags=tidy_tags(tags), callback_url=callback_url, **fields
    )
    record(account, Audit.DOCUMENT_ADDED, actor=actor, target=document)
    _queue_callback(document)
    wake_for_documents()
    return document


def _tidy_name(name: str) -> str:
    return shorten(clean(name), limits.NAME_CHARACTERS) or "Untitled"


def tidy_tags(tags: Sequence[str]) -> list[str]:
    tidy = list(dict.fromkeys(filter(None, (one_line(clean(tag)) for tag in tags))))
    if len(tidy) > limits.DOCUMENT_TAGS:
        raise OverLimit(f"A document has at most {limits.DOCUMENT_TAGS} tags.", field="tags")
    if any(len(tag) > limits.NAME_CHARACTERS for tag in tidy):
        raise OverLimit(f"A tag is at most {limits.NAME_CHARACTERS} characters.", field="tags")
    return tidy


def _make_room_for_crawl(account: Account, *, first: bool) -> None:
    """The account stays locked until the crawl is saved, so two requests cannot both take the last place."""
    crawled = reload(account, "account", lock=True).documents.filter(latest_crawl_config__isnull=False)
    if first and crawled.count() >= limits.CRAWLED_DOCUMENTS:
        raise CrawlLimit(
            f"An account has at most {limits.CRAWLED_DOCUMENTS} crawled documents. Delete one first.", 3600
        )
    if crawled.filter(status__in=Document.UNFINISHED).count() >= limits.CRAWLS_AT_ONCE:
        raise CrawlLimit(
            f"An account runs at most {limits.CRAWLS_AT_ONCE} crawls at a time. Wait for one to end.", 30
        )
