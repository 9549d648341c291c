"""Attaching documents to a PAL, from a document's page and from the PAL's."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.access.gates import (
    Caller,
    Power,
    access_document,
    access_pal,
    documents_visible_to,
    pals_visible_to,
)
from memory.actions.attaching import add_to_pal, attach_documents, remove_from_pal
from memory.models import Document, Pal, Strategy
from portal.common.forms import bind, refusals_on
from portal.common.http import paginate, render_dialog
from portal.console.gate import ConsoleRequest, console_view
from portal.console.knowledge.fields import PalField, StrategyForm
from portal.console.knowledge.listing import ON_A_PAGE, DocumentFilter, attached_to, shared_tags, watching
from portal.console.store.gate import page_behind


class AttachForm(forms.Form):
    tag = forms.ChoiceField(
        label=gettext_lazy("Attach"), required=False, widget=forms.RadioSelect, initial=""
    )
    strategy = forms.ChoiceField(
        label=gettext_lazy("How hard to look"),
        help_text=gettext_lazy("This holds for all of the PAL's documents."),
        choices=[("", gettext_lazy("As the PAL does now")), *Strategy.choices],
        required=False,
    )

    def __init__(self, *data: Any, caller: Caller, document: Document) -> None:
        super().__init__(*data)
        pals = pals_visible_to(caller)
        prompt = _("Choose a PAL") if pals.count() > 1 else None
        self.fields["pal"] = PalField(pals, label=_("PAL"), empty_label=prompt)
        self.fields["tag"].choices = [  # type: ignore[attr-defined]
            ("", _("This document")),
            *((tag, _("Every document tagged “%s”, now or later") % tag) for tag in document.tags),
        ]
        if not document.tags:
            del self.fields["tag"]
        self.order_fields(["pal"])


class TagForm(forms.Form):
    new_tag = forms.CharField(
        label=gettext_lazy("Tag"),
        max_length=limits.NAME_CHARACTERS,
        widget=forms.TextInput({"list": "tags-in-use", "autocomplete": "off", "autocapitalize": "none"}),
    )


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def attach(request: ConsoleRequest, caller: Caller, document_id: UUID) -> HttpResponse:
    document = access_document(caller, document_id, Power.ADMIN)
    form = bind(AttachForm, request, caller=caller, document=document)
    back = page_behind(request, reverse("console:document", args=[document_id]))
    if form.is_valid():
        with refusals_on(form):
            pal, strategy = form.cleaned_data["pal"], form.cleaned_data["strategy"] or None
            add_to_pal(pal, form.cleaned_data.get("tag") or document, strategy=strategy, actor=caller.actor)
            messages.success(request, _("%s now draws on this document.") % pal.name)
            return redirect(back)
    context = {"form": form, "document": document, "has_pals": pals_visible_to(caller).exists()}
    return render_dialog(
        request, "console/knowledge/attach.html", title=_("Attach to a PAL"), back=back, **context
    )


@console_view(post=Power.ADMIN)
def detach(request: HttpRequest, caller: Caller, document_id: UUID, pal_id: str) -> HttpResponse:
    _detach(request, caller, access_pal(caller, pal_id), access_document(caller, document_id, Power.ADMIN))
    return redirect("console:document", document_id)


@console_view(get=Power.READ, post=Power.ADMIN)
def of_pal(request: HttpRequest, caller: Caller, pal_id: str) -> HttpResponse:
    """Each of its forms changes one thing, so two people at the page do not undo each other's work."""
    pal = access_pal(caller, pal_id)
    tag_form = TagForm(request.POST if "new_tag" in request.POST else None)
    if tag_form.is_valid():
        with refusals_on(tag_form):
            add_to_pal(pal, tag_form.cleaned_data["new_tag"], actor=caller.actor)
            messages.success(request, _("The tag is attached."))
            return redirect(request.get_full_path())
    elif request.method == "POST" and not tag_form.is_bound:
        _change(request, caller, pal)
        return redirect(request.get_full_path())
    return _pal_page(request, caller, pal, tag_form)


def _change(request: HttpRequest, caller: Caller, pal: Pal) -> None:
    if document_id := request.POST.get("attach"):
        add_to_pal(pal, access_document(caller, document_id), actor=caller.actor)
        messages.success(request, _("%s now draws on this document.") % pal.name)
    elif document_id := request.POST.get("detach"):
        _detach(request, caller, pal, access_document(caller, document_id))
    elif tag := request.POST.get("detach_tag"):
        remove_from_pal(pal, tag, actor=caller.actor)
        messages.success(request, _("The tag is detached."))
    elif (form := StrategyForm(request.POST)).is_valid():
        attach_documents(pal, document_retrieval_strategy=form.cleaned_data["strategy"], actor=caller.actor)
        messages.success(request, _("The strategy is saved."))


def _detach(request: HttpRequest, caller: Caller, pal: Pal, document: Document) -> None:
    remove_from_pal(pal, document, actor=caller.actor)
    if shared_tags(pal, document):
        messages.warning(request, _("%s still draws on this document, through a tag.") % pal.name)
    else:
        messages.success(request, _("%s no longer draws on this document.") % pal.name)


def _pal_page(request: HttpRequest, caller: Caller, pal: Pal, tag_form: TagForm) -> HttpResponse:
    form, every = DocumentFilter(request, caller), documents_visible_to(caller)
    attached = attached_to(pal)
    shows_all = request.GET.get("show") == "all"
    page = paginate(request, form.narrow(every if shows_all else attached), ON_A_PAGE)
    tagged = attached.aggregate(
        **{f"tag_{n}": Count("id", filter=Q(tags__contains=[tag])) for n, tag in enumerate(pal.document_tags)}
    )
    strategy = pal.document_retrieval_strategy or Strategy.BALANCED
    context = {
        "pal": pal,
        "form": form,
        "page": page,
        "rows": [(document, shared_tags(pal, document)) for document in page],
        "shows_all": shows_all,
        "has_documents": every.exists(),
        "tags": [(tag, tagged[f"tag_{n}"]) for n, tag in enumerate(pal.document_tags)],
        "tag_form": tag_form,
        "strategy_form": StrategyForm(initial={"strategy": strategy}),
    }
    return render(request, "console/knowledge/of_pal.html", context | watching(page))
