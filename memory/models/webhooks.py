"""Where an account wants to hear of changes, and what has been sent there."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from memory.models.history import Conversation
from memory.models.tenancy import Account


class Webhook(models.Model):
    class Event(models.TextChoices):
        CONSOLIDATED = "consolidated"
        FAILED = "failed"
        CORRECTED = "corrected"
        FORGOTTEN = "forgotten"
        PAUSED = "paused"
        ERASED = "erased"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=2000)
    events = ArrayField(models.CharField(max_length=20, choices=Event))
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["created_at"]


class WebhookDelivery(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=20, choices=Webhook.Event)
    # Internal ids only, as in the audit log.
    data = models.JSONField()
    # The caller's id for it is read when sending, so the log does not hold it past an erasure.
    conversation = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=now)
    status_code = models.PositiveSmallIntegerField(null=True, blank=True)
    error_code = models.CharField(max_length=20, blank=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        verbose_name_plural = "webhook deliveries"
        indexes = [
            models.Index(fields=["webhook", "-created_at"], name="webhook_log"),
            models.Index(fields=["due_at"], condition=Q(state="pending"), name="webhooks_waiting"),
        ]
