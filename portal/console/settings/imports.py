"""Importing a file. It stays in the browser between the preview and the import, and is sent for each."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memory import limits
from memory.access.actors import Actor
from memory.access.gates import Caller, Power
from memory.actions.imports import begin_import, stop_import
from memory.actions.uploads import file_name_of
from memory.errors import Refused
from memory.helper_processes import read_in_helper
from memory.imports.formats import FORMATS
from memory.imports.formats.entries import Findings, ImportOptions
from memory.imports.formats.times import DAY_FIRST, MONTH_FIRST, TimeParser
from memory.imports.preview import ImportPreview, preview_import
from memory.imports.running import run_import
from memory.imports.uploads import queue_upload
from memory.language.timezones import zone_names
from memory.models import Account, Import, ImportRecord, Pal, Store
from memory.shares import IMPORTS
from memory.text.imported import Place
from portal.common.forms import bind
from portal.common.http import paginate
from portal.console.access import access_import
from portal.console.audit_targets import member_name
from portal.console.gate import console_view
from portal.console.settings.import_choices import Choices

# A file up to this size is imported before the answer. A larger one is left to the workers.
SMALL_BYTES = 16 * 1024
Outcome = ImportRecord.Outcome

_CHOICE_LABELS = {"people": _("People"), "columns": _("Columns")}


def _zones() -> list[tuple[str, Any]]:
    return [("", _("The participant's, or else UTC")), *((name, name) for name in sorted(zone_names()))]


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        help_text=_("A transcript, a table or log of messages, an app's export, or a table of pins."),
    )
    pal = forms.ModelChoiceField(
        Pal.objects.none(), label=_("PAL"), to_field_name="public_id", empty_label=None
    )
    participant = forms.CharField(
        label=_("Participant tag"),
        help_text=_("Whose the file is. If it has tags of its own, only this person's records are taken."),
        required=False,
        max_length=limits.NAME_CHARACTERS,
    )
    person = forms.CharField(
        label=_("The person's name in the file"),
        help_text=_("For speakers who go by name. Put a semicolon between several."),
        required=False,
        max_length=limits.QUERY_CHARACTERS,
    )
    assistant = forms.CharField(
        label=_("The PAL's name in the file"), required=False, max_length=limits.QUERY_CHARACTERS
    )
    others = forms.CharField(
        label=_("Speakers to leave out"), required=False, max_length=limits.QUERY_CHARACTERS
    )
    date_order = forms.ChoiceField(
        label=_("Order of dates"),
        required=False,
        choices=[("", _("Tell from the file")), (DAY_FIRST, _("Day first")), (MONTH_FIRST, _("Month first"))],
    )
    started_at = forms.CharField(
        label=_("When it took place"),
        help_text=_("For a file with no dates, like 2026-03-02 16:00."),
        required=False,
    )
    redate = forms.BooleanField(
        label=_("Move conversations that were imported with another date"), required=False
    )
    timezone = forms.ChoiceField(label=_("Time zone"), required=False, choices=_zones)
    format = forms.ChoiceField(
        label=_("Format"), required=False, choices=[("", _("Tell from the file")), *FORMATS.items()]
    )
    encoding = forms.CharField(label=_("Encoding"), required=False, max_length=40)
    sheet = forms.CharField(label=_("Sheet of a workbook, by name or number"), required=False, max_length=40)

    FOLDED = (
        "assistant",
        "others",
        "date_order",
        "started_at",
        "timezone",
        "redate",
        "format",
        "encoding",
        "sheet",
    )

    def __init__(self, *data: Any, account: Account) -> None:
        super().__init__(*data)
        self.fields["pal"].queryset = account.pals.order_by("name")  # type: ignore[attr-defined]
        self.fields["pal"].label_from_instance = lambda pal: pal.name  # type: ignore[attr-defined]

    def clean_started_at(self) -> datetime | None:
        written = self.cleaned_data["started_at"]
        try:
            moment = TimeParser(self.cleaned_data.get("date_order", "")).read(written, "")
        except Refused:
            moment = None
        if written and moment is None:
            raise forms.ValidationError(_("Write it like 2026-03-02 16:00."))
        return moment

    def folded(self) -> list[forms.BoundField]:
        return [self[name] for name in self.FOLDED]

    def is_unfolded(self) -> bool:
        return any(field.value() or field.errors for field in self.folded())

    def options(self) -> ImportOptions:
        given = {name: self.cleaned_data[name] for name in ("participant", "person", *self.FOLDED)}
        for name in ("person", "assistant", "others"):
            given[name] = tuple(filter(None, map(str.strip, given[name].split(";"))))
        return ImportOptions(**given)


def label_of(option: str) -> str:
    """What the form calls an option that a cause names."""
    field = ImportForm.base_fields.get(option)
    return str(field.label) if field else str(_CHOICE_LABELS.get(option, ""))


@console_view(get=Power.ADMIN)
def imports(request: HttpRequest, caller: Caller) -> HttpResponse:
    page = paginate(request, caller.account.imports.select_related("pal").order_by("-created_at"))
    who = _who(page)
    rows = [
        (job, file_name_of(job), FORMATS.get(job.format), who[job.id], _tally(job.counts)) for job in page
    ]
    return render(request, "console/settings/imports.html", {"page": page, "rows": rows})


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def upload(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = bind(ImportForm, request, account=caller.account)
    context: dict[str, Any] = {"form": form, "has_pals": caller.account.pals.exists()}
    choices, findings = Choices.posted(request.POST), Findings()
    if form.is_valid():
        pal, file = form.cleaned_data["pal"], form.cleaned_data["file"]
        importing = "import" in request.POST
        if choices and choices.file_name != file.name:
            # They were made for another file, so this one is shown first.
            choices, importing = Choices(), False
        choices = replace(choices, file_name=file.name)
        with IMPORTS.place():
            try:
                result = _preview_or_import(
                    pal, file, choices.added_to(form.options()), importing, caller.actor
                )
            except Refused as refusal:
                context |= {"refusal": refusal.message, "option": label_of(refusal.field)}
                findings = refusal.extra.get("findings", findings)
            else:
                if isinstance(result, Import):
                    return redirect("console:import", result.id)
                context |= _shown(result)
                findings = result.findings
    context |= choices.shown_with(findings) | {"file_name": choices.file_name}
    return render(request, "console/settings/import_upload.html", context)


def _preview_or_import(
    pal: Pal, file: Any, options: ImportOptions, importing: bool, actor: Actor
) -> Import | ImportPreview:
    if importing and file.size > SMALL_BYTES:
        return queue_upload(pal, file.file, options, file.name, actor=actor)
    preview = read_in_helper(preview_import, file.file, pal, options)
    # Where no record can be read, or it is unclear who speaks, the form is the place to put it right.
    if not importing or set(preview.counts) == {Outcome.FAILED} or _asks_who_speaks(preview):
        return preview
    job = begin_import(pal, file.name, actor=actor)
    run_import(job, file.file, options, actor=actor)
    return job


def _asks_who_speaks(preview: ImportPreview) -> bool:
    return not preview.people and any(speakers for _place, _result, speakers in preview.problems)


def _who(jobs: Iterable[Import]) -> dict[UUID, str]:
    """Who began each import. It is not known of the oldest."""
    members = {job.actor_id for job in jobs if job.actor_kind == "member"}
    names = {str(user.id): member_name(user) for user in User.objects.filter(id__in=members)}
    kinds = {"system": _("Command line"), "member": _("A former member")}
    return {job.id: str(names.get(job.actor_id) or kinds.get(job.actor_kind, "")) for job in jobs}


@console_view(get=Power.ADMIN)
def report(request: HttpRequest, caller: Caller, import_id: UUID) -> HttpResponse:
    job = access_import(caller, import_id)
    shown = outcome if (outcome := request.GET.get("outcome")) in Outcome.values else ""
    page = paginate(request, job.records.filter(outcome=shown) if shown else job.records.all())
    named = caller.account.stores.known_by(*{row.store_id for row in page if row.store_id})
    stores: dict[UUID | None, Store] = {
        store_id: store for store in named.select_related("participant") for store_id in store.all_ids
    }
    rows = [
        (row, Place(row.number, row.unit, part=row.part), label_of(row.option), stores.get(row.store_id))
        for row in page
    ]
    context = {"job": job, "page": page, "rows": rows, "shown": shown, "option": label_of(job.option)}
    context |= {"file_name": file_name_of(job), "who": _who([job])[job.id]}
    context |= {"format": FORMATS.get(job.format), "tally": _tally(job.counts), "notes": _notes(job.notes)}
    return render(request, "console/settings/import.html", context)


@console_view(post=Power.ADMIN)
def stop(request: HttpRequest, caller: Caller, import_id: UUID) -> HttpResponse:
    stop_import(access_import(caller, import_id), actor=caller.actor)
    return redirect("console:import", import_id)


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
