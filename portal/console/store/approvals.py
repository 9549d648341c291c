"""A group's learning: its setting, and the items that wait for approval."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Power, access_item
from memory.actions.approvals import approve_item, reject_item, set_learning
from memory.context.approvals import waiting_in
from memory.models import Store
from portal.common.forms import bind, explained, refusals_on
from portal.common.http import paginate
from portal.console.gate import ConsoleRequest
from portal.console.store.gate import StoreVisit, page_behind, store_view

MODES = {
    Store.Learning.ON.value: (
        gettext_lazy("Learn freely"),
        gettext_lazy(
            "What looks like the group's work, schedule or decisions is shared at once. "
            "The check is automatic, and can let a private remark through."
        ),
    ),
    Store.Learning.REVIEW.value: (
        gettext_lazy("Wait for approval"),
        gettext_lazy("Nothing new is shared until staff approve it. What is shared already stays."),
    ),
    Store.Learning.OFF.value: (
        gettext_lazy("Pins only"),
        gettext_lazy("Nothing is learned, and members get only the group's pins. Nothing is deleted."),
    ),
}


class LearningForm(forms.Form):
    learning = forms.ChoiceField(
        label=gettext_lazy("What this group learns"),
        choices=lambda: [(mode, explained(*words)) for mode, words in MODES.items()],
        widget=forms.RadioSelect,
    )


@store_view(get=Power.READ)
def approvals(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    page = paginate(request, waiting_in(visit.store), 40)
    mode, meaning = MODES[visit.store.learning]
    return visit.render(request, "approvals", page=page, mode=mode, meaning=meaning)


@store_view(get=Power.RUN, post=Power.RUN, content=False)
def learning(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    form, back = bind(LearningForm, request), visit.url("approvals")
    form.initial = {"learning": visit.store.learning}
    if form.is_valid():
        with refusals_on(form):
            set_learning(visit.store, form.cleaned_data["learning"], actor=visit.actor)
            messages.success(request, _("The setting is saved."))
            return redirect(back)
    return visit.render(request, "learning", title=_("Change the learning"), back=back, form=form)


@store_view(post=Power.RUN)
def approve(request: ConsoleRequest, visit: StoreVisit, item_id: UUID) -> HttpResponse:
    approve_item(access_item(visit.store, item_id), actor=visit.actor)
    messages.success(request, _("Approved."))
    return redirect(page_behind(request, visit.url("approvals")))


@store_view(post=Power.RUN)
def reject(request: ConsoleRequest, visit: StoreVisit, item_id: UUID) -> HttpResponse:
    reject_item(access_item(visit.store, item_id), actor=visit.actor)
    messages.success(request, _("Rejected. The member's own memory is unchanged."))
    return redirect(page_behind(request, visit.url("approvals")))
