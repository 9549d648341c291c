"""What connects a PAL to the platform that runs it."""

from django.db import models
from django.utils.timezone import now

from memory.models.history import Conversation
from memory.models.tenancy import Pal


class Connection(models.Model):
    """A platform that may post a PAL's finished calls."""

    class Platform(models.TextChoices):
        VAPI = "vapi"
        RETELL = "retell"
        ELEVENLABS = "elevenlabs", "ElevenLabs"

    pal = models.ForeignKey(Pal, models.CASCADE, related_name="connections", db_index=False)
    platform = models.CharField(max_length=20, choices=Platform)
    encrypted_secret = models.TextField()
    set_at = models.DateTimeField(default=now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pal", "platform"], name="one_connection_per_platform")
        ]


class ToolUsage(models.Model):
    """A conversation's tool calls in the current minute. Unlogged, as `KeyUsage` is."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="tool_usage"
    )
    minute = models.DateTimeField()
    calls = models.PositiveIntegerField()
