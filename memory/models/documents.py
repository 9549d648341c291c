"""The Knowledge Base's documents, their files, and the status callbacks that wait to be sent."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID, uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from memory.models.tenancy import Account


class CrawlLimits(NamedTuple):
    # How many links are followed from the first page.
    depth: int = 2
    max_pages: int = 10


class DocumentQuerySet(models.QuerySet["Document"]):
    def matching(
        self, name_or_id: str = "", *, status: str = "", tags: Sequence[str] = ()
    ) -> "DocumentQuerySet":
        """What is left out matches every document. One of the tags is enough."""
        wanted = Q(name__icontains=name_or_id)
        with suppress(ValueError):
            wanted |= Q(id=UUID(name_or_id))
        if status:
            wanted &= Q(status=status)
        return self.filter(wanted & Q(tags__overlap=tags) if tags else wanted)

    def attached_by(self, ids: Sequence[UUID], tags: Sequence[str]) -> "DocumentQuerySet":
        return self.filter(Q(id__in=ids) | Q(tags__overlap=tags))

    def due(self) -> "DocumentQuerySet":
        """Those that wait for a worker. One whose lease has run out has lost its own, and is due again."""
        return self.filter(status__in=Document.UNFINISHED, due_at__lte=now())

    def in_hand(self) -> "DocumentQuerySet":
        return self.filter(status__in=Document.UNFINISHED, due_at__gt=now(), lease__isnull=False)


class Document(models.Model):
    class Kind(models.TextChoices):
        TEXT = "text"
        FILE = "file"
        URL = "url", "URL"

    class Status(models.TextChoices):
        STARTED = "started"
        PROCESSING = "processing"
        READY = "ready"
        ERROR = "error"
        RECRAWLING = "recrawling"

    UNFINISHED = (Status.STARTED, Status.PROCESSING, Status.RECRAWLING)

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="documents", db_index=False)
    name = models.CharField(max_length=200)
    tags = ArrayField(models.CharField(max_length=200), blank=True, default=list)
    kind = models.CharField(max_length=10, choices=Kind)
    url = models.TextField(blank=True)
    callback_url = models.TextField(blank=True)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=now)
    updated_at = models.DateTimeField(default=now)

    # The file in `pieces`. A crawled site has none.
    file_name = models.CharField(max_length=200, blank=True)
    media_type = models.CharField(max_length=200, blank=True)
    size = models.PositiveIntegerField(default=0)

    status = models.CharField(max_length=10, choices=Status, default=Status.STARTED)
    # In percent, while a worker is loading it.
    progress = models.PositiveSmallIntegerField(null=True, blank=True)
    error_code = models.CharField(max_length=40, blank=True)
    error_advice = models.TextField(blank=True)
    # Sentences on what the served passages lack, such as scanned pages.
    warnings = ArrayField(models.TextField(), blank=True, default=list)
    # Whose passages are served, whatever the status: they outlast a recrawl that fails. 0 means none yet.
    version = models.PositiveIntegerField(default=0)
    passage_count = models.PositiveIntegerField(default=0)

    # `CrawlLimits` as a dict: those that it was added with, and those of its latest crawl.
    crawl_config = models.JSONField(null=True, blank=True)
    latest_crawl_config = models.JSONField(null=True, blank=True)
    crawled_urls = ArrayField(models.TextField(), null=True, blank=True)
    # Pages that the latest crawl could not use, each as {"url", "reason"}.
    skipped_urls = models.JSONField(default=list, blank=True)
    crawl_count = models.PositiveIntegerField(default=0)
    last_crawled_at = models.DateTimeField(null=True, blank=True)
    recrawl_asked_at = models.DateTimeField(null=True, blank=True)

    # When a worker may next take it. The worker that holds the lease keeps putting this off.
    due_at = models.DateTimeField(default=now)
    lease = models.UUIDField(null=True, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["account", "created_at"], name="documents_in_order"),
            models.Index(
                fields=["due_at"],
                condition=Q(status__in=["started", "processing", "recrawling"]),
                name="documents_waiting",
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(status="error") ^ Q(error_code=""), name="document_error_has_a_code"
            )
        ]

    @property
    def is_unfinished(self) -> bool:
        return self.status in self.UNFINISHED

    @property
    def shown_crawl_config(self) -> dict[str, int] | None:
        """A recrawl's own limits show only while it runs."""
        return self.latest_crawl_config if self.is_unfinished else self.crawl_config


class DocumentPiece(models.Model):
    """Part of a document's file, so that no process has to hold the whole."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="pieces", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_piece_per_place")]


class DocumentCallback(models.Model):
    """A change of status that `callback_url` has yet to hear of."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="callbacks")
    body = models.JSONField()
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=now, db_index=True)
