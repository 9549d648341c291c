"""The dialogs for one fact or event: trace, add, correct and forget."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Power, access_event, access_fact
from memory.actions.corrections import correct_item
from memory.actions.items import (
    confirm_item,
    reject_observation,
    remember_event,
    remember_fact,
    set_asking,
)
from memory.db.transactions import reload
from memory.forgetting.contents import Item
from memory.language.quotations import as_note
from memory.models import ProfileFact, Store, TimelineEvent
from memory.shares import SCANS
from portal.common.corrections import choices_for, correct_ticked
from portal.common.forms import DayField, TextAreaField, VersionedForm, bind, explained, refusals_on
from portal.common.http import render_dialog
from portal.common.over_time import url_of_point
from portal.common.plans import forgotten_in_words, say_what_went
from portal.common.point_corrections import PointForm
from portal.common.related import forget_dialog, forget_with_ticked
from portal.console.gate import ConsoleRequest
from portal.console.store.gate import StoreVisit, page_behind, store_view
from portal.console.store.learned import events_of, fact_rows, facts_of, standing_of

Kind = TimelineEvent.Kind


def reason_choices() -> list[tuple[str, str]]:
    return [
        ("wrong", explained(_("It was wrong"), _("It never was true. Any text that you replace goes."))),
        ("changed", explained(_("It has changed"), _("It was true once. The old text stays as history."))),
    ]


class DatedForm(forms.Form):
    starts_on = DayField(label=gettext_lazy("Date"), required=False)
    ends_on = DayField(label=gettext_lazy("Until"), required=False)

    def clean_ends_on(self) -> Any:
        first, last = self.cleaned_data.get("starts_on"), self.cleaned_data["ends_on"]
        if first and last and last < first:
            raise forms.ValidationError(_("It cannot end before it starts."))
        return last


class NewFactForm(forms.Form):
    text = TextAreaField(2, label=gettext_lazy("Fact"), max_length=limits.ITEM_CHARACTERS)
    section = forms.ChoiceField(label=gettext_lazy("Section"))

    def __init__(self, *data: Any, store: Store) -> None:
        super().__init__(*data)
        choices = [(section.key, section.title) for section in store.pal.role.sections]
        self.fields["section"].choices = choices  # type: ignore[attr-defined]


class NewEventForm(DatedForm):
    field_order = ["text", "kind"]
    text = TextAreaField(2, label=gettext_lazy("Event"), max_length=limits.ITEM_CHARACTERS)
    kind = forms.ChoiceField(
        label=gettext_lazy("Kind"),
        help_text=gettext_lazy("A plan, a commitment or a thread gets a follow-up."),
        choices=[(kind.value, kind.label) for kind in Kind if kind in TimelineEvent.STATED_KINDS],
    )


class StaffCorrectionForm(VersionedForm, DatedForm):
    field_order = ["text", "starts_on", "ends_on", "reason"]
    text = TextAreaField(3, label=gettext_lazy("What is true"), max_length=limits.ITEM_CHARACTERS)
    reason = forms.ChoiceField(label=gettext_lazy("Why"), choices=reason_choices, widget=forms.RadioSelect)

    def __init__(self, *data: Any, item: Item) -> None:
        initial: dict[str, Any] = {"text": as_note(item.text), "version": item.version, "reason": "wrong"}
        dated = isinstance(item, TimelineEvent) and item.kind not in TimelineEvent.SUMMARY_KINDS
        if isinstance(item, TimelineEvent):
            # A one-day event is then moved by changing one field.
            initial |= {
                "starts_on": item.starts_on,
                "ends_on": None if item.ends_on == item.starts_on else item.ends_on,
            }
        super().__init__(*data)
        self.initial = initial
        if not dated:
            del self.fields["starts_on"], self.fields["ends_on"]
        can_change = not item.ended if isinstance(item, ProfileFact) else dated and not item.superseded
        if not can_change:
            self.fields["reason"].widget = forms.HiddenInput()


@store_view(get=Power.READ)
def fact(request: ConsoleRequest, visit: StoreVisit, fact_id: UUID) -> HttpResponse:
    found = get_object_or_404(facts_of(visit.store), id=access_fact(visit.store, fact_id).id)
    (row,) = fact_rows(visit, [found])
    return visit.render(
        request,
        "fact",
        title=_("Where this comes from"),
        section=visit.store.pal.role.section(found.section),
        row=row,
        item=row.fact,
        current=found.is_current(visit.now),
        delivered=visit.store.deliveries.filter(fact_ids__contains=[found.id]).count()
        + found.pruned_deliveries,
    )


@store_view(get=Power.READ)
def event(request: ConsoleRequest, visit: StoreVisit, event_id: UUID) -> HttpResponse:
    found = get_object_or_404(events_of(visit.store), id=access_event(visit.store, event_id).id)
    chart_url = url_of_point(visit.url("over_time"), found, visit.now) if found.is_tracked else ""
    return visit.render(
        request,
        "event",
        title=_("Where this comes from"),
        back=chart_url or visit.url("timeline"),
        chart_url=chart_url,
        item=found,
        standing=standing_of(found, visit.now),
        parts=found.made_from.order_by("-said_at"),
        delivered=visit.store.deliveries.filter(event_ids__contains=[found.id]).count()
        + found.pruned_deliveries,
    )


@store_view(get=Power.RUN, post=Power.RUN)
def add_fact(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    form = bind(NewFactForm, request, store=visit.store)
    if form.is_valid():
        with refusals_on(form):
            remember_fact(visit.store, **form.cleaned_data, at=visit.now, actor=visit.actor)
            messages.success(request, _("The fact is added."))
            return redirect(visit.url())
    return visit.render(request, "add", title=_("Add a fact"), form=form)


@store_view(get=Power.RUN, post=Power.RUN)
def add_event(request: ConsoleRequest, visit: StoreVisit) -> HttpResponse:
    form, back = bind(NewEventForm, request), visit.url("timeline")
    if form.is_valid():
        with refusals_on(form):
            remember_event(visit.store, **form.cleaned_data, at=visit.now, actor=visit.actor)
            messages.success(request, _("The event is added."))
            return redirect(back)
    return visit.render(request, "add", title=_("Add an event"), back=back, form=form)


@store_view(get=Power.RUN, post=Power.RUN)
@SCANS.limit
def correct(request: ConsoleRequest, visit: StoreVisit, **named: UUID) -> HttpResponse:
    item, back = _item(request, visit, **named)
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.POINT_KINDS:
        return _correct_point(request, visit, item, back)
    form = bind(StaffCorrectionForm, request, item=item)
    if form.is_valid():
        given = dict(form.cleaned_data)
        dates = (given.pop("starts_on"), given.pop("ends_on")) if "starts_on" in given else None
        with refusals_on(form):
            item = correct_item(item, **given, dates=dates, actor=visit.actor)
            if choices_for(item, visit.actor):
                related = visit.url("fact_related" if "fact_id" in named else "event_related", item.id)
                return redirect(
                    f"{related}?{urlencode({'next': back})}" if "next" in request.GET else related
                )
            messages.success(request, _("Corrected."))
            return redirect(back)
        reload(item, "fact" if "fact_id" in named else "event")
    theirs = (item.replaced_by or item).text if form.catch_up(item.version) else ""
    return visit.render(request, "correct", title=_("Correct this"), back=back, form=form, theirs=theirs)


@store_view(get=Power.RUN, post=Power.RUN)
@SCANS.limit
def forget(request: ConsoleRequest, visit: StoreVisit, **named: UUID) -> HttpResponse:
    item, back = _item(request, visit, **named)
    if request.method == "POST" and (plan := forget_with_ticked(request, item, visit.actor)):
        say_what_went(request, forgotten_in_words(plan), visit.url("store_search"))
        return redirect(back)
    return visit.render(
        request, "forget", back=back, **forget_dialog(request, item, visit.store, visit.actor)
    )


@store_view(get=Power.RUN, post=Power.RUN)
@SCANS.limit
def correct_related(request: ConsoleRequest, visit: StoreVisit, **named: UUID) -> HttpResponse:
    item, back = _item(request, visit, **named)
    if request.method == "POST":
        messages.success(request, correct_ticked(item, request.POST.getlist("also"), visit.actor))
        return redirect(back)
    if not (choices := choices_for(item, visit.actor)):
        return redirect(back)
    return render_dialog(
        request,
        "components/related_corrections.html",
        title=_("Change it elsewhere too?"),
        back=back,
        item=item,
        choices=choices,
    )


@store_view(post=Power.RUN)
def confirm(request: ConsoleRequest, visit: StoreVisit, **named: UUID) -> HttpResponse:
    item, back = _item(request, visit, **named)
    confirm_item(item, actor=visit.actor)
    messages.success(request, _("Confirmed."))
    return redirect(back)


@store_view(post=Power.RUN)
@SCANS.limit
def reject(request: ConsoleRequest, visit: StoreVisit, **named: UUID) -> HttpResponse:
    item, back = _item(request, visit, **named)
    reject_observation(item, actor=visit.actor)
    messages.success(request, _("The observation is removed. The transcript is unchanged."))
    return redirect(back)


@store_view(post=Power.RUN)
def choose_asking(request: ConsoleRequest, visit: StoreVisit, event_id: UUID, ask: bool) -> HttpResponse:
    set_asking(access_event(visit.store, event_id), ask, actor=visit.actor)
    messages.success(
        request, _("The PAL may ask again.") if ask else _("The PAL will not be prompted to ask.")
    )
    return redirect(page_behind(request, visit.url("timeline")))


def _correct_point(
    request: ConsoleRequest, visit: StoreVisit, event: TimelineEvent, back: str
) -> HttpResponse:
    form = bind(PointForm, request, event=event)
    if form.is_valid():
        with refusals_on(form, unit="value"):
            form.correct(visit.actor)
            messages.success(request, _("Corrected."))
            return redirect(back)
        form.catch_up(event.version)
    template = "components/over_time/correct.html"
    return render_dialog(request, template, title=_("Correct this"), back=back, form=form, item=event)


def _item(
    request: ConsoleRequest, visit: StoreVisit, fact_id: UUID | None = None, event_id: UUID | None = None
) -> tuple[Item, str]:
    """The item, and the page to go back to."""
    if fact_id:
        return access_fact(visit.store, fact_id), page_behind(request, visit.url())
    found = access_event(visit.store, event_id or "")
    return found, page_behind(request, visit.url("over_time" if found.is_tracked else "timeline"))
