"""Trying a question on the documents. Nothing is recorded as handed over."""

from dataclasses import replace
from functools import cache
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from memory import limits
from memory.access.gates import Caller, Power, documents_visible_to, pals_visible_to
from memory.knowledge.recall import relevant_passages
from memory.knowledge.scope import Scope, scope_of
from memory.knowledge.search import search_documents
from memory.models import Conversation, Pal, Strategy
from memory.search.query import embed_query
from portal.common.forms import bind
from portal.console.audit_targets import uuids_among
from portal.console.gate import console_view
from portal.console.knowledge.fields import tags_in_use

HITS = 10


class QuestionForm(forms.Form):
    q = forms.CharField(max_length=limits.QUERY_CHARACTERS, required=False)
    within = forms.ChoiceField(required=False, widget=forms.Select({"aria-label": _("Search in")}))
    strategy = forms.ChoiceField(
        choices=[("", _("Usual strategy")), *Strategy.choices],
        required=False,
        widget=forms.Select({"aria-label": _("Strategy")}),
    )

    def __init__(self, *data: Any, caller: Caller, within: str) -> None:
        """`within` is what the link to the page chose. A single document is on offer only that way."""
        super().__init__(*data)
        self.fields["within"].initial = within
        self.account = caller.account
        self.pals = {f"pal:{pal.public_id}": pal for pal in pals_visible_to(caller).order_by("name", "id")}
        linked = documents_visible_to(caller).filter(id__in=uuids_among([within.removeprefix("document:")]))
        groups = [
            (_("A PAL's documents"), [(value, pal.name) for value, pal in self.pals.items()]),
            (_("With a tag"), [(f"tag:{tag}", tag) for tag in tags_in_use(caller)]),
        ]
        self.fields["within"].choices = [  # type: ignore[attr-defined]
            ("", _("Every document")),
            *((f"document:{id}", name) for id, name in linked.values_list("id", "name")),
            *(group for group in groups if group[1]),
        ]

    def scope(self) -> Scope:
        kind, _colon, value = self.cleaned_data["within"].partition(":")
        scope = Scope(self.account.id, strategy=self.cleaned_data["strategy"] or Strategy.BALANCED)
        if kind == "document":
            return replace(scope, document_ids=list(uuids_among([value])))
        return replace(scope, document_tags=[value]) if kind == "tag" else scope


@console_view(get=Power.READ, post=Power.READ)
def try_question(request: HttpRequest, caller: Caller) -> HttpResponse:
    """The question is posted, to keep it out of addresses and logs."""
    form = bind(QuestionForm, request, caller=caller, within=request.GET.get("within", ""))
    context: dict[str, Any] = {"form": form, "has_passages": _has_passages(caller)}
    if form.is_valid() and (question := form.cleaned_data["q"]):
        if pal := form.pals.get(form.cleaned_data["within"]):
            context |= _as_in_a_call(pal, question, form.cleaned_data["strategy"])
        else:
            context["results"] = search_documents(form.scope(), question, HITS)
    return render(request, "console/knowledge/try.html", context)


def _has_passages(caller: Caller) -> bool:
    return documents_visible_to(caller).filter(passage_count__gt=0).exists()


def _as_in_a_call(pal: Pal, question: str, strategy: str) -> dict[str, Any]:
    call = Conversation(account_id=pal.account_id, pal=pal, document_retrieval_strategy=strategy)
    scope, embed = scope_of(call), cache(embed_query)
    if scope is None:
        return {"pal": pal}
    recalled = {hit.digest for hit in relevant_passages(call, question, embed)}
    return {"pal": pal, "results": search_documents(scope, question, HITS, embed), "recalled": recalled}
