"""Switching accounts, sign-in security, and deleting the account."""

from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power
from memory.actions.erasure import count_contents
from memory.models import Account
from memory.shares import SCANS
from memory.text.cleaning import one_line
from portal.actions.accounts import close_account, set_mfa_requirement
from portal.common.forms import bind
from portal.common.http import origin_of, render_dialog
from portal.console.access import access_account
from portal.console.gate import ConsoleRequest, console_view, requires_mfa
from portal.signin.access import enter_account
from portal.signin.views import SSO_PROVIDER_ID


class AccountDeletionForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Type the account's name to confirm"),
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
    )

    def __init__(self, *data: Any, account: Account) -> None:
        super().__init__(*data)
        self.account = account

    def clean_name(self) -> None:
        if one_line(self.cleaned_data["name"]) != one_line(self.account.name):
            raise forms.ValidationError(_("That is not this account's name."))


@console_view(get=Power.READ)
def first_tab(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    return redirect("console:keys" if caller.power >= Power.ADMIN else "console:members")


@console_view(post=Power.READ, before_mfa=True)
def switch(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    enter_account(request, access_account(request.shell, request.POST.get("account", "")).id)
    return redirect("console:overview")


@console_view(get=Power.OWN)
def account(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    return render(request, "console/settings/account.html", {"account": caller.account})


@console_view(get=Power.OWN, post=Power.OWN)
@SCANS.limit
def delete(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    form = bind(AccountDeletionForm, request, account=caller.account)
    if form.is_valid():
        close_account(caller.account, actor=caller.actor)
        others = request.shell.other_memberships
        if others:
            enter_account(request, others[0].account_id)
        else:
            logout(request)
        messages.success(request, _("The account is deleted."))
        return redirect("console:overview" if others else "account_login")
    return render_dialog(
        request,
        "console/settings/account_delete.html",
        title=_("Delete this account?"),
        back=reverse("console:account"),
        form=form,
        account=caller.account,
        counts=count_contents(caller.account.stores.all(), pals=caller.account.pals.all()),
    )


@console_view(get=Power.READ)
def security(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    user = request.shell.membership.user
    context = {
        "has_mfa": is_mfa_enabled(user),
        "mfa_required": requires_mfa(caller.account),
        "uses_sso": SocialAccount.objects.filter(user=user).exists(),
        "redirect_uri": origin_of(request) + reverse("openid_connect_callback", args=[SSO_PROVIDER_ID]),
    }
    return render(request, "console/settings/security.html", context)


@console_view(post=Power.OWN)
def require_mfa(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    required = request.POST.get("required") == "yes"
    set_mfa_requirement(caller.account, required, by=request.shell.membership.user)
    done = (
        _("Every member now needs an authenticator app.")
        if required
        else _("An authenticator app is now optional.")
    )
    messages.success(request, done)
    return redirect("console:security")


@console_view(get=Power.READ, before_mfa=True)
def mfa_needed(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    if is_mfa_enabled(request.user) or not requires_mfa(caller.account):
        return redirect("console:overview")
    return render(request, "console/settings/mfa_needed.html")
