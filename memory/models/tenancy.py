"""Who runs PALs, and whom those PALs talk to."""

import hmac
import secrets
from functools import cached_property
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Func, Subquery, Value
from django.db.models.functions import Coalesce, Collate, Concat, Lower
from django.utils import timezone

from memory.roles import PRESET_NAMES, Role, build_role


class Fold(Func):
    """Text as it is searched: in lower case, without accents or apostrophes. Null if nothing is left."""

    function = "memory_fold"
    output_field = models.TextField()


def prefix_key(field: str | Value) -> Collate:
    """An index key for finding a name by how it begins. The C collation lets a plain B-tree do that."""
    return Collate(Lower(field), "C")


def folded_key(field: str | Value) -> Collate:
    """The same, whatever the accents."""
    return Collate(Fold(field), "C")


def last_word_key(field: str) -> Collate:
    """The surname of "Anna Berg", and the number of "user-4711"."""
    pattern = Value("^.*[ _:/|-]")
    return Collate(
        Func(Fold(field), pattern, Value(""), function="regexp_replace", output_field=models.TextField()), "C"
    )


def new_hash_key() -> str:
    return secrets.token_hex(32)


class Account(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.CharField(max_length=200, unique=True)
    # The account's own, not SECRET_KEY: erasure hashes and callback tokens must survive a change of that.
    hash_key = models.CharField(max_length=64, default=new_hash_key)
    created_at = models.DateTimeField(default=timezone.now)

    def keyed_hash(self, purpose: str, text: str) -> str:
        return hmac.digest(self.hash_key.encode(), f"{purpose}\0{text}".encode(), "sha256").hex()[:32]


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        DEVELOPER = "developer"
        SUPPORT = "support"

    account = models.ForeignKey(Account, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "user"], name="one_membership_per_user")]


class ApiKey(models.Model):
    class Level(models.TextChoices):
        READ = "read"
        RUNTIME = "runtime"
        ADMIN = "admin"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=200)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    level = models.CharField(max_length=10, choices=Level)
    # Null means every PAL. Names, not links: deleting a key's last PAL must not widen the key.
    pal_ids = ArrayField(models.CharField(max_length=200), null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    # Without this, the calls that were open when it was revoked may still deliver their transcripts.
    calls_cut_off = models.BooleanField(default=False, db_default=False)


class KeyUsage(models.Model):
    """A key's requests in the current minute. The table is unlogged, so counting waits for no disk."""

    key = models.OneToOneField(ApiKey, models.CASCADE, primary_key=True, related_name="usage")
    minute = models.DateTimeField()
    requests = models.PositiveIntegerField()


class Strategy(models.TextChoices):
    """How hard a search of documents looks."""

    SPEED = "speed"
    BALANCED = "balanced"
    QUALITY = "quality"


class WithDocuments(models.Model):
    """What documents can be attached to. In columns, so that a call with none makes no query to find out."""

    document_ids = ArrayField(models.UUIDField(), blank=True, default=list, db_default=[])
    document_tags = ArrayField(models.CharField(max_length=200), blank=True, default=list, db_default=[])
    # Blank leaves it to the PAL, and then to the default.
    document_retrieval_strategy = models.CharField(
        max_length=10, choices=Strategy, blank=True, default="", db_default=""
    )

    class Meta:
        abstract = True


class Pal(WithDocuments):
    class MemoryMode(models.TextChoices):
        ON = "on"
        OPT_IN = "opt_in"
        OFF = "off"

    account = models.ForeignKey(Account, models.CASCADE, related_name="pals")
    public_id = models.CharField(max_length=200)
    name = models.CharField(max_length=200)
    preset = models.CharField(max_length=40, default="general", choices=[(n, n) for n in PRESET_NAMES])
    overrides = models.JSONField(default=dict, blank=True)
    memory_mode = models.CharField(max_length=10, choices=MemoryMode, default=MemoryMode.ON)
    holdout_percent = models.PositiveSmallIntegerField(default=0)
    is_demo = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "public_id"], name="one_pal_per_id")]

    @cached_property
    def role(self) -> Role:
        return build_role(self.preset, self.overrides)


class Participant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="participants")
    tag = models.CharField(max_length=200)
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    # In E.164. Not unique: people share phones.
    phone = models.CharField(max_length=16, blank=True, default="", db_default="")
    timezone = models.CharField(max_length=64, blank=True)
    # One of the invented people that a first start brings.
    is_demo = models.BooleanField(default=False, db_default=False)
    # Set on a tag that was merged into another. The row then has no stores, and only leads to that person.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="former")
    search_text = models.GeneratedField(
        expression=Fold(
            Concat("tag", Value(" "), "name", Value(" "), "email", output_field=models.TextField())
        ),
        output_field=models.TextField(),
        db_persist=True,
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "tag"], name="one_participant_per_tag"),
            models.CheckConstraint(
                condition=models.Q(merged_into=None) | models.Q(name="", email="", phone="", timezone=""),
                name="former_tag_has_no_details",
            ),
            models.CheckConstraint(condition=~models.Q(tag=""), name="participant_has_a_tag"),
        ]
        indexes = [
            models.Index("account", prefix_key("tag"), "id", name="people_by_tag"),
            models.Index("account", last_word_key("tag"), "id", name="people_by_end_of_tag"),
            models.Index("account", folded_key("name"), "id", name="people_by_name"),
            models.Index("account", last_word_key("name"), "id", name="people_by_surname"),
            models.Index(fields=["account", "phone"], condition=~models.Q(phone=""), name="people_by_phone"),
            # With no list of pending entries, which every search would have to read through.
            GinIndex(
                fields=["search_text"],
                opclasses=["gin_trgm_ops"],
                fastupdate=False,
                name="people_by_any_part",
            ),
        ]

    @property
    def shares_phone(self) -> bool:
        others = Participant.objects.filter(account=self.account_id, phone=self.phone).exclude(id=self.id)
        return bool(self.phone) and others.exists()

    @property
    def former_tags(self) -> list[str]:
        return list(self.former.order_by("tag").values_list("tag", flat=True))


def person_with_tag(account: Any, tag: Any) -> Subquery:
    """The id of the participant whom the tag leads to, for use in a filter. It may be a former tag."""
    tagged = Participant.objects.filter(account=account, tag=tag)
    return Subquery(tagged.values(person=Coalesce("merged_into", "id", output_field=models.UUIDField()))[:1])


def tags_of_person(account: Any, tag: str) -> list[str]:
    """This tag, and then the others that lead to the same person."""
    person = person_with_tag(account, tag)
    same = Participant.objects.filter(models.Q(id=person) | models.Q(merged_into=person)).exclude(tag=tag)
    return [tag, *same.order_by("tag").values_list("tag", flat=True)]
