from django.db import models


class Installation(models.Model):
    """The one row that tells a machine whether it has the same secret key as the others."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    key_fingerprint = models.CharField(max_length=64)
    # Where the web server last started. Commands that print a link use it when no public URL is set.
    served_at = models.CharField(max_length=300, blank=True, db_default="", default="")

    class Meta:
        constraints = (models.CheckConstraint(condition=models.Q(id=1), name="one_installation"),)
