"""The list of documents, and the progress of those that are being loaded."""

from collections.abc import Iterable, Sequence
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_htmx.http import trigger_client_event

from memory import limits
from memory.access.gates import Caller, Power, documents_visible_to, pals_visible_to
from memory.models import Document, Pal
from portal.common.http import paginate
from portal.console.audit_targets import uuids_among
from portal.console.gate import console_view
from portal.console.knowledge.fields import tags_in_use

ON_A_PAGE = 25
STATES = {"ready": [Document.Status.READY], "loading": Document.UNFINISHED, "failed": [Document.Status.ERROR]}


class DocumentFilter(forms.Form):
    q = forms.CharField(max_length=limits.NAME_CHARACTERS, required=False)
    tag = forms.CharField(required=False, widget=forms.Select({"aria-label": _("Tag")}))
    state = forms.ChoiceField(
        choices=[
            ("", _("Any state")),
            ("ready", _("Ready")),
            ("loading", _("Loading")),
            ("failed", _("Failed")),
        ],
        required=False,
        widget=forms.Select({"aria-label": _("State")}),
    )

    def __init__(self, request: HttpRequest, caller: Caller) -> None:
        super().__init__(request.GET)
        self.tags = tags_in_use(caller)
        offered = dict.fromkeys(filter(None, [*self.tags, request.GET.get("tag")]))
        self.fields["tag"].widget.choices = [("", _("Any tag")), *((tag, tag) for tag in offered)]

    def narrow(self, found: QuerySet[Document]) -> QuerySet[Document]:
        """Newest first."""
        if not self.is_valid():
            return found.none()
        if words := self.cleaned_data["q"]:
            found = found.filter(Q(name__icontains=words) | Q(id__in=uuids_among([words])))
        if tag := self.cleaned_data["tag"]:
            found = found.filter(tags__contains=[tag])
        if state := self.cleaned_data["state"]:
            found = found.filter(status__in=STATES[state])
        return found.defer("crawled_urls", "skipped_urls").order_by("-created_at", "id")


@console_view(get=Power.READ)
def documents(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = DocumentFilter(request, caller)
    page = paginate(request, form.narrow(documents_visible_to(caller)), ON_A_PAGE)
    pals = list(pals_drawing_on(caller, page.rows))
    rows = [(document, [pal for pal in pals if draws_on(pal, document)]) for document in page]
    context = {"form": form, "page": page, "rows": rows, **watching(page)}
    return render(request, "console/knowledge/list.html", context)


@console_view(get=Power.READ)
def progress(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Replaces the state of each document that is named, and nothing else of the page that asks."""
    asked = uuids_among(request.GET.getlist("id")[:ON_A_PAGE])
    found = documents_visible_to(caller).defer("crawled_urls", "skipped_urls").in_bulk(asked)
    ended = [document for document in found.values() if not document.is_unfinished]
    gone = asked - found.keys()
    context = {"documents": found.values(), "ended": ended, "gone": gone, **watching(found.values())}
    response = render(request, "console/knowledge/progress.html", context)
    return trigger_client_event(response, "loaded") if ended or gone else response


def watching(shown: Iterable[Document]) -> dict[str, Any]:
    """What console/knowledge/watcher.html needs."""
    ids = [document.id for document in shown if document.is_unfinished]
    return {"progress_url": reverse("console:knowledge_progress", query={"id": ids}) if ids else ""}


def pals_drawing_on(caller: Caller, shown: Sequence[Document]) -> QuerySet[Pal]:
    by_id = Q(document_ids__overlap=[document.id for document in shown])
    by_tag = Q(document_tags__overlap=list({tag for document in shown for tag in document.tags}))
    return pals_visible_to(caller).filter(by_id | by_tag).order_by("name", "id")


def attached_to(pal: Pal) -> QuerySet[Document]:
    return Document.objects.filter(account=pal.account_id).attached_by(pal.document_ids, pal.document_tags)


def draws_on(pal: Pal, document: Document) -> bool:
    return document.id in pal.document_ids or bool(shared_tags(pal, document))


def shared_tags(pal: Pal, document: Document) -> list[str]:
    return [tag for tag in document.tags if tag in pal.document_tags]
