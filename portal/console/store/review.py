"""Flagging one fact or event, and taking one off the review list."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Power, access_item
from memory.actions.review import dismiss_conflict, dismiss_flags, dismiss_observation, flag_item
from memory.models import ProfileFact
from portal.common.forms import TextAreaField, bind, refusals_on
from portal.console.gate import ConsoleRequest
from portal.console.store.gate import StoreVisit, page_behind, store_view


class FlagForm(forms.Form):
    reason = TextAreaField(
        3,
        label=gettext_lazy("What looks wrong?"),
        help_text=gettext_lazy(
            "Developers read this, and it is in the person's download. Secrets are masked. "
            "If it touches an off-limits topic, the flag is kept without it."
        ),
        max_length=limits.REASON_CHARACTERS,
        autocomplete=False,
    )


@store_view(get=Power.PAUSE, post=Power.PAUSE)
def flag(request: ConsoleRequest, visit: StoreVisit, item_id: UUID) -> HttpResponse:
    item, form = access_item(visit.store, item_id), bind(FlagForm, request)
    back = page_behind(request, visit.url("store" if isinstance(item, ProfileFact) else "timeline"))
    if form.is_valid():
        with refusals_on(form):
            if flag_item(item, form.cleaned_data["reason"], actor=visit.actor):
                messages.success(request, _("Flagged. It is on the developers' review list."))
            else:
                messages.success(request, _("You have flagged this already. Your first reason stands."))
            return redirect(back)
    again = item.flags.filter(member=int(visit.actor.id)).exists()
    return visit.render(
        request, "flag", title=_("Flag for review"), back=back, form=form, item=item, again=again
    )


@store_view(post=Power.RUN)
def dismiss(request: ConsoleRequest, visit: StoreVisit, item_id: UUID, listed_in: str) -> HttpResponse:
    item = access_item(visit.store, item_id)
    if listed_in == "flags":
        seen = [flag.id for flag in item.flags.all() if str(flag.id) in request.POST.getlist("flag")]
        dismiss_flags(item, seen, actor=visit.actor)
    elif listed_in == "conflicts":
        dismiss_conflict(item, actor=visit.actor)
    else:
        dismiss_observation(item, actor=visit.actor)
    if item.marked_wrong:
        messages.success(request, _("Dismissed. The person marked it as wrong, so it is still not served."))
    else:
        messages.success(request, _("Dismissed. The memory is unchanged."))
    return redirect(page_behind(request, reverse("console:review", query={"show": listed_in})))
