"""What is done to a store as a whole."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Power
from memory.actions.center_links import issue_center_link
from memory.actions.erasure import count_contents, erase_store, reset_store
from memory.actions.stores import pause_store, resume_store, set_consent
from memory.errors import Forbidden, Missing
from memory.exports.exporting import export_store
from memory.shares import EXPORTS, SCANS
from portal.common.forms import bind, refusals_on
from portal.common.http import origin_of
from portal.console.gate import ConsoleRequest
from portal.console.person import confirm_erasure
from portal.console.store.gate import StoreVisit, page_behind, store_view


class ConsentForm(forms.Form):
    given_by = forms.CharField(
        label=gettext_lazy("Who agreed"),
        help_text=gettext_lazy("Such as “the person” or “a parent”."),
        max_length=limits.NAME_CHARACTERS,
    )


@store_view(post=Power.PAUSE, content=False)
def pause(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    pause_store(visit.store, actor=visit.actor)
    messages.success(request, _("Memory is paused. Nothing is lost."))
    return _back(request, visit)


@store_view(post=Power.PAUSE, content=False)
def resume(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    if visit.store.paused and not visit.may_resume:
        raise Forbidden(_("Support can undo only a pause of their own."))
    resume_store(visit.store, actor=visit.actor)
    messages.success(request, _("The pause is over."))
    return _back(request, visit)


@store_view(get=Power.RUN, post=Power.RUN, content=False)
def consent(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    form = bind(ConsentForm, request)
    if form.is_valid():
        with refusals_on(form):
            set_consent(visit.store, True, given_by=form.cleaned_data["given_by"], actor=visit.actor)
            messages.success(request, _("The opt-in is recorded."))
            return _back(request, visit)
    return visit.render(request, "consent", title=_("Record an opt-in"), form=form)


@store_view(get=Power.RUN, post=Power.RUN, content=False)
def center_link(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    shown: dict[str, Any] = {}
    if request.method == "POST":
        link = issue_center_link(visit.store, actor=visit.actor)
        shown = {"link": origin_of(request) + link.path, "expires_at": link.expires_at}
    return visit.render(request, "center_link", title=_("Link to the memory center"), **shown)


@store_view(post=Power.RUN, content=False)
@EXPORTS.limit
def export(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    document = export_store(visit.store, indent=1, actor=visit.actor)
    return HttpResponse(
        document,
        content_type="application/json",
        headers={"Content-Disposition": f'attachment; filename="store-{visit.store.id}.json"'},
    )


@store_view(get=Power.RUN, post=Power.RUN, content=False)
@SCANS.limit
def reset(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    if request.method == "POST":
        reset_store(visit.store, actor=visit.actor)
        messages.success(request, _("The store is reset."))
        return redirect(visit.url())
    counts = count_contents(visit.store, keeping_developer_pins=True)
    return visit.render(request, "reset", title=_("Reset this store?"), counts=counts)


@store_view(get=Power.RUN, post=Power.RUN, content=False)
@SCANS.limit
def erase(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    if request.method == "POST":
        erase_store(visit.store, actor=visit.actor)
        messages.success(request, _("The store is erased."))
        return redirect("console:stores")
    return visit.render(request, "erase", title=_("Erase this store?"), counts=count_contents(visit.store))


@store_view(get=Power.ADMIN, post=Power.ADMIN, content=False)
@SCANS.limit
def erase_person(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    person = visit.store.participant
    if person is None:
        raise Missing("participant")
    return confirm_erasure(request, visit.caller, person, then="console:stores")


def _back(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    return redirect(page_behind(request, visit.url()))
