"""Listing and finding people."""

from dataclasses import replace
from typing import Any

from django import forms
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render

from memory import limits
from memory.access.gates import Caller, Power, participants_visible_to
from memory.models import Store
from memory.models.tenancy import prefix_key
from portal.common.http import Page, PageRequest, paginate
from portal.console.finding import find_people
from portal.console.gate import console_view
from portal.console.search_form import SearchForm

PAGE_SIZE = 25


class PeopleFilter(SearchForm):
    q = forms.CharField(required=False, max_length=limits.NAME_CHARACTERS)


@console_view(get=Power.READ, post=Power.READ)
def people(request: PageRequest, caller: Caller) -> HttpResponse:
    form = PeopleFilter(request, caller.account)

    def results() -> HttpResponse:
        page = page_of_people(request, caller, form.cleaned_data["q"]) if form.is_valid() else None
        return render(request, "console/people/list.html", {"form": form, "page": page})

    return form.respond(results)


def page_of_people(request: PageRequest, caller: Caller, words: str) -> Page[Any]:
    everyone = participants_visible_to(caller)
    if words:
        most = paginate(request, []).number * PAGE_SIZE + 1
        page = paginate(request, find_people(caller.account, words, most), PAGE_SIZE)
    else:
        in_order = everyone.order_by(prefix_key("tag"), "id")
        page = paginate(request, in_order.values_list("id", flat=True), PAGE_SIZE)
    stores = Store.objects.select_related("pal", "playground").order_by("pal__name")
    found: dict[Any, Any] = everyone.prefetch_related(Prefetch("stores", stores)).in_bulk(page.rows)
    return replace(page, rows=[found[person_id] for person_id in page if person_id in found])
