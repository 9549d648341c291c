"""The one-use links that let a person into the memory center."""

from django.db import models

from memory.models.stores import Store
from memory.models.tenancy import ApiKey


class CenterLink(models.Model):
    digest = models.CharField(max_length=64, primary_key=True)
    store = models.ForeignKey(Store, models.CASCADE, related_name="center_links")
    # The link opens no PAL that this key could not, and nothing once the key is revoked.
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField(db_index=True)
