"""The ways in that allauth lacks: the operator's one-time link, an invitation, and leaving for SSO."""

from typing import cast

from allauth.account.utils import perform_login
from allauth.socialaccount.providers.openid_connect import views as oidc
from django import forms
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.access.tokens import sha256_of
from portal.actions.accounts import accept_invitation, join_as_newcomer
from portal.actions.users import can_sign_in, set_credentials, spend_link, user_with
from portal.common.forms import bind, refusals_on
from portal.common.http import page_with_form
from portal.models import Invitation
from portal.signin.access import enter_account, live_invitation, live_link
from portal.signin.adapters import PENDING_INVITATION

SSO_PROVIDER_ID = "sso"


class PasswordForm(forms.Form):
    password = forms.CharField(
        label=gettext_lazy("Choose a password"),
        help_text=gettext_lazy("At least 10 characters, and not a common one."),
        strip=False,
        max_length=1000,
        validators=[validate_password],
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )


class CredentialsForm(PasswordForm):
    field_order = ["email", "password"]

    email = forms.EmailField(
        label=gettext_lazy("E-mail address"),
        max_length=254,
        widget=forms.EmailInput(attrs={"autocomplete": "username"}),
    )


@page_with_form
def link(request: HttpRequest, token: str) -> HttpResponse:
    found = live_link(token)
    # Only a button press spends it: terminals and chat programs fetch links to preview them.
    if found and request.method != "POST":
        return render(request, "signin/link.html", {"account": found.account})
    if found and (user := spend_link(found)):
        logout(request)
        enter_account(request, found.account_id)
        return perform_login(request, user)
    return render(request, "signin/link_spent.html", status=410)


@page_with_form
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    found = live_invitation(sha256_of(token))
    if not found:
        return render(request, "signin/invitation_spent.html", status=410)
    if user := user_with(found.email):
        return _invite_known_user(request, found, user)
    if "sso" in request.POST:
        logout(request)
        request.session[PENDING_INVITATION] = found.digest
        return start_sso(request)
    form = bind(PasswordForm, request)
    if form.is_valid():
        with refusals_on(form):
            user = join_as_newcomer(found, form.cleaned_data["password"])
            logout(request)
            enter_account(request, found.account_id)
            return perform_login(request, user)
    return render(request, "signin/invitation.html", {"invitation": found, "form": form})


def _invite_known_user(request: HttpRequest, found: Invitation, user: User) -> HttpResponse:
    """The link alone never signs in an existing user: the inviter may have seen it."""
    is_them = request.user == user
    if is_them and request.method == "POST":
        accept_invitation(found, user)
        enter_account(request, found.account_id)
        return redirect("console:overview")
    return render(request, "signin/invitation.html", {"invitation": found, "is_them": is_them})


@page_with_form
@login_required
def set_up(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if can_sign_in(user):
        return redirect("console:security")
    form = bind(CredentialsForm, request, initial={"email": user.email})
    if form.is_valid():
        with refusals_on(form):
            set_credentials(user, **form.cleaned_data)
            update_session_auth_hash(request, user)
            messages.success(request, _("From now on, sign in with that address and password."))
            return redirect("console:overview")
    return render(request, "signin/set_up.html", {"form": form})


@require_POST
def start_sso(request: HttpRequest, provider_id: str = SSO_PROVIDER_ID) -> HttpResponse:
    """OpenID Connect. A member is known by the provider's id for them, never by an address it claims."""
    try:
        response = oidc.login(request, provider_id)
    except (OSError, KeyError):
        return render(request, "socialaccount/authentication_error.html", {"unreachable": True}, status=502)
    if not response.has_header("Location"):
        return response
    # The content security policy forbids a form to redirect to another site, so a page does it.
    return render(request, "signin/leaving.html", {"destination": response["Location"]})
