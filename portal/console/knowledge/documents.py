"""One document: its passages, and renaming, recrawling and deleting it."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from memory import limits
from memory.access.gates import Caller, Power, access_document
from memory.actions.documents import change_document, delete_document, recrawl_document, retry_document
from memory.models import Document
from memory.shares import SCANS
from portal.common.forms import bind, refusals_on
from portal.common.http import paginate, render_dialog
from portal.console.gate import ConsoleRequest, console_view
from portal.console.knowledge.fields import CrawlForm, TagsField
from portal.console.knowledge.listing import pals_drawing_on, shared_tags, watching
from portal.console.store.gate import page_behind

PASSAGES_ON_A_PAGE = 25
PALS_SHOWN = 20


class DocumentForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=limits.NAME_CHARACTERS)
    tags = TagsField(
        help_text=gettext_lazy("Put a comma between them. A PAL that draws on a tag gets this document.")
    )


@console_view(get=Power.READ)
def document(request: HttpRequest, caller: Caller, document_id: UUID) -> HttpResponse:
    found = access_document(caller, document_id)
    page = paginate(request, found.passages.served(), PASSAGES_ON_A_PAGE)
    first = (page.number - 1) * PASSAGES_ON_A_PAGE + 1
    pals = pals_drawing_on(caller, [found])
    context = {
        "document": found,
        "page": page,
        "first": first,
        "last": first + len(page) - 1,
        "pals": [(pal, shared_tags(pal, found)) for pal in pals[:PALS_SHOWN]],
        "more_pals": max(pals.count() - PALS_SHOWN, 0),
        # A query string may be the signature of a pre-signed URL.
        "address": found.url.partition("?")[0],
        "may_recrawl": _is_site(found) and not found.is_unfinished,
        # An upload that is empty, too large or in another format would fail again.
        "may_retry": found.url or not found.error_code.startswith("file_"),
    }
    return render(request, "console/knowledge/document.html", context | watching([found]))


def _is_site(found: Document) -> bool:
    """A file that was fetched has no links to follow."""
    return bool(found.url and (found.latest_crawl_config or "html" in found.media_type))


@console_view(get=Power.READ)
def passage(request: HttpRequest, caller: Caller, document_id: UUID, digest: UUID) -> HttpResponse:
    """Go to the page that holds the passage."""
    passages = access_document(caller, document_id).passages.served()
    found = passages.filter(digest=digest).first()
    if found is None:
        messages.warning(request, _("The document has changed, and no longer has that passage."))
        return redirect("console:document", document_id)
    pages_before = passages.filter(id__lt=found.id).count() // PASSAGES_ON_A_PAGE
    query = {"page": pages_before + 1} if pages_before else None
    return redirect(
        reverse("console:document", args=[document_id], query=query, fragment=f"passage-{found.id}")
    )


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def edit(request: ConsoleRequest, caller: Caller, document_id: UUID) -> HttpResponse:
    found = access_document(caller, document_id, Power.ADMIN)
    form = bind(DocumentForm, request, initial={"name": found.name, "tags": found.tags})
    back = page_behind(request, reverse("console:document", args=[document_id]))
    if form.is_valid():
        with refusals_on(form):
            change_document(found, **form.cleaned_data, actor=caller.actor)
            messages.success(request, _("The document is saved."))
            return redirect(back)
    return render_dialog(request, "layouts/dialog.html", title=_("Rename or tag"), back=back, form=form)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def recrawl(request: HttpRequest, caller: Caller, document_id: UUID) -> HttpResponse:
    found = access_document(caller, document_id, Power.ADMIN)
    form = bind(CrawlForm, request, initial=found.latest_crawl_config or {"depth": 1, "max_pages": 1})
    back = reverse("console:document", args=[document_id])
    if form.is_valid():
        with refusals_on(form):
            recrawl_document(found, form.crawl_limits(), actor=caller.actor)
            messages.success(request, _("The recrawl has started."))
            return redirect(back)
    return render_dialog(request, "console/knowledge/recrawl.html", title=_("Recrawl"), back=back, form=form)


@console_view(post=Power.ADMIN)
def retry(request: HttpRequest, caller: Caller, document_id: UUID) -> HttpResponse:
    retry_document(access_document(caller, document_id, Power.ADMIN), actor=caller.actor)
    return redirect("console:document", document_id)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
@SCANS.limit
def delete(request: HttpRequest, caller: Caller, document_id: UUID) -> HttpResponse:
    found = access_document(caller, document_id, Power.ADMIN)
    if request.method == "POST":
        delete_document(found, actor=caller.actor)
        count = found.passage_count
        went = ngettext(
            "The document is deleted, with %d passage.", "The document is deleted, with %d passages.", count
        )
        messages.success(request, went % count if count else _("The document is deleted."))
        return redirect("console:knowledge")
    return render_dialog(
        request,
        "console/knowledge/delete.html",
        title=_("Delete this document?"),
        back=reverse("console:document", args=[document_id]),
        document=found,
        pals=pals_drawing_on(caller, [found]),
        calls=found.deliveries.values("conversation").distinct().count(),
    )
