from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Caller, Power, access_key
from memory.actions.keys import create_key, revoke_key
from memory.models import Account, ApiKey
from portal.common.forms import bind, explained
from portal.common.http import paginate, render_dialog
from portal.console.gate import console_view


def level_choices() -> list[tuple[str, str]]:
    return [
        (ApiKey.Level.READ, explained(_("Read"), _("Reads context, search results and stores."))),
        (ApiKey.Level.RUNTIME, explained(_("Runtime"), _("Also saves conversations, pins and controls."))),
        (ApiKey.Level.ADMIN, explained(_("Admin"), _("Also manages PALs, imports and erases people."))),
    ]


class KeyForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=limits.NAME_CHARACTERS,
        widget=forms.TextInput(
            attrs={"placeholder": gettext_lazy("Where it will be used"), "autocomplete": "off"}
        ),
    )
    level = forms.ChoiceField(label=gettext_lazy("Level"), choices=level_choices, widget=forms.RadioSelect)
    pals = forms.MultipleChoiceField(
        label=gettext_lazy("Limit to these PALs"),
        help_text=gettext_lazy("With none ticked it reaches every PAL, later ones too."),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *data: Any, account: Account) -> None:
        super().__init__(*data)
        pals = list(account.pals.order_by("name").values_list("public_id", "name"))
        # Only an admin key can bring the account's own first PAL into being.
        has_own_pal = account.pals.filter(is_demo=False).exists()
        self.fields["level"].initial = ApiKey.Level.RUNTIME if has_own_pal else ApiKey.Level.ADMIN
        self.fields["pals"].choices = pals  # type: ignore[attr-defined]
        if not pals:
            self.fields["pals"].widget = forms.MultipleHiddenInput()


def open_call_choices() -> list[tuple[str, str]]:
    finish = _("Each can still send its transcript, which is learned from, requests to forget included.")
    cut_off = _("Their callback URLs stop working too. Choose this if the key has leaked.")
    return [
        ("finish", explained(_("Let them finish"), finish)),
        ("cut_off", explained(_("Cut them off"), cut_off)),
    ]


class RevokeForm(forms.Form):
    open_calls = forms.ChoiceField(
        label=gettext_lazy("Calls that are open now"),
        choices=open_call_choices,
        initial="finish",
        required=False,
        widget=forms.RadioSelect,
    )


@console_view(get=Power.ADMIN)
def keys(request: HttpRequest, caller: Caller) -> HttpResponse:
    live_first = caller.account.keys.order_by(F("revoked_at").desc(nulls_first=True), "-created_at")
    return render(request, "console/settings/keys.html", {"page": paginate(request, live_first)})


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def create(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = bind(KeyForm, request, account=caller.account)
    back = reverse("console:keys")
    if not form.is_valid():
        return render_dialog(
            request, "console/settings/key_create.html", title=_("Create an API key"), back=back, form=form
        )
    asked = form.cleaned_data
    _key, secret = create_key(
        caller.account,
        name=asked["name"],
        level=asked["level"],
        pal_ids=asked["pals"] or None,
        actor=caller.actor,
    )
    return render_dialog(
        request, "console/settings/key_created.html", title=_("Copy your new key"), back=back, secret=secret
    )


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def revoke(request: HttpRequest, caller: Caller, key_id: UUID) -> HttpResponse:
    key = access_key(caller, key_id)
    form = bind(RevokeForm, request)
    if form.is_valid():
        cut_off = form.cleaned_data["open_calls"] == "cut_off"
        revoke_key(key, cut_off_calls=cut_off, actor=caller.actor)
        done = _("The key is revoked, and its calls are cut off.") if cut_off else _("The key is revoked.")
        messages.success(request, done)
        return redirect("console:keys")
    return render_dialog(
        request,
        "console/settings/key_revoke.html",
        title=_("Cut off this key’s calls?") if key.revoked_at else _("Revoke this key?"),
        back=reverse("console:keys"),
        key=key,
        form=form,
    )
