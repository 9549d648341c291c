"""Importing a file. It stays in the browser between the preview and the import, and is sent for each."""

from collections.abc import Mapping
from io import BytesIO
from typing import IO, Any
from uuid import UUID

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from memory.access.gates import Caller, Power
from memory.actions.imports import begin_import, stop_import
from memory.errors import Refused
from memory.imports.formats import FORMATS
from memory.imports.preview import ImportPreview, preview_import
from memory.imports.running import duplicate_handle, import_in_background, run_import
from memory.models import ImportRecord
from memory.text.imported import Place
from portal.common.forms import bind
from portal.common.paging import paginate
from portal.console.access import access_import
from portal.console.gate import console_view
from portal.console.settings.import_form import ImportForm, label_of

# A file up to this size is imported before the answer.
SMALL_BYTES = 16 * 1024

Outcome = ImportRecord.Outcome


@console_view(get=Power.ADMIN)
def imports(request: HttpRequest, caller: Caller) -> HttpResponse:
    page = paginate(request, caller.account.imports.select_related("pal").order_by("-created_at"))
    rows = [(job, FORMATS.get(job.format), _tally(job.counts)) for job in page]
    return render(request, "console/settings/imports.html", {"page": page, "rows": rows})


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def upload(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = bind(ImportForm, request, account=caller.account)
    context: dict[str, Any] = {"form": form, "has_pals": caller.account.pals.exists()}
    if form.is_valid():
        file, importing = form.cleaned_data["file"], "import" in request.POST
        if importing and file.size > SMALL_BYTES:
            job = begin_import(form.cleaned_data["pal"])
            import_in_background(job, _outliving(file), form.options(), actor=caller.actor)
            return redirect("console:import", job.id)
        try:
            preview = preview_import(form.cleaned_data["pal"], file.file, form.options())
        except Refused as refusal:
            context |= {"refusal": refusal.message, "option": label_of(refusal.field)}
        else:
            # Where no record can be read, the form is the place to put it right.
            if importing and set(preview.counts) != {Outcome.FAILED}:
                job = begin_import(form.cleaned_data["pal"])
                run_import(job, file.file, form.options(), actor=caller.actor)
                return redirect("console:import", job.id)
            context |= _shown(preview)
    return render(request, "console/settings/import_upload.html", context)


@console_view(get=Power.ADMIN)
def report(request: HttpRequest, caller: Caller, import_id: UUID) -> HttpResponse:
    job = access_import(caller, import_id)
    shown = outcome if (outcome := request.GET.get("outcome")) in Outcome.values else ""
    page = paginate(request, job.records.filter(outcome=shown) if shown else job.records.all())
    stores = caller.account.stores.select_related("participant").in_bulk({row.store_id for row in page})
    rows = [
        (row, Place(row.number, row.unit, part=row.part), label_of(row.option), stores.get(row.store_id))
        for row in page
    ]
    context = {"job": job, "page": page, "rows": rows, "shown": shown, "option": label_of(job.option)}
    context |= {"format": FORMATS.get(job.format), "tally": _tally(job.counts), "notes": _notes(job.notes)}
    return render(request, "console/settings/import.html", context)


@console_view(post=Power.ADMIN)
def stop(request: HttpRequest, caller: Caller, import_id: UUID) -> HttpResponse:
    stop_import(access_import(caller, import_id))
    return redirect("console:import", import_id)


def _outliving(file: UploadedFile) -> IO[bytes]:
    """The upload's bytes, in a stream that the end of the request does not close."""
    return duplicate_handle(file) if isinstance(file, TemporaryUploadedFile) else BytesIO(file.read())


def _shown(preview: ImportPreview) -> dict[str, Any]:
    return {
        "preview": preview,
        "format": FORMATS[preview.findings.format],
        "tally": _tally(preview.counts),
        "notes": _notes(preview.findings.notes),
        "problems": [
            (place, result, label_of(result.option), who) for place, result, who in preview.problems
        ],
    }


def _tally(counts: Mapping[str, int]) -> list[tuple[Outcome, int]]:
    return [(outcome, counts[outcome]) for outcome in Outcome if counts.get(outcome)]


def _notes(notes: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(note, label_of(option)) for note, option in notes.items()]
