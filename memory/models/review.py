"""Doubts about a fact or an event, waiting for a developer."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils.timezone import now

from memory import limits
from memory.models.learned import ProfileFact, TimelineEvent
from memory.models.stores import Store
from memory.models.tenancy import Account


class Flag(models.Model):
    """It lasts until it is dismissed, or its item is corrected or deleted. The audit log keeps the rest."""

    class By(models.TextChoices):
        STAFF = "staff"
        # They marked the item as wrong.
        PERSON = "person"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="flags", db_index=False)
    # Always its item's store: whoever moves an item moves its flags.
    store = models.ForeignKey(Store, models.CASCADE, related_name="flags")
    fact = models.ForeignKey(ProfileFact, models.CASCADE, null=True, related_name="flags")
    event = models.ForeignKey(TimelineEvent, models.CASCADE, null=True, related_name="flags")
    by = models.CharField(max_length=10, choices=By)
    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # Empty for the person's, and where it spoke of something forgotten or off limits.
    reason = models.CharField(max_length=limits.REASON_CHARACTERS, blank=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["created_at", "id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(fact__isnull=True) ^ Q(event__isnull=True), name="flag_is_on_one_item"
            ),
            models.UniqueConstraint(Coalesce("fact", "event"), "member", name="one_flag_per_member"),
            models.UniqueConstraint(
                Coalesce("fact", "event"), condition=Q(by="person"), name="one_flag_from_the_person"
            ),
        ]
        indexes = [models.Index(fields=["account", "-created_at", "id"], name="flags_newest_first")]

    @property
    def item(self) -> ProfileFact | TimelineEvent:
        item = self.fact or self.event
        assert item is not None
        return item
