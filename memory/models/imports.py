"""Imports of files. Nothing here holds a file's name, text or tags, unless it is encrypted."""

from datetime import timedelta
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.timezone import now

from memory.models.tenancy import Account, Pal

# An import that has given no sign of life for this long has lost its process. An upload gets another.
LONGEST_SILENCE = timedelta(minutes=1)


class Import(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        REFUSED = "refused"
        STOPPED = "stopped"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="imports", db_index=False)
    pal = models.ForeignKey(Pal, models.CASCADE, related_name="imports")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    format = models.CharField(max_length=10, blank=True)
    # It may name a person, so it goes when anyone whom the file could be about is erased.
    encrypted_name = models.TextField(blank=True, default="", db_default="")
    actor_kind = models.CharField(max_length=10, blank=True, default="", db_default="")
    actor_id = models.CharField(max_length=40, blank=True, default="", db_default="")
    # Null until the whole file has been read.
    total = models.PositiveIntegerField(null=True, blank=True)
    # How many records have had each outcome.
    counts = models.JSONField(default=dict, blank=True)
    # What was assumed about the file, each with the option that would change it.
    notes = models.JSONField(default=dict, blank=True)
    cause = models.TextField(blank=True)
    option = models.CharField(max_length=20, blank=True)
    created_at = models.DateTimeField(default=now)
    alive_at = models.DateTimeField(default=now)
    # The options and the actor of an upload that the workers have yet to finish.
    encrypted_request = models.TextField(blank=True, default="", db_default="")
    # How often an importer has taken it up since a record was last saved.
    attempts = models.PositiveSmallIntegerField(default=0, db_default=0)
    # Keyed hashes of the tags of people who were erased while it ran.
    erased_people = ArrayField(models.TextField(), blank=True, default=list, db_default=[])

    class Meta:
        indexes = [models.Index(fields=["account", "-created_at"], name="imports_newest_first")]

    @property
    def done(self) -> int:
        return sum(self.counts.values())

    @property
    def is_running(self) -> bool:
        will_go_on = bool(self.encrypted_request) or now() - self.alive_at < LONGEST_SILENCE
        return self.state == self.State.RUNNING and will_go_on

    @property
    def is_waiting(self) -> bool:
        """Whether it is an upload that no worker has in hand."""
        in_hand = (self.attempts or self.done) and now() - self.alive_at < LONGEST_SILENCE
        return self.is_running and bool(self.encrypted_request) and not in_hand


class UploadChunk(models.Model):
    """Part of an uploaded file, compressed and encrypted."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField()
    encrypted = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_chunk_per_place")]


class ImportRecord(models.Model):
    """One line of an import's report."""

    class Outcome(models.TextChoices):
        IMPORTED = "imported"
        UPDATED = "updated"
        UNCHANGED = "unchanged"
        SKIPPED = "skipped"
        FAILED = "failed"

    job = models.ForeignKey(Import, models.CASCADE, related_name="records", db_index=False)
    part = models.PositiveIntegerField(default=0)
    number = models.PositiveIntegerField()
    unit = models.CharField(max_length=10)
    outcome = models.CharField(max_length=10, choices=Outcome)
    cause = models.TextField(blank=True)
    option = models.CharField(max_length=20, blank=True)
    # A plain id, which outlives the store and then identifies nobody.
    store_id = models.UUIDField(null=True, blank=True)

    class Meta:
        ordering = ["part", "number", "id"]
        indexes = [
            models.Index(fields=["job", "part", "number"], name="import_records_in_order"),
            models.Index(fields=["store_id"], name="import_records_by_store"),
        ]


class ImportReceipt(models.Model):
    """A keyed hash of an imported fact or pin. It outlives them, so that a repeat cannot bring them back."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="import_receipts", db_index=False)
    digest = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "digest"], name="one_receipt_per_item")]
