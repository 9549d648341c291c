"""The documents' passages, the index that finds them, and the record of which a conversation was handed."""

from django.db import models
from django.db.models import Q
from django.utils.timezone import now
from pgvector.django import HalfVectorField

from memory.models.conversations import Conversation
from memory.models.documents import Document
from memory.models.tenancy import Account

SEGMENT_PASSAGES = 32
SKETCH_DIMENSIONS = 384


class Segment(models.Model):
    """Consecutive passages of a document, which are written, embedded and scanned together."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="segments", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="segments")
    version = models.PositiveIntegerField()
    # Whether that is the version being served. A search of the whole account then needs no join.
    live = models.BooleanField(default=False)
    size = models.PositiveSmallIntegerField()

    # These four are set with its passages' vectors: see memory.knowledge.vectors.
    embedder = models.CharField(max_length=200, blank=True)
    dimensions = models.PositiveSmallIntegerField(default=0)
    centroid = HalfVectorField(dimensions=SKETCH_DIMENSIONS, null=True)
    signs = models.BinaryField(default=b"")

    class Meta:
        indexes = [models.Index(fields=["account"], condition=Q(live=True), name="segments_served")]

    @property
    def passage_ids(self) -> range:
        return range(self.id * SEGMENT_PASSAGES, self.id * SEGMENT_PASSAGES + self.size)


class DocumentPassageQuerySet(models.QuerySet["DocumentPassage"]):
    def served(self) -> "DocumentPassageQuerySet":
        """In the order of the document, without those of a version that is still being loaded."""
        return self.filter(segment__live=True).defer("vectors").order_by("id")


class DocumentPassage(models.Model):
    # One of its segment's `passage_ids`, so a place in the segment's packed arrays is enough to find it.
    id = models.BigIntegerField(primary_key=True)
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="passages")
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages", db_index=False)
    # A hash of the heading and the text. Unlike the id, it outlasts a recrawl.
    digest = models.UUIDField()
    text = models.TextField()
    # From the outermost in: "Returns > Damaged goods".
    heading = models.TextField(blank=True)
    page = models.PositiveIntegerField(null=True)
    url = models.TextField(blank=True)
    vectors = models.BinaryField(default=b"")

    objects = DocumentPassageQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["document", "digest"], name="passages_by_digest")]


class Posting(models.Model):
    """Which of a segment's passages hold one keyword. The primary key's index also covers `entries`."""

    pk = models.CompositePrimaryKey("account", "term", "segment")
    # No constraints: checking them would take longer than the insert. The rows commit with their segment's.
    account = models.ForeignKey(
        Account, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    term = models.IntegerField()
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="postings", db_constraint=False)
    entries = models.BinaryField()


class DocumentDelivery(models.Model):
    """A passage that a conversation was handed. Ids only: one that a recrawl has removed shows as a stub."""

    class Way(models.TextChoices):
        RECALL = "recall"
        TOOL = "tool"

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="document_deliveries", db_index=False
    )
    # Null once the document is deleted. All that is then on record is that there was a passage.
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="deliveries")
    digest = models.UUIDField()
    way = models.CharField(max_length=10, choices=Way)
    created_at = models.DateTimeField(default=now, db_index=True)

    class Meta:
        verbose_name_plural = "document deliveries"
        constraints = [
            models.UniqueConstraint(fields=["conversation", "digest"], name="one_delivery_per_passage")
        ]
