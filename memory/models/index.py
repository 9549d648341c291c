"""The search index."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from pgvector.django import HalfVectorField

from memory.models.history import Turn
from memory.models.learned import ProfileFact, TimelineEvent
from memory.models.stores import Store


class Passage(models.Model):
    """A fact, an event or a stretch of a turn, as search sees it. It holds no text and goes with its owner."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="passages")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="passages")
    fact = models.ForeignKey(ProfileFact, models.CASCADE, null=True, related_name="passages")
    event = models.ForeignKey(TimelineEvent, models.CASCADE, null=True, related_name="passages")
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    terms = ArrayField(models.IntegerField())
    embedding = HalfVectorField(null=True)
    embedder = models.CharField(max_length=200, blank=True)
