"""One-time links that the operator prints, so that getting in needs neither a default password nor mail."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils.timezone import now

from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.models import Account, Audit, Membership
from portal.models import SignInLink
from portal.signin.users import actor_of, can_sign_in, create_nameless_user, digest_of

LIFETIME = timedelta(hours=24)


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
    account.sign_in_links.create(digest=digest_of(token), user=user, expires_at=now() + LIFETIME)
    record(account, Audit.SIGN_IN_LINK_ISSUED, actor=SYSTEM)
    return reverse("signin:link", args=[token])


def live_link(token: str) -> SignInLink | None:
    links = SignInLink.objects.filter(digest=digest_of(token), expires_at__gt=now())
    return links.select_related("account", "user").first()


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
        record(account, Audit.MEMBER_JOINED, actor=actor_of(user))
    record(account, Audit.SIGN_IN_LINK_USED, actor=actor_of(user))
    return user
