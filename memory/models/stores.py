"""One PAL's memory of one person or group, its pins, and the links that open it."""

from datetime import datetime, tzinfo
from typing import cast
from uuid import UUID, uuid4

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from memory.language.timezones import zone_named
from memory.models.tenancy import Account, ApiKey, Fold, Pal, Participant, prefix_key

_HAS_FORMER_IDS = ~Q(former_ids=[])


class StoreQuerySet(models.QuerySet["Store"]):
    def known_by(self, *ids: UUID) -> "StoreQuerySet":
        """The stores that have these ids, or that the stores with these ids were merged into."""
        return self.filter(Q(id__in=ids) | Q(_HAS_FORMER_IDS, former_ids__overlap=list(ids)))


class Store(models.Model):
    class Learning(models.TextChoices):
        """What a group does with its members' conversations."""

        ON = "on"
        # Each item waits until staff approve it.
        REVIEW = "review"
        # Pins only.
        OFF = "off"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="stores", db_index=False)
    pal = models.ForeignKey(Pal, models.CASCADE, related_name="stores")
    participant = models.ForeignKey(Participant, models.CASCADE, null=True, related_name="stores")
    group_tag = models.CharField(max_length=200, blank=True)
    # Raised by every change that a learner at work could undo; its proposal is then thrown away.
    revision = models.PositiveBigIntegerField(default=0)
    paused = models.BooleanField(default=False)
    learning = models.CharField(max_length=10, choices=Learning, default=Learning.ON, db_default=Learning.ON)
    consented_at = models.DateTimeField(null=True, blank=True)
    consent_given_by = models.CharField(max_length=200, blank=True)
    # The PAL may get in touch first.
    outreach = models.BooleanField(default=False, db_default=False)
    # The person turned that off themselves, so only they can turn it on.
    outreach_declined = models.BooleanField(default=False, db_default=False)
    reset_at = models.DateTimeField(null=True, blank=True)
    # The person had their name forgotten, so the PAL is not told the one on their participant record.
    name_withheld = models.BooleanField(default=False, db_default=False)
    # A new off-limits topic is being cleared out of it, and until that is done nothing learned is served.
    clearing = models.BooleanField(default=False, db_default=False)
    # The zone of the latest conversation that named one.
    timezone = models.CharField(max_length=64, blank=True)
    # From 0 to 99, drawn from the tag. Those below the PAL's `holdout_percent` get no memory.
    lot = models.PositiveSmallIntegerField(null=True, blank=True)
    # The ids of the stores that were merged into this one. They go on leading here.
    former_ids = ArrayField(models.UUIDField(), blank=True, default=list, db_default=[])
    needs_upkeep = models.BooleanField(default=False)
    last_conversation_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=now)

    objects = StoreQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pal", "participant"], name="one_store_per_person"),
            models.UniqueConstraint(
                fields=["pal", "group_tag"], condition=~Q(group_tag=""), name="one_store_per_group"
            ),
            models.CheckConstraint(
                condition=Q(participant__isnull=True) ^ Q(group_tag=""), name="store_is_person_or_group"
            ),
            models.CheckConstraint(
                condition=Q(outreach=False) | Q(outreach_declined=False, group_tag=""),
                name="outreach_only_where_allowed",
            ),
        ]
        indexes = [
            models.Index(fields=["account", "-created_at"], name="stores_newest_first"),
            models.Index(fields=["pal", "-created_at"], name="stores_of_a_pal"),
            models.Index(fields=["account", "-created_at"], condition=Q(paused=True), name="stores_paused"),
            models.Index(fields=["account", "-created_at"], condition=~Q(group_tag=""), name="group_stores"),
            models.Index(
                "account", prefix_key("group_tag"), "id", condition=~Q(group_tag=""), name="groups_by_tag"
            ),
            GinIndex(
                OpClass(Fold("group_tag"), name="gin_trgm_ops"),
                condition=~Q(group_tag=""),
                fastupdate=False,
                name="groups_by_any_part",
            ),
            models.Index(fields=["id"], condition=Q(needs_upkeep=True), name="stores_needing_upkeep"),
            GinIndex(fields=["former_ids"], condition=_HAS_FORMER_IDS, name="stores_by_former_id"),
        ]

    @property
    def all_ids(self) -> list[UUID]:
        return [self.id, *self.former_ids]

    @property
    def is_group(self) -> bool:
        return self.participant_id is None

    @property
    def zone(self) -> tzinfo:
        return zone_named((self.participant.timezone if self.participant else "") or self.timezone)

    @property
    def withheld_because(self) -> str:
        """Why nothing is saved and nothing learned is served, or "" while memory is on."""
        if self.pal.memory_mode == Pal.MemoryMode.OFF:
            return "memory_off"
        if self.paused:
            return "paused"
        if self.pal.memory_mode == Pal.MemoryMode.OPT_IN and not self.is_group and not self.consented_at:
            return "no_consent"
        return "held_out" if self.lot is not None and self.lot < self.pal.holdout_percent else ""

    @property
    def serves_learned(self) -> bool:
        return not (self.clearing or self.withheld_because)


PinOwner = Store | Pal


class PinQuerySet(models.QuerySet["PinnedMemory"]):
    def in_force(self, at: datetime) -> "PinQuerySet":
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=at))

    def reaching(self, store: Store) -> "PinQuerySet":
        """The store's own pins, and its PAL's."""
        return self.filter(Q(store=store) | Q(pal=store.pal_id))


class PinnedMemory(models.Model):
    """It belongs to one store or, for everyone who talks to it, to a PAL."""

    class Author(models.TextChoices):
        DEVELOPER = "developer"
        PERSON = "person"

    id = models.UUIDField(primary_key=True, default=uuid4)
    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="pins")
    pal = models.ForeignKey(Pal, models.CASCADE, null=True, related_name="pins")
    text = models.TextField()
    author = models.CharField(max_length=10, choices=Author, default=Author.DEVELOPER)
    key = models.CharField(max_length=200, blank=True)
    hidden = models.BooleanField(default=False)
    order = models.PositiveIntegerField(default=0)
    version = models.PositiveIntegerField(default=1)
    expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=now)
    # When its text last changed. A trigger keeps it.
    reworded_at = models.DateTimeField(null=True, editable=False)

    objects = PinQuerySet.as_manager()

    class Meta:
        # Nulls sort last, so a PAL's pins come before a store's.
        ordering = ["pal_id", "author", "order", "created_at"]
        constraints = [
            models.UniqueConstraint(fields=["store", "key"], condition=~Q(key=""), name="one_pin_per_key"),
            models.UniqueConstraint(fields=["pal", "key"], condition=~Q(key=""), name="one_pal_pin_per_key"),
            models.CheckConstraint(
                condition=Q(store__isnull=False, pal=None)
                | Q(store=None, pal__isnull=False, author="developer"),
                name="pin_is_a_stores_or_a_pals",
            ),
        ]

    @property
    def owner(self) -> PinOwner:
        return cast(PinOwner, self.store or self.pal)

    def is_in_force(self, at: datetime) -> bool:
        return self.expires_at is None or self.expires_at > at


class CenterLink(models.Model):
    """A one-use link that lets the person into the memory center."""

    digest = models.CharField(max_length=64, primary_key=True)
    store = models.ForeignKey(Store, models.CASCADE, related_name="center_links")
    # The link opens no PAL that this key could not, and nothing once the key is revoked.
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField(db_index=True)
