"""What the person can do with one fact or event."""

from datetime import date
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.correction_offers import Reason
from memory.actions.corrections import correct_item
from memory.actions.items import (
    confirm_item,
    reject_observation,
    set_asking,
)
from memory.actions.review import mark_wrong
from memory.forgetting.contents import Item, is_tracked
from memory.language.quotations import as_note
from memory.models import Basis, ProfileFact, Store, TimelineEvent
from memory.shares import SCANS
from portal.center.access import Gone, access_own_event, access_own_item
from portal.center.forms import PLAIN_REFUSALS, DatedCorrectionForm, PersonCorrectionForm, plain_refusals_on
from portal.center.gate import CenterRequest, center_view, done, done_forgetting, show, way_back
from portal.common.corrections import choices_for, correct_ticked
from portal.common.forms import bind
from portal.common.http import render_dialog
from portal.common.plans import forgotten_in_words
from portal.common.point_corrections import PointForm
from portal.common.related import forget_dialog, forget_with_ticked


def page_of(item: Item) -> str:
    if is_tracked(item):
        return "over_time"
    return "about" if isinstance(item, ProfileFact) or item.contributor_id else "timeline"


@center_view("GET", "POST")
@SCANS.limit
def correct(request: CenterRequest, store: Store, reason: Reason, **which: UUID) -> HttpResponse:
    item = access_own_item(store, **which)
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.POINT_KINDS:
        return _correct_point(request, item)
    if isinstance(item, TimelineEvent) and item.kind in (TimelineEvent.Kind.ROLLUP, TimelineEvent.Kind.THEME):
        raise Gone
    form = _correction_form(request, item)
    form.fields["text"].label = _("What is right?") if reason == "wrong" else _("What is true now?")
    form.fields["text"].help_text = _("This is the note as %s reads it.") % store.pal.name
    if form.is_valid() and not {"text", "day"} & set(form.changed_data):
        form.add_error("text", _("This is what it says already. Change it first."))
    if form.is_valid():
        given = form.cleaned_data
        dates = _moved(item, given["day"]) if isinstance(item, TimelineEvent) and "day" in given else None
        with plain_refusals_on(form, **_wording(item, reason)):
            item = correct_item(
                item, given["text"], reason, dates=dates, version=given["version"], actor=PERSON
            )
            if choices_for(item, PERSON):
                return redirect(
                    f"center:{'fact' if 'fact_id' in which else 'event'}_related", store.id, item.id
                )
            return done(request, _("Corrected.") if reason == "wrong" else _("Updated."), page_of(item))
        form.catch_up(item.version)
    title = _("This is wrong") if reason == "wrong" else _("This has changed")
    back = way_back(request, page_of(item))
    return show(
        request,
        "dialogs/correct",
        title=title,
        back=back,
        form=form,
        item=item,
        reason=reason,
        forget_route="center:fact_forget" if "fact_id" in which else "center:event_forget",
        mark_route="center:fact_mark_wrong" if "fact_id" in which else "center:event_mark_wrong",
        may_mark=reason == "wrong" and _can_be_marked(item) and not item.marked_wrong,
    )


@center_view("GET", "POST")
@SCANS.limit
def forget(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    item = access_own_item(store, **which)
    if request.method == "POST" and (plan := forget_with_ticked(request, item, PERSON)):
        return done_forgetting(request, forgotten_in_words(plan), page_of(item))
    back = way_back(request, page_of(item))
    return show(request, "dialogs/forget", back=back, **forget_dialog(request, item, store, PERSON))


@center_view("GET", "POST")
@SCANS.limit
def correct_related(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    item = access_own_item(store, **which)
    if request.method == "POST":
        return done(request, correct_ticked(item, request.POST.getlist("also"), PERSON), page_of(item))
    back = way_back(request, page_of(item))
    if not (choices := choices_for(item, PERSON)):
        return redirect(back)
    return render_dialog(
        request,
        "components/related_corrections.html",
        title=_("Change it elsewhere too?"),
        back=back,
        item=item,
        choices=choices,
    )


@center_view("POST")
def confirm(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    item = access_own_item(store, **which)
    if not _can_be_marked(item):
        return done(request, str(PLAIN_REFUSALS["moved_on"]), page_of(item))
    confirm_item(item, actor=PERSON)
    return done(request, _("Marked as right."), page_of(item))


@center_view("POST")
def mark_as_wrong(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    item = access_own_item(store, **which)
    if not _can_be_marked(item):
        return done(request, str(PLAIN_REFUSALS["moved_on"]), page_of(item))
    mark_wrong(item)
    return done(request, _("Marked as wrong."), page_of(item))


@center_view("POST")
@SCANS.limit
def reject(request: CenterRequest, store: Store, **which: UUID) -> HttpResponse:
    item = access_own_item(store, **which)
    if item.basis != Basis.OBSERVED:
        return done(request, str(PLAIN_REFUSALS["moved_on"]), page_of(item))
    reject_observation(item, actor=PERSON)
    return done(request, _("Removed. Your own words are still there."), page_of(item))


@center_view("POST")
def choose_asking(request: CenterRequest, store: Store, event_id: UUID, ask: bool) -> HttpResponse:
    event = access_own_event(store, event_id)
    if not event.follow_up:
        return done(request, str(PLAIN_REFUSALS["moved_on"]), page_of(event))
    set_asking(event, ask, actor=PERSON)
    message = _("You may be asked about it again.") if ask else _("%(pal)s is told not to ask about it.")
    return done(request, message % {"pal": store.pal.name}, page_of(event))


def _correct_point(request: CenterRequest, event: TimelineEvent) -> HttpResponse:
    form = bind(PointForm, request, event=event)
    if form.is_valid():
        with plain_refusals_on(
            form, invalid=_("That does not fit the rest of this chart. Check the number and its unit.")
        ):
            form.correct(PERSON)
            return done(request, _("Corrected."), "over_time")
        form.catch_up(event.version)
    mark_url = reverse("center:event_mark_wrong", args=[request.store.id, event.id])
    return render_dialog(
        request,
        "components/over_time/correct.html",
        title=_("This is wrong"),
        back=way_back(request, "over_time"),
        form=form,
        item=event,
        mark_url="" if event.marked_wrong else mark_url,
    )


def _can_be_marked(item: Item) -> bool:
    is_summary = isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS
    return not item.in_history and not is_summary


def _correction_form(request: CenterRequest, item: Item) -> PersonCorrectionForm:
    initial: dict[str, Any] = {"text": as_note(item.text), "version": item.version}
    if isinstance(item, TimelineEvent) and item.kind not in TimelineEvent.SUMMARY_KINDS:
        return bind(DatedCorrectionForm, request, initial=initial | {"day": item.starts_on})
    return bind(PersonCorrectionForm, request, initial=initial)


def _wording(item: Item, reason: Reason) -> dict[str, str]:
    """Where another edit has replaced the item, do not suggest saving again: it would be refused."""
    return (
        {"edit_conflict": str(PLAIN_REFUSALS["not_current"])}
        if item.in_history and reason == "changed"
        else {}
    )


def _moved(event: TimelineEvent, day: date | None) -> tuple[date | None, date | None]:
    """Something that lasts several days keeps its length."""
    if day and event.starts_on and event.ends_on:
        return day, day + min(event.ends_on - event.starts_on, date.max - day)
    return day, day
