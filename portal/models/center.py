"""Who is signed in to the memory center. Django's sessions and users are the console's alone."""

from django.db import models
from django.utils.timezone import now

from memory.models import ApiKey, Participant, Store


class CenterVisit(models.Model):
    """One browser's sign-in. It goes with the store by which the person came in."""

    digest = models.CharField(max_length=64, primary_key=True)
    store = models.ForeignKey(Store, models.CASCADE, related_name="+")
    # The key that issued the link, whose limits the visit keeps.
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="+")
    started_at = models.DateTimeField(default=now)
    last_seen_at = models.DateTimeField(default=now, db_index=True)


class CenterCode(models.Model):
    """A code that a browser asked for. It holds no address, and an unknown address gets one too."""

    digest = models.CharField(max_length=64, primary_key=True)
    code_digest = models.CharField(max_length=64)
    people = models.ManyToManyField(Participant, related_name="+")
    attempts = models.PositiveSmallIntegerField(default=0)
    confirmed = models.BooleanField(default=False)
    expires_at = models.DateTimeField(db_index=True)
