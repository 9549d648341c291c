"""What only the pages need to know about an account. The API loads none of it."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils.timezone import now

from memory.models import Account, Membership


class Branding(models.Model):
    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="branding")
    name = models.CharField(max_length=80, blank=True)
    accent = models.CharField(max_length=7, blank=True)
    # A small PNG. In the database, so that every machine serves it.
    logo = models.BinaryField(default=b"")
    logo_version = models.CharField(max_length=12, blank=True)


class SignInPolicy(models.Model):
    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="sign_in_policy")
    require_mfa = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "sign-in policies"


class Invitation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="invitations", db_index=False)
    email = models.EmailField()
    role = models.CharField(max_length=20, choices=Membership.Role)
    digest = models.CharField(max_length=64, unique=True)
    # A link that went only to the address proves the address. One that the inviter saw does not.
    mailed = models.BooleanField(default=False)
    # It lapses with the owner who made it, who could otherwise keep a way back in.
    invited_by = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "email"], name="one_invitation_per_address")
        ]

    @property
    def expired(self) -> bool:
        return self.expires_at <= now()


class SignInLink(models.Model):
    """A way in that the operator prints. With no user, it makes the account's first owner."""

    digest = models.CharField(max_length=64, primary_key=True)
    account = models.ForeignKey(Account, models.CASCADE, related_name="sign_in_links")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
