"""Background work and its state. These rows decide what runs; django-q2 only wakes the workers."""

from uuid import uuid4

from django.db import models
from django.db.models import F, Q
from django.utils.timezone import now

from memory.models.conversations import Conversation
from memory.models.stores import Store
from memory.models.tenancy import Account


class RunQuerySet(models.QuerySet["ConsolidationRun"]):
    def unfinished(self) -> "RunQuerySet":
        return self.filter(state__in=["pending", "running"])

    def failed(self) -> "RunQuerySet":
        return self.filter(state="failed")

    def started_promptly(self) -> "RunQuerySet":
        """Imports and retries are made to wait, so they say nothing about the queue's delay."""
        return self.filter(bulk=False, attempts__lte=1, started_at__gte=F("created_at"))

    def requeue(self, **changes: object) -> int:
        """Give these runs a fresh set of attempts. Their tokens and their count of tries stay."""
        fresh = {"uncounted_attempts": F("attempts"), "deferrals": 0, "error_code": "", "finished_at": None}
        return self.update(state="pending", created_at=now(), due_at=now(), **fresh, **changes)


class ConsolidationRun(models.Model):
    class Job(models.TextChoices):
        LEARN = "learn"
        # The held turns of a live call. It goes on beside the store's other runs.
        SCREEN = "screen", "Off-limits check"
        # All that the store holds, after a topic is added.
        CHECK = "check", "Off-limits check of the store"
        # The model's lines for the windows of the store's live calls.
        WINDOW = "window", "Running summary"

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
    attempts = models.PositiveIntegerField(default=0)
    # Those that do not count towards giving up: before a retry, before progress was saved, or deferred.
    uncounted_attempts = models.PositiveIntegerField(default=0, db_default=0)
    # How often the model's server turned it away while other runs kept that server busy.
    deferrals = models.PositiveSmallIntegerField(default=0, db_default=0)
    # Pending: when it may start. Running: when its lease ends. Failed: when it is tried again, if ever.
    due_at = models.DateTimeField(null=True, default=now)
    # New with each attempt, so that a worker whose lease ran out cannot finish the run.
    claim = models.UUIDField(null=True, blank=True)
    learner = models.CharField(max_length=200, blank=True)
    # Counts by kind of change, never text.
    changes = models.JSONField(default=dict, blank=True)
    # What a long conversation has taught so far. It holds people's words, so `bump_revision` clears it.
    checkpoint = models.JSONField(null=True, blank=True)
    # How far the check of a whole store has got. Ids only.
    scan = models.JSONField(default=dict, db_default={}, blank=True)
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
            models.UniqueConstraint(
                fields=["store"], condition=Q(state="running") & ~Q(job="screen"), name="one_run_per_store"
            ),
            models.UniqueConstraint(
                fields=["store"], condition=Q(state="running", job="screen"), name="one_screening_per_store"
            ),
        ]
        indexes = [
            models.Index(fields=["account", "-created_at"], name="runs_newest_first"),
            models.Index(
                fields=["account", "bulk", "due_at"], condition=Q(state="pending"), name="runs_waiting"
            ),
            models.Index(
                fields=["account", "bulk", "due_at"],
                condition=Q(state="pending", job="screen"),
                name="screenings_waiting",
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
            models.Index(fields=["finished_at"], condition=Q(due_at=None), name="runs_to_prune"),
        ]

    @property
    def counted_attempts(self) -> int:
        return self.attempts - self.uncounted_attempts


class ActivityTotal(models.Model):
    """What an account's pruned runs and deliveries added up to, in one quarter of an hour.

    Every time zone's day begins on a quarter, so the totals can be shown by any reader's days.
    """

    account = models.ForeignKey(Account, models.CASCADE, related_name="activity_totals", db_index=False)
    at = models.DateTimeField()
    runs = models.PositiveIntegerField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    model_calls = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    # Counted when the conversation took place, not when it was learned from.
    facts_added = models.PositiveIntegerField(default=0)
    # The runs that were neither imports nor retries, and how long they waited in the queue in all.
    waits = models.PositiveIntegerField(default=0)
    waited_seconds = models.FloatField(default=0)
    # The deliveries that were asked for with an API key.
    key_deliveries = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "at"], name="one_total_per_quarter")]
