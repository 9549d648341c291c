"""A PAL's webhook URLs, the secrets that platforms sign with, inbound calls, and whether calls arrive."""

from collections import defaultdict
from dataclasses import dataclass

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Caller, Power, access_pal
from memory.actions.connections import (
    PlatformStatus,
    connect_platform,
    connection_statuses,
    disconnect_platform,
    platform_named,
    set_up_inbound,
)
from memory.integrations.signatures import inbound_headers
from memory.models import CallbackReceipt, Connection
from memory.text.cleaning import clean, one_line
from portal.common.forms import TextAreaField, bind, refusals_on
from portal.common.http import origin_of, render_dialog
from portal.console.gate import console_view
from portal.console.quick_start import real_conversations

WHICH_SECRET = {
    "vapi": gettext_lazy(
        "The secret of the server's credential: a bearer token, or an HMAC key with SHA-256."
    ),
    "retell": gettext_lazy("The API key that Retell signs webhooks with."),
    "elevenlabs": gettext_lazy("The secret that ElevenLabs shows when you create the post-call webhook."),
}


class SecretForm(forms.Form):
    secret = forms.CharField(
        label=gettext_lazy("Signing secret"), widget=forms.PasswordInput({"autocomplete": "new-password"})
    )


class InboundForm(forms.Form):
    inbound = forms.BooleanField(label=gettext_lazy("Know callers by their phone number"), required=False)
    assistant_id = forms.CharField(
        label=gettext_lazy("Assistant ID"),
        help_text=gettext_lazy("The Vapi assistant that takes the calls. It is needed while this is on."),
        required=False,
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    variables = TextAreaField(
        3,
        label=gettext_lazy("The agent’s other variables"),
        help_text=gettext_lazy(
            "One on each line, as name=value. They are sent beside the memory. "
            "ElevenLabs fails a call unless it gets every variable that the agent uses."
        ),
        required=False,
    )

    def clean_variables(self) -> dict[str, str]:
        lines = [line.partition("=") for line in self.cleaned_data["variables"].splitlines() if line.strip()]
        if not all(equals for _name, equals, _value in lines):
            raise forms.ValidationError(_("Write each line as name=value. The value may be empty."))
        if any(len(value) > limits.VARIABLE_CHARACTERS for _name, _equals, value in lines):
            raise forms.ValidationError(_("A value is at most %d characters.") % limits.VARIABLE_CHARACTERS)
        return {name.strip(): clean(value).strip() for name, _equals, value in lines}


@dataclass(frozen=True)
class PlatformCard:
    standing: PlatformStatus
    origin: str
    receipts: dict[str, CallbackReceipt]

    @property
    def url(self) -> str:
        return self.origin + self.standing.path

    @property
    def inbound_url(self) -> str:
        return self.origin + self.standing.inbound_path

    @property
    def inbound_headers(self) -> dict[str, str]:
        return inbound_headers(self.standing.connection) if self.standing.connection else {}


@console_view(get=Power.ADMIN)
def connect(request: HttpRequest, caller: Caller, pal_id: str) -> HttpResponse:
    pal = access_pal(caller, pal_id, Power.ADMIN)
    receipts: dict[str, dict[str, CallbackReceipt]] = defaultdict(dict)
    for receipt in pal.callback_receipts.all():
        receipts[receipt.platform][receipt.outcome] = receipt
    cards = [
        PlatformCard(standing, origin_of(request), receipts[standing.platform])
        for standing in connection_statuses(pal)
    ]
    latest = real_conversations(caller.account).filter(pal=pal).order_by("-received_at").first()
    context = {
        "pal": pal,
        "cards": cards,
        "own_receipts": receipts[""],
        "latest": latest,
        "anyone_has_a_phone": caller.account.participants.exclude(phone="").exists(),
    }
    return render(request, "console/connect/platforms.html", context)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def set_secret(request: HttpRequest, caller: Caller, pal_id: str, platform: str) -> HttpResponse:
    pal, chosen = access_pal(caller, pal_id, Power.ADMIN), platform_named(platform)
    back = reverse("console:pal_connect", args=[pal_id])
    form = bind(SecretForm, request)
    form.fields["secret"].help_text = WHICH_SECRET[chosen]
    if form.is_valid():
        with refusals_on(form):
            connect_platform(pal, chosen, form.cleaned_data["secret"], actor=caller.actor)
            messages.success(request, _("The secret is saved."))
            return redirect(back)
    title = _("Connect %s") % chosen.label
    has_header = (
        chosen == Connection.Platform.ELEVENLABS
        and pal.connections.filter(platform=chosen, inbound=True).exists()
    )
    return render_dialog(
        request, "console/connect/secret.html", title=title, back=back, form=form, has_header=has_header
    )


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def set_inbound(request: HttpRequest, caller: Caller, pal_id: str, platform: str) -> HttpResponse:
    pal, chosen = access_pal(caller, pal_id, Power.ADMIN), platform_named(platform)
    back = reverse("console:pal_connect", args=[pal_id])
    saved = pal.connections.filter(platform=chosen).first() or Connection()
    variables = "\n".join(f"{name}={one_line(value)}" for name, value in saved.variables.items())
    initial = {"inbound": saved.inbound, "assistant_id": saved.assistant_id, "variables": variables}
    form = bind(InboundForm, request, initial=initial)
    if chosen != Connection.Platform.VAPI:
        del form.fields["assistant_id"]
    if form.is_valid():
        with refusals_on(form):
            on = set_up_inbound(pal, chosen, **form.cleaned_data, actor=caller.actor).inbound
            messages.success(request, _("Inbound calls are on.") if on else _("Inbound calls are off."))
            return redirect(back)
    title = _("Inbound calls from %s") % chosen.label
    return render_dialog(request, "console/connect/inbound_form.html", title=title, back=back, form=form)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def disconnect(request: HttpRequest, caller: Caller, pal_id: str, platform: str) -> HttpResponse:
    pal, chosen = access_pal(caller, pal_id, Power.ADMIN), platform_named(platform)
    back = reverse("console:pal_connect", args=[pal_id])
    if request.method == "POST":
        disconnect_platform(pal, chosen, actor=caller.actor)
        messages.success(request, _("The platform is disconnected."))
        return redirect(back)
    title = _("Disconnect %s?") % chosen.label
    inbound = pal.connections.filter(platform=chosen, inbound=True).exists()
    return render_dialog(request, "console/connect/disconnect.html", title=title, back=back, inbound=inbound)
