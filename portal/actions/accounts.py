"""An account's members, invitations, sign-in policy and branding, and deleting the account."""

import hashlib
import secrets
from datetime import timedelta

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db import transaction
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.timezone import now
from django.utils.translation import gettext as _

from memory.access.actors import Actor
from memory.access.tokens import sha256_of
from memory.actions.audit import keep_name, record
from memory.actions.erasure import erase_account
from memory.errors import Conflict, Missing, Refused
from memory.models import Account, Audit, Membership
from memory.text.cleaning import one_line
from portal.actions.users import actor_of, create_user, in_role
from portal.models import Branding, Invitation, SignInPolicy

INVITATION_LIFETIME = timedelta(days=7)


def invite_member(inviter: Membership, email: str, role: str, *, origin: str) -> str | None:
    """Mail the link or, with no mail server, return it to be passed on. It replaces an earlier one."""
    account, email, token = inviter.account, email.lower(), secrets.token_urlsafe(32)
    if account.memberships.filter(user__email=email).exists():
        raise Conflict(_("They are already a member of this account."), field="email")
    link = origin + reverse("signin:invitation", args=[token])
    if settings.SENDS_MAIL:
        _mail_invitation(inviter, email, link)
    terms = {
        "role": role,
        "digest": sha256_of(token),
        "mailed": settings.SENDS_MAIL,
        "invited_by": inviter,
        "expires_at": now() + INVITATION_LIFETIME,
    }
    with transaction.atomic():
        invitation, _created = account.invitations.update_or_create(email=email, defaults=terms)
        keep_name(account, invitation, email)
        record(
            account, Audit.MEMBER_INVITED, target=invitation, actor=actor_of(inviter.user), **in_role(role)
        )
    return None if settings.SENDS_MAIL else link


def _mail_invitation(inviter: Membership, email: str, link: str) -> None:
    name = one_line(inviter.account.name)
    facts = {"account": name, "inviter": inviter.user.email, "link": link, "days": INVITATION_LIFETIME.days}
    subject = _("Join %(account)s on Throughline") % facts
    try:
        send_mail(subject, render_to_string("signin/invitation.txt", facts), None, [email])
    except OSError:
        raise Refused(
            _("The mail server did not take the invitation. Check THROUGHLINE_SMTP_URL, then try again.")
        ) from None


@transaction.atomic
def withdraw_invitation(invitation: Invitation, *, by: User) -> None:
    keep_name(invitation.account, invitation, invitation.email)
    record(invitation.account, Audit.INVITATION_WITHDRAWN, target=invitation, actor=actor_of(by))
    invitation.delete()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    spent, _by_model = Invitation.objects.filter(digest=invitation.digest).delete()
    if not spent:
        raise Missing("invitation")
    account = invitation.account
    membership, _created = account.memberships.get_or_create(user=user, defaults={"role": invitation.role})
    record(account, Audit.MEMBER_JOINED, target=None, actor=actor_of(user), **in_role(membership.role))


@transaction.atomic
def join_as_newcomer(invitation: Invitation, password: str | None) -> User:
    user = create_user(invitation.email, password, verified=invitation.mailed)
    accept_invitation(invitation, user)
    return user


@transaction.atomic
def change_role(membership: Membership, role: str, *, by: User) -> None:
    if role != Membership.Role.OWNER:
        _keep_an_owner(membership)
        membership.invitations.all().delete()
    Membership.objects.filter(pk=membership.pk).update(role=role)
    record(
        membership.account, Audit.MEMBER_CHANGED, target=membership.user, actor=actor_of(by), **in_role(role)
    )


@transaction.atomic
def remove_member(membership: Membership, *, by: User) -> None:
    _keep_an_owner(membership)
    record(
        membership.account,
        Audit.MEMBER_REMOVED,
        target=membership.user,
        actor=actor_of(by),
        **in_role(membership.role),
    )
    membership.delete()


def _keep_an_owner(leaving: Membership) -> None:
    # Locked, or two owners could each remove the other.
    account = Account.objects.select_for_update(no_key=True).get(id=leaving.account_id)
    if not account.memberships.filter(role=Membership.Role.OWNER).exclude(pk=leaving.pk).exists():
        raise Conflict(_("An account needs an owner. Make someone else an owner first."))


@transaction.atomic
def set_mfa_requirement(account: Account, required: bool, *, by: User) -> None:
    if required and not is_mfa_enabled(by):
        raise Refused(_("Set up your own authenticator app before you require one of everyone."))
    SignInPolicy.objects.update_or_create(account=account, defaults={"require_mfa": required})
    record(account, Audit.MFA_REQUIRED if required else Audit.MFA_MADE_OPTIONAL, actor=actor_of(by))


@transaction.atomic
def change_branding(account: Account, *, name: str, accent: str, logo: bytes | None, actor: Actor) -> None:
    """A logo of None keeps the current one, and an empty one removes it."""
    values: dict[str, str | bytes] = {"name": name, "accent": accent.lower()}
    if logo is not None:
        values |= {"logo": logo, "logo_version": hashlib.sha256(logo).hexdigest()[:12] if logo else ""}
    Branding.objects.update_or_create(account=account, defaults=values)
    record(account, Audit.ACCOUNT_CHANGED, actor=actor)


@transaction.atomic
def close_account(account: Account, *, actor: Actor) -> None:
    """Erase the account, and the members who belong to no other. Its audit log goes with it."""
    user_ids = list(account.memberships.values_list("user_id", flat=True))
    erase_account(account, actor=actor)
    User.objects.filter(id__in=user_ids, memberships=None).delete()
