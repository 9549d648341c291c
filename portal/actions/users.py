"""The people who sign in to the console, each known by an e-mail address in lower case.

The operator can print a one-time link for one, so getting in needs neither a default password nor mail.
"""

import secrets
from datetime import timedelta

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils.timezone import now
from django.utils.translation import gettext as _

from memory.access.actors import SYSTEM, Actor
from memory.access.tokens import sha256_of
from memory.actions.audit import record
from memory.errors import Conflict
from memory.models import Account, Audit, Membership
from portal.models import SignInLink

LINK_LIFETIME = timedelta(hours=24)


def actor_of(user: User) -> Actor:
    return Actor("member", str(user.pk))


def in_role(role: str) -> dict[str, int]:
    """The role as a count for an audit entry, which can hold no words."""
    return {f"role_{role}": 1}


def user_with(email: str) -> User | None:
    return User.objects.filter(email=email.lower()).first() if email else None


def create_nameless_user() -> User:
    return User.objects.create_user(secrets.token_hex(16))


@transaction.atomic
def create_user(email: str, password: str | None, *, verified: bool) -> User:
    user = create_nameless_user()
    set_credentials(user, email, password, verified=verified)
    return user


@transaction.atomic
def set_credentials(user: User, email: str, password: str | None, *, verified: bool = False) -> None:
    user.email = email.lower()
    # Django's user table is unique on the username alone, so that is what keeps one user to an address.
    user.username = sha256_of(user.email)
    user.set_password(password)
    try:
        user.save()
    except IntegrityError:
        raise Conflict(_("Someone already signs in with that address."), field="email") from None
    EmailAddress.objects.filter(user=user).exclude(email=user.email).delete()
    EmailAddress.objects.get_or_create(
        user=user, email=user.email, defaults={"primary": True, "verified": verified}
    )
    SignInLink.objects.filter(user=user).delete()
    _record_in_each_account(user, Audit.CREDENTIALS_SET, actor_of(user))


@transaction.atomic
def reset_credentials(user: User, *, actor: Actor) -> None:
    """Drop the password, the second factor and single sign-on. It also ends the user's sessions."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    Authenticator.objects.filter(user=user).delete()
    SocialAccount.objects.filter(user=user).delete()
    _record_in_each_account(user, Audit.CREDENTIALS_RESET, actor)


@transaction.atomic
def change_password(user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    record_sign_in_change(user, Audit.PASSWORD_CHANGED)


def record_sign_in_change(user: User, action: Audit) -> None:
    """They changed how they sign in themselves."""
    _record_in_each_account(user, action, actor_of(user))


def _record_in_each_account(user: User, action: Audit, actor: Actor) -> None:
    for membership in user.memberships.all():
        record(membership.account_id, action, target=user, actor=actor)


def can_sign_in(user: User) -> bool:
    """Whether they could come back without a link from the operator."""
    if user.has_usable_password() or (user.email and settings.SENDS_MAIL):
        return True
    return bool(user.email) and SocialAccount.objects.filter(user=user).exists()


def owners_of(account: Account) -> list[User]:
    memberships = account.memberships.filter(role=Membership.Role.OWNER).select_related("user")
    return [membership.user for membership in memberships.order_by("created_at")]


def first_owner_link(account: Account) -> str | None:
    """The path of a new link, unless one of the account's owners has another way in."""
    owners = owners_of(account)
    if any(map(can_sign_in, owners)):
        return None
    return issue_link(account, owners[0] if owners else None)


@transaction.atomic
def issue_link(account: Account, user: User | None) -> str:
    token = secrets.token_urlsafe(32)
    SignInLink.objects.filter(expires_at__lte=now()).delete()
    account.sign_in_links.create(digest=sha256_of(token), user=user, expires_at=now() + LINK_LIFETIME)
    record(account, Audit.SIGN_IN_LINK_ISSUED, actor=SYSTEM)
    return reverse("signin:link", args=[token])


@transaction.atomic
def spend_link(link: SignInLink) -> User | None:
    """Whom the link signs in, or None if it was spent in the meantime. Their other links go with it."""
    account = Account.objects.select_for_update(no_key=True).get(id=link.account_id)
    if not SignInLink.objects.filter(digest=link.digest).exists():
        return None
    account.sign_in_links.filter(user=link.user).delete()
    user = link.user or create_nameless_user()
    if not link.user:
        account.memberships.create(user=user, role=Membership.Role.OWNER)
        record(
            account, Audit.MEMBER_JOINED, target=None, actor=actor_of(user), **in_role(Membership.Role.OWNER)
        )
    record(account, Audit.SIGN_IN_LINK_USED, actor=actor_of(user))
    return user
