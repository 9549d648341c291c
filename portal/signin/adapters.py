"""Where Throughline departs from allauth's defaults."""

import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context as allauth_context
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from cryptography.fernet import Fernet, InvalidToken
from django.contrib.auth.models import User
from django.contrib.sites.shortcuts import get_current_site
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from memory.access.ciphers import cipher_for
from memory.errors import Refused
from portal.actions.accounts import join_as_newcomer
from portal.actions.users import change_password
from portal.common.mail import send_in_background
from portal.signin.access import enter_account, live_invitation

SIGNED_IN_AT = "signin.at"
PENDING_INVITATION = "signin.invitation"
FRESH_SECONDS = 300


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        request.session[SIGNED_IN_AT] = time.time()
        # Django leaves this to a scheduled command, which nobody should have to set up.
        request.session.clear_expired()

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Not of someone who has only just signed in, nor of someone with nothing to confirm it by."""
        request = allauth_context.request
        if time.time() - request.session.get(SIGNED_IN_AT, 0) < FRESH_SECONDS:
            return False
        return bool(self.get_reauthentication_methods(request.user))

    def set_password(self, user: User, password: str) -> None:
        change_password(user, password)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("console:security")

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        request = allauth_context.request
        usual = {"request": request, "email": email, "current_site": get_current_site(request)}
        send_in_background(self.render_mail(template_prefix, email, usual | context))


class MfaAdapter(DefaultMFAAdapter):
    def get_totp_label(self, user: User) -> str:
        return user.email or _("Owner")

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return _cipher().decrypt(encrypted_text).decode()
        except InvalidToken:
            raise Refused(
                _(
                    "Your authenticator was set up under another secret key. "
                    "Ask whoever runs this server for a link from the signinlink command, with --reset."
                )
            ) from None


def _cipher() -> Fernet:
    return cipher_for("portal.mfa")


class SocialAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Someone new is let in only if they set out from an invitation."""
        invitation = live_invitation(request.session.pop(PENDING_INVITATION, ""))
        if not invitation or sociallogin.is_existing or request.user.is_authenticated:
            return
        with transaction.atomic():
            sociallogin.connect(request, join_as_newcomer(invitation, password=None))
        enter_account(request, invitation.account_id)

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("console:security")
