"""The search index."""

from django.db import models
from django.db.models import Func, Q
from pgvector.django import HalfVectorField

from memory.models.conversations import Turn
from memory.models.learned import ProfileFact, TimelineEvent
from memory.models.stores import Store


class Passage(models.Model):
    """A stretch of a turn, a fact or an event, as search sees it. It holds no text and goes with its owner.

    Only its vector is ever updated. New words get a new row, so a vector made from the old ones finds none.
    """

    class Kind(models.IntegerChoices):
        USER = 0
        ASSISTANT = 1
        FACT = 2
        EVENT = 3

    store = models.ForeignKey(Store, models.CASCADE, related_name="passages")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="passages")
    fact = models.ForeignKey(ProfileFact, models.CASCADE, null=True, related_name="passages")
    event = models.ForeignKey(TimelineEvent, models.CASCADE, null=True, related_name="passages")
    kind = models.PositiveSmallIntegerField(choices=Kind)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    # What ranking reads, packed so that a whole store comes back as one array: see memory.search.corpus.
    header = models.BinaryField()
    terms = models.BinaryField()
    asks = models.BooleanField(default=False, db_default=False)
    wants_vector = models.BooleanField(default=True)
    embedder = models.CharField(max_length=200, blank=True)
    embedding = HalfVectorField(null=True)
    signs = models.GeneratedField(
        expression=Func("embedding", template="varbit_send(binary_quantize(%(expressions)s))"),
        output_field=models.BinaryField(null=True),
        db_persist=True,
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(turn__isnull=False, fact=None, event=None)
                | Q(turn=None, fact__isnull=False, event=None)
                | Q(turn=None, fact=None, event__isnull=False),
                name="passage_has_one_owner",
            )
        ]
