from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from memory.access.actors import Actor
from memory.access.gates import Caller, Power
from memory.actions.erasure import count_contents, erase_account
from memory.errors import Missing
from memory.models import Account
from memory.text.cleaning import one_line
from portal.common.forms import bind
from portal.common.http import render_dialog
from portal.console.gate import ConsoleRequest, console_view
from portal.signin.users import enter_account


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


@transaction.atomic
def close_account(account: Account, *, actor: Actor) -> None:
    """Erase the account, and the members who belong to no other."""
    user_ids = list(account.memberships.values_list("user_id", flat=True))
    erase_account(account, actor=actor)
    User.objects.filter(id__in=user_ids, memberships=None).delete()


@console_view(get=Power.READ)
def first_tab(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    return redirect("console:keys" if caller.power >= Power.ADMIN else "console:members")


@console_view(post=Power.READ, before_mfa=True)
def switch(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    for membership in (request.shell.membership, *request.shell.other_memberships):
        if str(membership.account_id) == request.POST.get("account"):
            enter_account(request, membership.account_id)
            return redirect("console:overview")
    raise Missing("account")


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
