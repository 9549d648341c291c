"""Adding documents: files, pasted text, or a URL."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from memory import limits
from memory.access.gates import Caller, Power, pals_visible_to
from memory.actions.attaching import add_to_pal
from memory.actions.documents import add_file, add_text, add_url
from memory.db.transactions import atomic
from memory.errors import Refused
from memory.models import Document
from memory.shares import IMPORTS
from memory.text.cleaning import clean
from portal.common.forms import TextAreaField, bind, refusals_on
from portal.common.http import render_dialog
from portal.console.gate import console_view
from portal.console.knowledge.fields import CrawlForm, PalField, TagsField

MEGABYTES = limits.DOCUMENT_BYTES // 1024**2
# Percent-encoded, at up to twelve bytes a character, it still fits in a form's body.
PASTED_CHARACTERS = 500_000


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class NewDocumentForm(forms.Form):
    tags = TagsField()

    def __init__(self, *data: Any, caller: Caller, pal_id: str | None) -> None:
        super().__init__(*data)
        self.caller = caller
        if (pals := pals_visible_to(caller)).exists():
            self.fields["pal"] = PalField(
                pals, label=_("Attach to"), empty_label=_("No PAL yet"), required=False, initial=pal_id
            )

    @atomic
    def added_by(self, action: Callable[..., Document]) -> Document:
        document = action(tags=self.cleaned_data["tags"], actor=self.caller.actor)
        if pal := self.cleaned_data.get("pal"):
            add_to_pal(pal, document, actor=self.caller.actor)
        return document


class UploadForm(NewDocumentForm):
    # Not a FileField, which would refuse all of them for one that is empty.
    uploads = forms.Field(
        error_messages={"required": _("Choose at least one file.")},
        label=_("Files"),
        help_text=format_lazy(
            _("PDF, Word, PowerPoint, Excel, CSV, HTML, Markdown or text. Up to {} files of {} MB each."),
            settings.DATA_UPLOAD_MAX_NUMBER_FILES,
            MEGABYTES,
        ),
        widget=FilesInput(
            {
                "data-most-bytes": limits.DOCUMENT_BYTES,
                "data-too-large": format_lazy(
                    _("Left out, as a document is at most {} MB. Split into smaller files:"), MEGABYTES
                ),
                "data-most-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
                "data-too-many": format_lazy(
                    _("Choose at most {} files at a time."), settings.DATA_UPLOAD_MAX_NUMBER_FILES
                ),
            }
        ),
    )


class TextForm(NewDocumentForm):
    text = TextAreaField(
        10,
        label=_("Text"),
        help_text=_("A line that starts with # is a heading, as in Markdown."),
        error_messages={"max_length": _("This is too long to paste. Save it as a file, and upload that.")},
        max_length=PASTED_CHARACTERS,
    )
    name = forms.CharField(
        label=_("Name"),
        help_text=_("By default, its first line."),
        required=False,
        max_length=limits.NAME_CHARACTERS,
    )
    field_order = ["text", "name"]

    def __init__(self, *data: Any, **options: Any) -> None:
        super().__init__(*data, **options)
        # A browser would cut the end off a longer paste, and say nothing.
        del self.fields["text"].widget.attrs["maxlength"]


class UrlForm(NewDocumentForm, CrawlForm):
    url = forms.CharField(
        label=_("URL"),
        help_text=_("Of a page or a file that needs no sign-in."),
        max_length=limits.URL_CHARACTERS,
        widget=forms.URLInput({"placeholder": "https://"}),
    )
    crawl = forms.BooleanField(
        label=_("Also read the pages that it links to"),
        help_text=_("On the same host only, and as far as the site's robots.txt allows."),
        required=False,
    )
    name = forms.CharField(label=_("Name"), required=False, max_length=limits.NAME_CHARACTERS)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def upload(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = bind(UploadForm, request, caller=caller, pal_id=request.GET.get("pal"))
    if not form.is_valid():
        return _dialog(request, form, "upload", _("Upload files"))
    with IMPORTS.place():
        outcomes = [(file.name, _add_upload(form, file)) for file in form.cleaned_data["uploads"]]
    refused = [(name, why) for name, why in outcomes if why]
    if not refused:
        return _added(request, form, len(outcomes))
    added = len(outcomes) - len(refused)
    title = _("Some files were not added") if added else _("Nothing was added")
    return _dialog(request, form, "upload_refused", title, added=added, refused=refused)


def _add_upload(form: UploadForm, file: Any) -> str:
    """Why the file was refused, if it was."""
    try:
        form.added_by(
            partial(add_file, form.caller.account, file.file, file.name or "", file.content_type or "")
        )
    except Refused as refusal:
        return refusal.message
    return ""


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def paste(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = bind(TextForm, request, caller=caller, pal_id=request.GET.get("pal"))
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            form.added_by(partial(add_text, caller.account, given["text"], name=given["name"]))
            return _added(request, form)
    return _dialog(request, form, "paste", _("Paste text"))


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def fetch_url(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = bind(UrlForm, request, caller=caller, pal_id=request.GET.get("pal"))
    if form.is_valid():
        with refusals_on(form, document_url="url"):
            given = form.cleaned_data
            crawl = form.crawl_limits() if given["crawl"] else None
            form.added_by(partial(add_url, caller.account, given["url"], crawl, name=given["name"]))
            return _added(request, form)
    return _dialog(request, form, "url", _("Add a URL"))


def _added(request: HttpRequest, form: NewDocumentForm, count: int = 1) -> HttpResponse:
    messages.success(request, ngettext("%d document is added.", "%d documents are added.", count) % count)
    return redirect(_list_for(request, form))


def _dialog(
    request: HttpRequest, form: NewDocumentForm, template: str, title: Any, **more: Any
) -> HttpResponse:
    back = _list_for(request, form)
    return render_dialog(
        request, f"console/knowledge/{template}.html", title=title, back=back, form=form, **more
    )


def _list_for(request: HttpRequest, form: NewDocumentForm) -> str:
    """The PAL's own list, if the dialog was opened there and the documents are for it."""
    pal_id = request.GET.get("pal")
    for_it = "pal" in form.fields and form["pal"].value() == pal_id
    if for_it and pals_visible_to(form.caller).filter(public_id=clean(pal_id or "")).exists():
        return reverse("console:pal_knowledge", args=[pal_id])
    return reverse("console:knowledge")
