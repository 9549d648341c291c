"""A PAL's webhook URLs, the secrets that platforms sign with, and whether their calls are arriving."""

from collections import defaultdict

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power, access_pal
from memory.actions.connections import (
    connect_platform,
    connection_statuses,
    disconnect_platform,
    platform_named,
)
from memory.models import CallbackReceipt
from portal.common.forms import bind, refusals_on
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


@console_view(get=Power.ADMIN)
def connect(request: HttpRequest, caller: Caller, pal_id: str) -> HttpResponse:
    pal = access_pal(caller, pal_id, Power.ADMIN)
    receipts: dict[str, dict[str, CallbackReceipt]] = defaultdict(dict)
    for receipt in pal.callback_receipts.all():
        receipts[receipt.platform][receipt.outcome] = receipt
    rows = [
        (standing, origin_of(request) + standing.path, receipts[standing.platform])
        for standing in connection_statuses(pal)
    ]
    latest = real_conversations(caller.account).filter(pal=pal).order_by("-received_at").first()
    context = {"pal": pal, "rows": rows, "own_receipts": receipts[""], "latest": latest}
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
    return render_dialog(request, "console/connect/secret.html", title=title, back=back, form=form)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def disconnect(request: HttpRequest, caller: Caller, pal_id: str, platform: str) -> HttpResponse:
    pal, chosen = access_pal(caller, pal_id, Power.ADMIN), platform_named(platform)
    back = reverse("console:pal_connect", args=[pal_id])
    if request.method == "POST":
        disconnect_platform(pal, chosen, actor=caller.actor)
        messages.success(request, _("The platform is disconnected."))
        return redirect(back)
    title = _("Disconnect %s?") % chosen.label
    return render_dialog(request, "console/connect/disconnect.html", title=title, back=back)
