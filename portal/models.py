"""The tables that only the pages need. The API loads none of them."""

from datetime import datetime, timedelta
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils.timezone import now

from memory.models import Account, ApiKey, Membership, Pal, Participant, Store


class Branding(models.Model):
    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="branding")
    name = models.CharField(max_length=80, blank=True)
    accent = models.CharField(max_length=7, blank=True)
    # A small PNG. In the database, so that every machine serves it.
    logo = models.BinaryField(default=b"")
    logo_version = models.CharField(max_length=12, blank=True)

    @classmethod
    def of(cls, account: Account) -> "Branding":
        """Without the logo's bytes. An account that has set nothing gets the defaults."""
        return cls.objects.defer("logo").filter(account=account).first() or cls()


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


class CenterVisit(models.Model):
    """One browser's sign-in to the memory center. Django's sessions and users are the console's alone."""

    IDLE = timedelta(minutes=15)
    LONGEST = timedelta(hours=8)

    digest = models.CharField(max_length=64, primary_key=True)
    store = models.ForeignKey(Store, models.CASCADE, related_name="+")
    # The key that issued the link, whose limits the visit keeps.
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="+")
    started_at = models.DateTimeField(default=now)
    last_seen_at = models.DateTimeField(default=now, db_index=True)


class CenterCode(models.Model):
    """A code that a browser asked for. It holds no address, and an unknown address gets one too."""

    LIFETIME = timedelta(minutes=10)
    ATTEMPTS = 3

    digest = models.CharField(max_length=64, primary_key=True)
    code_digest = models.CharField(max_length=64)
    people = models.ManyToManyField(Participant, related_name="+")
    attempts = models.PositiveSmallIntegerField(default=0)
    confirmed = models.BooleanField(default=False)
    expires_at = models.DateTimeField(db_index=True)


class Press(models.Model):
    """A form that a browser has just sent, so that sending it again does nothing more."""

    LIFETIME = timedelta(minutes=10)

    digest = models.CharField(max_length=64, primary_key=True)
    browser_digest = models.CharField(max_length=64, db_index=True)
    # Null while the view is at work. Encrypted with a key that only the same request can give.
    answer = models.BinaryField(null=True)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "presses"


class PlaygroundQuerySet(models.QuerySet["Playground"]):
    def of(self, pal: Pal, user: User) -> "PlaygroundQuerySet":
        return self.filter(user=user, store__pal=pal).select_related("store__pal", "store__participant")


class Playground(models.Model):
    """Marks a practice store. The playground finds stores only by this row, so never a real person's."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True, related_name="playground")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="playgrounds")
    days_ahead = models.PositiveIntegerField(default=0)

    objects = PlaygroundQuerySet.as_manager()

    @property
    def clock(self) -> datetime:
        return now() + timedelta(days=self.days_ahead)
