"""What marks a store as a member's practice store."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from memory.models import Store


class Playground(models.Model):
    """The playground reaches a store only through this row, so no tag can lead it to a real person."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True, related_name="playground")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="playgrounds")
    days_ahead = models.PositiveIntegerField(default=0)

    @property
    def clock(self) -> datetime:
        return timezone.now() + timedelta(days=self.days_ahead)
