"""What connects an account to other systems: voice platforms, tool calls and webhooks."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from memory.models.conversations import Conversation
from memory.models.tenancy import Account, Pal


class Connection(models.Model):
    """A platform that may post a PAL's finished calls, and ask for the memory of someone who is calling."""

    class Platform(models.TextChoices):
        VAPI = "vapi"
        RETELL = "retell"
        ELEVENLABS = "elevenlabs", "ElevenLabs"

    pal = models.ForeignKey(Pal, models.CASCADE, related_name="connections", db_index=False)
    platform = models.CharField(max_length=20, choices=Platform)
    encrypted_secret = models.TextField()
    set_at = models.DateTimeField(default=now)
    # Whether callers are known by their number.
    inbound = models.BooleanField(default=False, db_default=False)
    # Vapi has to be told which assistant takes an inbound call.
    assistant_id = models.CharField(max_length=200, blank=True, default="", db_default="")
    # The agent's own variables, which ElevenLabs wants in every answer beside ours.
    variables = models.JSONField(default=dict, db_default={}, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pal", "platform"], name="one_connection_per_platform")
        ]


class InboundCall(models.Model):
    """Marks a conversation that a platform's inbound webhook started. The caller's number is not kept."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="inbound_call"
    )
    # The id by which the platform reported the end of the call. Empty until it has.
    reported_as = models.CharField(max_length=200, blank=True, db_index=True)
    # Someone has said who is calling, which outranks the number and the tag that the platform sends back.
    identified = models.BooleanField(default=False)


class CallbackReceipt(models.Model):
    """The latest request of each outcome that a platform made to one of a PAL's URLs."""

    class Outcome(models.TextChoices):
        TAKEN = "taken"
        # An event other than the end of a call.
        IGNORED = "ignored"
        REFUSED = "refused"
        # An inbound call that was given its context, and one that had to go through without.
        ANSWERED = "answered"
        NO_CONTEXT = "no_context"

    pal = models.ForeignKey(Pal, models.CASCADE, related_name="callback_receipts", db_index=False)
    # Empty for the `callback_url` of one conversation.
    platform = models.CharField(max_length=20, choices=Connection.Platform, blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome)
    # The cause of a refusal, or warnings. Our own sentences only, never anything that was sent.
    detail = models.TextField(blank=True)
    at = models.DateTimeField(default=now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pal", "platform", "outcome"], name="one_receipt_per_outcome")
        ]


class ToolUsage(models.Model):
    """A conversation's tool calls in the current minute. Unlogged, as `KeyUsage` is."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="tool_usage"
    )
    minute = models.DateTimeField()
    calls = models.PositiveIntegerField()


class Webhook(models.Model):
    class Event(models.TextChoices):
        CONSOLIDATED = "consolidated"
        FAILED = "failed"
        CORRECTED = "corrected"
        FORGOTTEN = "forgotten"
        PAUSED = "paused"
        ERASED = "erased"
        MERGED = "merged"
        FOLLOW_UP_DUE = "follow_up_due", "Follow-up due"

    # For a webhook that names none. Its receiver may not expect any other.
    DEFAULT_EVENTS = ("consolidated", "failed", "corrected", "forgotten", "paused", "erased")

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
