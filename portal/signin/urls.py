"""allauth's views, picked one by one: there is no sign-up page, and no page for a feature that is off."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as recovery
from allauth.mfa.totp import views as totp
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import include, path, re_path, reverse_lazy
from django.views.generic import RedirectView

from portal.common.mail import fixed_wait
from portal.signin import views


def with_mail(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not settings.SENDS_MAIL:
            raise Http404
        with fixed_wait() if request.method == "POST" else nullcontext():
            return view(request, **arguments)

    return guarded


own = [
    path("sign-in/link/<slug:token>", views.link, name="link"),
    path("join/<slug:token>", views.invitation, name="invitation"),
    path("me/set-up", views.set_up, name="set_up"),
]
to_security = RedirectView.as_view(pattern_name="console:security")
disconnect = social.ConnectionsView.as_view(success_url=reverse_lazy("console:security"))
to_sign_in = RedirectView.as_view(pattern_name="account_login")

urlpatterns = [
    path("", include((own, "signin"))),
    path("sign-in", account.login, name="account_login"),
    path("sign-out", account.logout, name="account_logout"),
    path("sign-in/inactive", account.account_inactive, name="account_inactive"),
    path("sign-in/code", with_mail(account.request_login_code), name="account_request_login_code"),
    path("sign-in/code/enter", with_mail(account.confirm_login_code), name="account_confirm_login_code"),
    path("sign-in/reset", with_mail(account.password_reset), name="account_reset_password"),
    path(
        "sign-in/reset/code",
        with_mail(account.confirm_password_reset_code),
        name="account_confirm_password_reset_code",
    ),
    path(
        "sign-in/reset/new",
        with_mail(account.complete_password_reset),
        name="account_complete_password_reset",
    ),
    path("sign-in/reset/done", to_sign_in, name="account_password_reset_completed"),
    path("sign-in/second-step", mfa.authenticate, name="mfa_authenticate"),
    re_path(r"^sign-in/(?P<provider_id>sso)$", views.start_sso, name="openid_connect_login"),
    re_path(r"^sign-in/(?P<provider_id>sso)/callback$", oidc.callback, name="openid_connect_callback"),
    path("sign-in/sso/cancelled", to_sign_in, name="socialaccount_login_cancelled"),
    path("me/sso", disconnect, name="socialaccount_connections"),
    path("me/confirm", account.reauthenticate, name="account_reauthenticate"),
    path("me/confirm/code", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("me/password", account.password_change, name="account_change_password"),
    path("me/password/new", account.password_set, name="account_set_password"),
    path("me/authenticator", to_security, name="mfa_index"),
    path("me/authenticator/add", totp.activate_totp, name="mfa_activate_totp"),
    path("me/authenticator/remove", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("me/recovery-codes", recovery.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("me/recovery-codes/new", recovery.generate_recovery_codes, name="mfa_generate_recovery_codes"),
]
