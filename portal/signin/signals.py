"""Auditing the changes that allauth's own views make to how a member signs in."""

from typing import Any

from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_added, authenticator_removed, authenticator_reset
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.signals import social_account_added, social_account_removed
from django.contrib.auth.models import User
from django.dispatch import receiver

from memory.models import Audit
from portal.actions.users import record_sign_in_change


@receiver(authenticator_added)
def on_authenticator_added(user: User, authenticator: Authenticator, **_others: Any) -> None:
    # Recovery codes come and go with the app.
    if authenticator.type == Authenticator.Type.TOTP:
        record_sign_in_change(user, Audit.AUTHENTICATOR_ADDED)


@receiver(authenticator_removed)
def on_authenticator_removed(user: User, authenticator: Authenticator, **_others: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        record_sign_in_change(user, Audit.AUTHENTICATOR_REMOVED)


@receiver(authenticator_reset)
def on_recovery_codes_renewed(user: User, **_others: Any) -> None:
    record_sign_in_change(user, Audit.RECOVERY_CODES_RENEWED)


@receiver(social_account_added)
def on_sso_connected(sociallogin: SocialLogin, **_others: Any) -> None:
    record_sign_in_change(sociallogin.user, Audit.SSO_CONNECTED)


@receiver(social_account_removed)
def on_sso_disconnected(socialaccount: SocialAccount, **_others: Any) -> None:
    record_sign_in_change(socialaccount.user, Audit.SSO_DISCONNECTED)
