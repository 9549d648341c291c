"""What the person has ruled out, and what keeps forgotten things from coming back."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils.timezone import now

from memory.models.stores import Store
from memory.models.tenancy import Account


class OffLimitsTopic(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    store = models.ForeignKey(Store, models.CASCADE, related_name="topics")
    topic = models.CharField(max_length=200)
    # What the PAL is told in place of the topic. Empty for a topic from before there were labels.
    label = models.CharField(max_length=200, blank=True, db_default="", default="")
    # The people and places that it also covers.
    names = ArrayField(models.CharField(max_length=200), blank=True, db_default=[], default=list)
    # Set until the clearing of a long history has found them.
    seeks_names = models.BooleanField(default=False, db_default=False)
    # The facts and events that the person chose to keep when they added it.
    kept_ids = ArrayField(models.UUIDField(), blank=True, db_default=[], default=list)
    # Set while a long history is being cleared of it. Past this time, a worker takes the clearing over.
    clearing_until = models.DateTimeField(null=True, blank=True)
    # Whether the model has gone over what the store held when the topic was added.
    checked = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint("store", Lower("topic"), name="one_topic_per_name")]
        indexes = [
            models.Index(fields=["clearing_until"], condition=~Q(clearing_until=None), name="topics_clearing")
        ]

    @property
    def clearing(self) -> bool:
        return self.clearing_until is not None

    @property
    def has_names(self) -> bool:
        """Whether they are settled, even as none. A topic from before there were labels has yet to look."""
        return bool(self.label) and not self.seeks_names

    @property
    def subjects(self) -> list[str]:
        """What new words are screened for."""
        return [self.topic, *self.names]


class RelatedList(models.Model):
    """What was offered as related to something forgotten. It holds references, and no words."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    store = models.ForeignKey(Store, models.CASCADE, related_name="related_lists")
    # A keyed hash of the item or the topic that was previewed, or of the subject of a spoken request.
    about = models.CharField(max_length=32)
    refs = ArrayField(models.CharField(max_length=60))
    # After a spoken request, when the person has yet to see the list.
    unseen = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=now, db_index=True)


class Pause(models.Model):
    """Kept after it ends: a conversation that overlapped it may be handed over much later."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="pauses")
    started_at = models.DateTimeField(default=now)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store"], condition=Q(ended_at=None), name="one_open_pause")
        ]


class ErasedConversation(models.Model):
    account = models.ForeignKey(Account, models.CASCADE, related_name="erased_conversations", db_index=False)
    digest = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "digest"], name="one_erasure_per_id")]


class ForgetGuard(models.Model):
    """Keyed hashes of a forgotten item's words, kept briefly to screen calls that were open at the time."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="guards")
    signatures = models.JSONField()
    # The conversation in which the person asked for it: their later words there are new, and are kept.
    spoken_in = models.UUIDField(null=True, blank=True)
    # Whether every mention was removed, as it is not by a correction or by erasing one conversation.
    forgotten = models.BooleanField(default=False, db_default=False)
    # After a merge, the id of the store that it was made in, with which its words are hashed.
    made_in = models.UUIDField(null=True, blank=True)
    created_at = models.DateTimeField(default=now, db_index=True)


class RejectedObservation(models.Model):
    """Hashes by which to refuse an observation that was called wrong, or a theme that was dismissed."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="rejections")
    digests = ArrayField(models.CharField(max_length=32))
    # For a theme, roughly what it was about: see `memory.over_time.gists`.
    gist = models.CharField(max_length=96, blank=True, default="", db_default="")
