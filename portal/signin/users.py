"""The people who sign in to the console. Each is known by an e-mail address, in lower case."""

import hashlib
import secrets
from uuid import UUID

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.middleware.csrf import rotate_token
from django.utils.translation import gettext as _

from memory.access.actors import Actor
from memory.errors import Conflict
from portal.models import SignInLink

CURRENT_ACCOUNT = "console.account"


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def actor_of(user: User) -> Actor:
    return Actor("member", str(user.pk))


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
    user.username = digest_of(user.email)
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


@transaction.atomic
def reset_credentials(user: User) -> None:
    """Drop the password, the second factor and single sign-on. It also ends the user's sessions."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    Authenticator.objects.filter(user=user).delete()
    SocialAccount.objects.filter(user=user).delete()


def can_sign_in(user: User) -> bool:
    """Whether they could come back without a link from the operator."""
    if user.has_usable_password() or (user.email and settings.SENDS_MAIL):
        return True
    return bool(user.email) and SocialAccount.objects.filter(user=user).exists()


def enter_account(request: HttpRequest, account_id: UUID) -> None:
    request.session[CURRENT_ACCOUNT] = str(account_id)
    # A form left open in another tab would otherwise post to this account, while showing the last.
    rotate_token(request)
