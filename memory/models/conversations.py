"""What was said, and what was handed to PALs."""

from datetime import timedelta, tzinfo
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import BrinIndex, GinIndex
from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from memory.language.timezones import zone_named
from memory.language.warning_signs import WARNING_SIGNS
from memory.models.stores import Store
from memory.models.tenancy import Account, Pal, WithDocuments
from memory.text import markers, spans
from memory.text.spans import Span

# How long a call may still be going on when nothing says that it has ended.
LONGEST_CALL = timedelta(hours=2)
MAY_WARN = Q(role="user", text__iregex="|".join(WARNING_SIGNS))


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def possibly_open(self) -> "ConversationQuerySet":
        """Active ones, and those that timed out so lately that the platform may yet send a transcript."""
        return self.filter(Q(ended_at=None) | Q(timed_out=True, ended_at__gt=now() - LONGEST_CALL))


class Conversation(WithDocuments):
    class Status(models.TextChoices):
        ACTIVE = "active"
        PENDING = "pending"
        CONSOLIDATED = "consolidated"
        FAILED = "failed"
        NOT_SAVED = "not_saved"

    class Memory(models.TextChoices):
        ON = "on"
        READ_ONLY = "read_only"
        OFF = "off"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="conversations", db_index=False)
    pal = models.ForeignKey(Pal, models.CASCADE, related_name="conversations", db_index=False)
    # Null until an anonymous caller is identified.
    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="conversations", db_index=False)
    groups = models.ManyToManyField(Store, related_name="group_conversations")
    public_id = models.CharField(max_length=200)
    status = models.CharField(max_length=20, choices=Status, default=Status.ACTIVE)
    memory = models.CharField(max_length=10, choices=Memory, default=Memory.ON)
    # Once set, nothing further of this conversation is kept, however it is sent.
    sealed_because = models.CharField(max_length=20, blank=True)
    timezone = models.CharField(max_length=64, blank=True)
    started_at = models.DateTimeField()
    received_at = models.DateTimeField(default=now)
    last_activity_at = models.DateTimeField(default=now)
    ended_at = models.DateTimeField(null=True, blank=True)
    timed_out = models.BooleanField(default=False)
    next_position = models.PositiveIntegerField(default=0)
    turn_count = models.PositiveIntegerField(default=0)
    # The id of the newest turn that has been learned from; turns with a greater id have not.
    learned_through = models.BigIntegerField(default=0)
    # The person forgot or rewrote its summary, so learning writes no new one.
    summary_fixed = models.BooleanField(default=False)
    # The running summary. How many turns workers have chosen excerpts from, and how many the model has read.
    selected_through = models.PositiveIntegerField(default=0, db_default=0)
    written_through = models.PositiveIntegerField(default=0, db_default=0)
    # Its window has needed a summary. Until then no model is paid to write one.
    window_wanted = models.BooleanField(default=False, db_default=False)
    window_due = models.BooleanField(default=False, db_default=False)
    # Null unless the PAL was holding people out, and this conversation could have had memory.
    held_out = models.BooleanField(null=True, blank=True)
    completed = models.BooleanField(null=True, blank=True)
    rating = models.PositiveSmallIntegerField(null=True, blank=True)
    # The caller's own JSON. It is handed back, and nothing else reads it.
    metadata = models.JSONField(null=True, blank=True)
    # Kept only for a context that is yet to be made: an anonymous caller's, or a practice call's.
    topic = models.TextField(blank=True, default="", db_default="")

    objects = ConversationQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "public_id"], name="one_conversation_per_id")
        ]
        indexes = [
            models.Index(fields=["store", "-started_at"], name="conversations_newest_first"),
            models.Index(fields=["account", "-started_at"], name="conversations_of_an_account"),
            models.Index(fields=["pal", "-started_at"], name="conversations_of_a_pal"),
            # Nearly all are consolidated, and a list of those is served by the two above.
            models.Index(
                fields=["account", "status", "-started_at"],
                condition=~Q(status="consolidated"),
                name="conversations_by_status",
            ),
            models.Index(
                fields=["pal", "received_at"], condition=Q(metadata__isnull=False), name="metadata_by_age"
            ),
            models.Index(fields=["account", "received_at"], name="conversations_by_day"),
            models.Index(fields=["last_activity_at"], condition=Q(ended_at=None), name="conversations_open"),
            GinIndex(
                fields=["document_ids"], condition=~Q(document_ids=[]), name="conversations_by_document"
            ),
            models.Index(fields=["selected_through"], condition=Q(window_due=True), name="windows_due"),
        ]

    @property
    def zone(self) -> tzinfo:
        return zone_named(self.timezone)

    @property
    def deliveries_may_be_pruned(self) -> bool:
        return self.received_at < now() - timedelta(days=settings.HISTORY_DAYS)


class TurnQuerySet(models.QuerySet["Turn"]):
    def unexpired(self) -> "TurnQuerySet":
        """Those whose words retention has not deleted."""
        return self.filter(expired=False)


class Turn(models.Model):
    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="turns")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns", db_index=False)
    # Its index as first sent, which never changes. `order` does, when a missed turn arrives late.
    position = models.PositiveIntegerField()
    order = models.PositiveIntegerField()
    role = models.CharField(max_length=10, choices=Role)
    text = models.TextField(blank=True)
    # A keyed hash of the turn as it arrived, less its secrets: it recognises a re-sent turn after redaction.
    digest = models.CharField(max_length=32)
    # Those of the other wordings in which it has arrived, live or in a final transcript.
    other_digests = ArrayField(models.CharField(max_length=32), blank=True, default=list, db_default=[])
    # How many characters it arrived with, by which to find it in a final transcript once its words are cut.
    sent_length = models.PositiveIntegerField(default=0, db_default=0)
    # [start, end] pairs that the person called wrong. They stay on record, and are never served or learned.
    struck = models.JSONField(default=list, blank=True)
    # Waiting for the model's check against the store's off-limits topics.
    held = models.BooleanField(default=False)
    expired = models.BooleanField(default=False)
    said_at = models.DateTimeField()
    received_at = models.DateTimeField(default=now)

    objects = TurnQuerySet.as_manager()

    class Meta:
        ordering = ["order"]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "position"], name="one_turn_per_position")
        ]
        indexes = [
            models.Index(fields=["received_at"], condition=Q(expired=False), name="turns_by_age"),
            models.Index(fields=["conversation", "order"], name="turns_in_order"),
            models.Index(fields=["store", "-said_at"], condition=MAY_WARN, name="turns_that_may_warn"),
        ]

    @property
    def struck_spans(self) -> list[Span]:
        return [Span(*pair) for pair in self.struck]

    @property
    def served_text(self) -> str:
        return "" if self.held else spans.replace(self.text, self.struck_spans, markers.CORRECTED)

    @property
    def learnable_text(self) -> str:
        """The text with struck words and markers blanked out, so offsets into it hold for `text`."""
        return spans.blank(self.text, [*self.struck_spans, *markers.find_markers(self.text)])


class Delivery(models.Model):
    """Which items went out. Ids only: what has since been forgotten shows as a stub."""

    class Way(models.TextChoices):
        CONTEXT = "context"
        RECALL = "recall"
        SEARCH = "search"
        ASK = "ask"

    store = models.ForeignKey(Store, models.CASCADE, related_name="deliveries")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="deliveries")
    key_id = models.UUIDField(null=True, blank=True)
    way = models.CharField(max_length=10, choices=Way)
    pin_ids = ArrayField(models.UUIDField(), default=list)
    fact_ids = ArrayField(models.UUIDField(), default=list)
    event_ids = ArrayField(models.UUIDField(), default=list)
    turn_ids = ArrayField(models.BigIntegerField(), default=list)
    created_at = models.DateTimeField(default=now)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [BrinIndex(fields=["created_at"], autosummarize=True, name="deliveries_by_age")]

    def ids_of(self, kind: str) -> list[Any]:
        """`kind` is "pin", "fact", "event" or "turn"."""
        return getattr(self, f"{kind}_ids")
