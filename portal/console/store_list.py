"""Listing, finding and creating stores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Caller, Power, access_pal, pals_visible_to, stores_visible_to
from memory.actions.stores import create_store
from memory.models import Account, Conversation, Pal, PinnedMemory, ProfileFact, Store
from portal.common.forms import bind, explained, refusals_on
from portal.common.http import Page, PageRequest, paginate, render_dialog
from portal.console.finding import find_stores
from portal.console.gate import console_view
from portal.console.search_form import SearchForm

PAGE_SIZE = 25
STATES = [
    ("", gettext_lazy("Any state")),
    ("on", gettext_lazy("Memory on")),
    ("paused", gettext_lazy("Paused")),
    ("no_consent", gettext_lazy("Not opted in")),
    ("memory_off", gettext_lazy("Memory off")),
    ("group", gettext_lazy("Groups")),
    ("playground", gettext_lazy("Playground")),
]


class FilterForm(SearchForm):
    q = forms.CharField(required=False, max_length=limits.NAME_CHARACTERS)
    pal = forms.ChoiceField(required=False, widget=forms.Select({"aria-label": gettext_lazy("PAL")}))
    state = forms.ChoiceField(
        required=False, choices=STATES, widget=forms.Select({"aria-label": gettext_lazy("State")})
    )

    def __init__(self, request: PageRequest, account: Account, pals: Sequence[Pal]) -> None:
        super().__init__(request, account)
        choices = [("", _("Every PAL")), *((pal.public_id, pal.name) for pal in pals)]
        self.fields["pal"].choices = choices  # type: ignore[attr-defined]


def kind_choices() -> list[tuple[str, str]]:
    return [
        ("tag", explained(_("A person"), _("Holds their conversations and what is learned from them."))),
        ("group_tag", explained(_("A group"), _("Holds only what concerns all of its members."))),
    ]


class NewStoreForm(forms.Form):
    pal = forms.ChoiceField(label=gettext_lazy("PAL"))
    kind = forms.ChoiceField(
        label=gettext_lazy("For"), choices=kind_choices, initial="tag", widget=forms.RadioSelect
    )
    tag = forms.CharField(
        label=gettext_lazy("Tag"),
        help_text=gettext_lazy("Exactly as your runtime will send it. Case matters."),
        max_length=limits.NAME_CHARACTERS,
        widget=forms.TextInput({"autocomplete": "off"}),
    )

    def __init__(self, *data: Any, pals: Sequence[Pal]) -> None:
        super().__init__(*data)
        self.fields["pal"].choices = [(pal.public_id, pal.name) for pal in pals]  # type: ignore[attr-defined]


@console_view(get=Power.READ, post=Power.READ)
def stores(request: PageRequest, caller: Caller) -> HttpResponse:
    pals = list(pals_visible_to(caller).order_by("name"))
    form = FilterForm(request, caller.account, pals)

    def results() -> HttpResponse:
        page = _page_of_stores(request, caller, pals, **form.cleaned_data) if form.is_valid() else None
        context = {"form": form, "page": page, "rows": with_counts(page.rows if page else []), "pals": pals}
        return render(request, "console/stores/list.html", context)

    return form.respond(results)


@console_view(get=Power.RUN, post=Power.RUN)
def create(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = bind(NewStoreForm, request, pals=list(pals_visible_to(caller).order_by("name")))
    if form.is_valid():
        asked = form.cleaned_data
        pal = access_pal(caller, asked["pal"], Power.RUN)
        with refusals_on(form):
            store = create_store(pal, **{asked["kind"]: asked["tag"]}, actor=caller.actor)
            messages.success(request, _("The store is created."))
            return redirect("console:pins", store.id)
    back = reverse("console:stores")
    return render_dialog(request, "console/stores/create.html", title=_("New store"), back=back, form=form)


def _page_of_stores(
    request: HttpRequest, caller: Caller, pals: Sequence[Pal], q: str, pal: str, state: str
) -> Page[Any]:
    visible = stores_visible_to(caller).select_related("playground")
    chosen = in_state(visible, state, pals)
    if pal:
        chosen = chosen.filter(pal=next(each for each in pals if each.public_id == pal))
    if q:
        # The page's number says how far each index has to be walked.
        most = paginate(request, []).number * PAGE_SIZE + 1
        page = paginate(request, find_stores(caller.account, chosen, q, most), PAGE_SIZE)
    else:
        page = paginate(request, chosen.order_by("-created_at").values_list("id", flat=True), PAGE_SIZE)
    found: dict[UUID, Any] = visible.in_bulk(page.rows)
    return replace(page, rows=[found[store_id] for store_id in page if store_id in found])


def with_counts(listed: Sequence[Store]) -> list[tuple[Store, int, int, int]]:
    def counted(model: type[Model], **conditions: str) -> dict[UUID, int]:
        rows = model._default_manager.filter(store__in=listed, **conditions).order_by()
        return dict(rows.values_list("store").annotate(Count("id")))

    talks, facts, pins = counted(Conversation), counted(ProfileFact, ended=""), counted(PinnedMemory)
    return [(s, talks.get(s.id, 0), facts.get(s.id, 0), pins.get(s.id, 0)) for s in listed]


def in_state(stores: QuerySet[Store], state: str, pals: Sequence[Pal]) -> QuerySet[Store]:
    def having(mode: str) -> Q:
        return Q(pal__in=[pal.id for pal in pals if pal.memory_mode == mode])

    off = having(Pal.MemoryMode.OFF)
    unasked = having(Pal.MemoryMode.OPT_IN) & Q(consented_at=None, group_tag="")
    held_out = Q(
        *(Q(pal=pal, lot__lt=pal.holdout_percent) for pal in pals if pal.holdout_percent), _connector="OR"
    )
    conditions = {
        "on": Q(paused=False) & ~off & ~unasked & ~held_out,
        "paused": Q(paused=True) & ~off,
        "no_consent": Q(paused=False) & unasked,
        "memory_off": off | held_out,
        "group": ~Q(group_tag=""),
        "playground": Q(playground__isnull=False),
    }
    return stores.filter(conditions[state]) if state else stores
