"""One person across every PAL. The page shows each store's controls, so opening it is a visit to each."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power
from memory.actions.erasure import count_contents, erase_participant
from memory.actions.pals import set_phone
from memory.actions.stores import pause_participant
from memory.exports.people import export_participant
from memory.models import Participant, Store
from memory.shares import EXPORTS, SCANS
from portal.common.forms import bind, refusals_on
from portal.common.http import paginate, render_dialog
from portal.console.access import access_person
from portal.console.audit_lines import audit_lines
from portal.console.gate import console_view
from portal.console.store.gate import VISIT, StoreVisit, stores_open_to
from portal.console.store.visits import ReasonForm
from portal.console.store_list import with_counts
from portal.templatetags.ui import counts_in_words

STORES_SHOWN = 10
GROUPS_SHOWN = 20
ENTRIES_SHOWN = 10


class PhoneForm(forms.Form):
    phone = forms.CharField(
        label=gettext_lazy("Phone number"),
        help_text=gettext_lazy("With + and the country code, such as +1 415 555 0123. Empty removes it."),
        required=False,
        widget=forms.TelInput({"autocomplete": "off"}),
    )


@console_view(get=Power.READ)
def person(request: HttpRequest, caller: Caller, person_id: UUID) -> HttpResponse:
    person = access_person(caller, person_id)
    if not _enter(caller, person):
        return redirect("console:person_reason", person.id)
    stores = person.stores.select_related("pal", "playground").prefetch_related("topics")
    page = paginate(request, stores.order_by("pal__name", "id"), STORES_SHOWN)
    groups = _groups_by_store(page.rows)
    entries = caller.account.audit_entries.about([person.id])
    context = {
        "person": person,
        "page": page,
        "rows": [
            (
                StoreVisit(caller, store),
                *counts,
                groups[store.id][:GROUPS_SHOWN],
                groups[store.id][GROUPS_SHOWN:],
            )
            for store, *counts in with_counts(page.rows)
        ],
        "can_be_paused": person.stores.filter(paused=False).exists(),
        "lines": audit_lines(caller, list(entries.newest_first()[:ENTRIES_SHOWN])),
    }
    return render(request, "console/people/person.html", context)


@console_view(get=Power.READ, post=Power.READ)
def reason(request: HttpRequest, caller: Caller, person_id: UUID) -> HttpResponse:
    person = access_person(caller, person_id)
    waiting = [visit for visit in _unopened(caller, person) if visit.is_support]
    form = bind(ReasonForm, request)
    if waiting and not form.is_valid():
        context = {"person": person, "form": form, "minutes": VISIT.seconds // 60}
        return render(request, "console/people/reason.html", context)
    for visit in waiting:
        visit.open(form.cleaned_data["reason"])
    return redirect("console:person", person.id)


@console_view(get=Power.RUN, post=Power.RUN)
def phone(request: HttpRequest, caller: Caller, person_id: UUID) -> HttpResponse:
    person = access_person(caller, person_id)
    back = reverse("console:person", args=[person.id])
    form = bind(PhoneForm, request, initial={"phone": person.phone})
    if form.is_valid():
        with refusals_on(form):
            saved = set_phone(person, form.cleaned_data["phone"], actor=caller.actor).phone
            messages.success(request, _("The number is saved.") if saved else _("They have no number now."))
            return redirect(back)
    return render_dialog(request, "console/people/phone.html", title=_("Phone number"), back=back, form=form)


@console_view(post=Power.PAUSE)
def pause(request: HttpRequest, caller: Caller, person_id: UUID) -> HttpResponse:
    person = access_person(caller, person_id)
    if not _enter(caller, person):
        messages.warning(request, _("Nothing is paused yet. Give a reason, then pause again."))
        return redirect("console:person_reason", person.id)
    pause_participant(person, actor=caller.actor)
    messages.success(request, _("Memory is paused with every PAL that knows them. Nothing is lost."))
    return redirect("console:person", person.id)


@console_view(post=Power.RUN)
@EXPORTS.limit
def download(request: HttpRequest, caller: Caller, person_id: UUID) -> HttpResponse:
    person = access_person(caller, person_id)
    disposition = content_disposition_header(True, f"person-{person.id}.zip") or ""
    return HttpResponse(
        export_participant(person, actor=caller.actor),
        content_type="application/zip",
        headers={"Content-Disposition": disposition},
    )


@console_view(get=Power.ADMIN, post=Power.ADMIN)
@SCANS.limit
def erase(request: HttpRequest, caller: Caller, person_id: UUID) -> HttpResponse:
    return confirm_erasure(request, caller, access_person(caller, person_id), then="console:people")


def confirm_erasure(request: HttpRequest, caller: Caller, person: Participant, *, then: str) -> HttpResponse:
    counts = count_contents(person.stores.all())
    if request.method == "POST":
        erase_participant(person, actor=caller.actor)
        went = _("Gone with them: %s.") % counts_in_words(counts) if counts["stores"] else ""
        messages.success(request, f"{_('The person is erased from every PAL and group.')} {went}".strip())
        return redirect(then)
    return render_dialog(
        request,
        "console/people/erase.html",
        title=_("Erase this person everywhere?"),
        back=reverse("console:person", args=[person.id]),
        person=person,
        counts=counts,
        pals=person.stores.order_by("pal__name").values_list("pal__name", flat=True),
    )


def _enter(caller: Caller, person: Participant) -> bool:
    """Record the visits that are not on record. False if support has yet to give a reason."""
    return all(visit.enter() for visit in _unopened(caller, person))


def _unopened(caller: Caller, person: Participant) -> list[StoreVisit]:
    stores = list(person.stores.all())
    opened = stores_open_to(caller, [store.id for store in stores])
    return [StoreVisit(caller, store) for store in stores if store.id not in opened]


def _groups_by_store(stores: Sequence[Store]) -> dict[UUID, list[Store]]:
    """The groups that each store's conversations were part of."""
    groups = Store.objects.filter(group_conversations__store__in=stores)
    found = defaultdict(list)
    for group in groups.annotate(member_id=F("group_conversations__store")).distinct().order_by("group_tag"):
        found[group.member_id].append(group)  # type: ignore[attr-defined]
    return found
