from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from memory.access.gates import Caller, Power
from memory.actions.erasure import count_contents
from memory.models import Account
from memory.text.cleaning import one_line
from portal.actions.accounts import close_account
from portal.common.forms import bind
from portal.common.http import render_dialog
from portal.console.access import access_account
from portal.console.gate import ConsoleRequest, console_view
from portal.signin.access import enter_account


class DeletionForm(forms.Form):
    name = forms.CharField(
        label=_("Type the account's name to confirm"), widget=forms.TextInput(attrs={"autocomplete": "off"})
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
def delete(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    form = bind(DeletionForm, request, account=caller.account)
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
        title=str(_("Delete this account?")),
        back=reverse("console:account"),
        form=form,
        account=caller.account,
        counts=count_contents(caller.account.stores.all()),
    )
