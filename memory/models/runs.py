"""Background work and its state. These rows decide what runs; django-q2 only wakes the workers."""

from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from memory.models.conversations import Conversation
from memory.models.stores import Store
from memory.models.tenancy import Account


class RunQuerySet(models.QuerySet["ConsolidationRun"]):
    def unfinished(self) -> "RunQuerySet":
        return self.filter(state__in=["pending", "running"])

    def failed(self) -> "RunQuerySet":
        return self.filter(state="failed")


class ConsolidationRun(models.Model):
    class Job(models.TextChoices):
        LEARN = "learn"
        SCREEN = "screen", "Off-limits check"

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="runs", db_index=False)
    store = models.ForeignKey(Store, models.CASCADE, related_name="runs")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="runs")
    job = models.CharField(max_length=10, choices=Job, default=Job.LEARN)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # Imports wait behind live conversations.
    bulk = models.BooleanField(default=False)
    # The conversation's start: a store's runs are taken in this order.
    about = models.DateTimeField(default=now)
    attempts = models.PositiveSmallIntegerField(default=0)
    # Pending: when it may start. Running: when its lease ends. Failed: when it is tried again, if ever.
    due_at = models.DateTimeField(null=True, default=now)
    # New with each attempt, so that a worker whose lease ran out cannot finish the run.
    claim = models.UUIDField(null=True, blank=True)
    learner = models.CharField(max_length=200, blank=True)
    # Counts by kind of change, never text.
    changes = models.JSONField(default=dict, blank=True)
    # What a long conversation has taught so far. It holds people's words, so `bump_revision` clears it.
    checkpoint = models.JSONField(null=True, blank=True)
    model_calls = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    error_code = models.CharField(max_length=40, blank=True)
    created_at = models.DateTimeField(default=now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store"], condition=Q(state="running"), name="one_run_per_store")
        ]
        indexes = [
            models.Index(fields=["account", "-created_at"], name="runs_newest_first"),
            models.Index(
                fields=["account", "bulk", "due_at"], condition=Q(state="pending"), name="runs_waiting"
            ),
            models.Index(fields=["store", "about"], condition=Q(state="pending"), name="runs_in_order"),
            models.Index(
                fields=["account", "-started_at"], condition=Q(started_at__isnull=False), name="runs_started"
            ),
            models.Index(
                fields=["due_at"], condition=Q(state__in=["running", "failed"]), name="runs_to_revive"
            ),
            models.Index(
                fields=["store"], condition=Q(checkpoint__isnull=False), name="runs_with_checkpoint"
            ),
        ]
