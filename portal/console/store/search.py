from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import Power
from memory.search import query
from portal.common.forms import bind
from portal.console.store.gate import StoreVisit, store_view

HITS = 20
KINDS = [
    ("", gettext_lazy("Everything")),
    ("fact", gettext_lazy("Facts")),
    ("event", gettext_lazy("Events")),
    ("turn", gettext_lazy("Turns")),
]


class StoreSearchForm(forms.Form):
    q = forms.CharField(max_length=limits.QUERY_CHARACTERS, required=False)
    kind = forms.ChoiceField(
        choices=KINDS, required=False, widget=forms.Select({"aria-label": gettext_lazy("Search in")})
    )


@store_view(get=Power.READ, post=Power.READ)
def search(request: HttpRequest, visit: StoreVisit) -> HttpResponse:
    """The query is posted, to keep it out of addresses and logs. Nothing is recorded as delivered."""
    form, results = bind(StoreSearchForm, request), None
    if form.is_valid() and (words := form.cleaned_data["q"]):
        kinds = [kind for kind, _label in KINDS if kind and form.cleaned_data["kind"] in ("", kind)]
        results = query.search(visit.store, query.Query(words, limit=HITS, at=visit.now, kinds=kinds))
    hits = results.hits if results else []
    largest = max((part for hit in hits for part in hit.parts.values()), default=0)
    return visit.render(request, "search", form=form, results=results, largest=largest or 1)
