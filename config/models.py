from django.db import models


class Installation(models.Model):
    """The one row that tells a machine whether it has the same secret key as the others."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    key_fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = (models.CheckConstraint(condition=models.Q(id=1), name="one_installation"),)
