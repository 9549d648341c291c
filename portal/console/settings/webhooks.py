from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power, access_webhook, webhooks_visible_to
from memory.actions.webhooks import add_webhook, remove_webhook, resend_failed, send_now
from memory.integrations.webhooks import CAUSES, signing_secret
from memory.models import Webhook
from portal.common.forms import bind, explained, refusals_on
from portal.common.http import paginate, render_dialog
from portal.console.access import access_webhook_delivery
from portal.console.gate import console_view

Event = Webhook.Event


def event_choices() -> list[tuple[str, str]]:
    return [
        (Event.CONSOLIDATED, explained(_("Consolidated"), _("A conversation has been learned from."))),
        (Event.FAILED, explained(_("Failed"), _("Learning from one has failed."))),
        (Event.CORRECTED, explained(_("Corrected"), _("A fact or an event was corrected."))),
        (Event.FORGOTTEN, explained(_("Forgotten"), _("Something was forgotten or put off limits."))),
        (Event.PAUSED, explained(_("Paused"), _("A store was paused, or consent withdrawn."))),
        (Event.ERASED, explained(_("Erased"), _("A conversation or a store was erased or reset."))),
        (Event.MERGED, explained(_("Merged"), _("A store's tag was merged into another."))),
        (
            Event.FOLLOW_UP_DUE,
            explained(_("Follow-up due"), _("It is time to ask someone who has turned outreach on.")),
        ),
    ]


class WebhookForm(forms.Form):
    url = forms.CharField(
        label=gettext_lazy("Address"),
        max_length=2000,
        widget=forms.URLInput(attrs={"placeholder": "https://", "autocomplete": "off"}),
    )
    events = forms.MultipleChoiceField(
        label=gettext_lazy("Events"),
        choices=event_choices,
        initial=Webhook.DEFAULT_EVENTS,
        widget=forms.CheckboxSelectMultiple,
    )


@console_view(get=Power.ADMIN)
def webhooks(request: HttpRequest, caller: Caller) -> HttpResponse:
    failing = Count("deliveries", filter=~Q(deliveries__error_code__in=["", "withdrawn"]))
    rows = webhooks_visible_to(caller).annotate(failing=failing).order_by("created_at")
    return render(request, "console/settings/webhooks.html", {"webhooks": rows})


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def create(request: HttpRequest, caller: Caller) -> HttpResponse:
    form, back = bind(WebhookForm, request), reverse("console:webhooks")
    if form.is_valid():
        with refusals_on(form):
            secret = signing_secret(add_webhook(caller.account, **form.cleaned_data, actor=caller.actor))
            title = _("Copy the signing secret")
            return render_dialog(
                request, "console/settings/webhook_added.html", title=title, back=back, secret=secret
            )
    return render_dialog(
        request, "console/settings/webhook_add.html", title=_("Add a webhook"), back=back, form=form
    )


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def log(request: HttpRequest, caller: Caller, webhook_id: UUID) -> HttpResponse:
    webhook = access_webhook(caller, webhook_id)
    if request.method == "POST":
        resend_failed(webhook, actor=caller.actor)
        messages.success(request, _("The failed deliveries are being sent again."))
        return redirect("console:webhook", webhook.id)
    page = paginate(request, webhook.deliveries.order_by("-created_at", "id"))
    context = {
        "webhook": webhook,
        "page": page,
        "rows": [(delivery, CAUSES.get(delivery.error_code, "")) for delivery in page],
        "any_failed": webhook.deliveries.filter(state="failed").exists(),
    }
    return render(request, "console/settings/webhook.html", context)


@console_view(post=Power.ADMIN)
def send(request: HttpRequest, caller: Caller, webhook_id: UUID, delivery_id: UUID) -> HttpResponse:
    sent = send_now(access_webhook_delivery(caller, webhook_id, delivery_id), actor=caller.actor)
    messages.success(request, _("It is being sent now.") if sent else _("It has been delivered already."))
    return redirect("console:webhook", webhook_id)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def remove(request: HttpRequest, caller: Caller, webhook_id: UUID) -> HttpResponse:
    webhook, back = access_webhook(caller, webhook_id), reverse("console:webhooks")
    if request.method == "POST":
        remove_webhook(webhook, actor=caller.actor)
        messages.success(request, _("The webhook is removed."))
        return redirect(back)
    title = _("Remove this webhook?")
    return render_dialog(
        request, "console/settings/webhook_remove.html", title=title, back=back, webhook=webhook
    )
