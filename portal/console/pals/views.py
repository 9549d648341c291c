import json
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from consolidation.health import cause_of
from memory.access.gates import Caller, Power, access_pal, pals_visible_to
from memory.actions.erasure import count_contents, erase_pal
from memory.actions.pals import change_pal, create_pal
from memory.actions.retention import RetentionCut, retention_cuts
from memory.db.transactions import atomic, reload
from memory.errors import Conflict, Refused
from memory.models import Pal, Store
from memory.providers.errors import ModelError
from memory.roles import PRESET_NAMES, preset
from memory.shares import MODEL_CALLS, SCANS
from portal.common.forms import bind, refusals_on
from portal.common.http import paginate, render_dialog
from portal.console.gate import console_view
from portal.console.pals.forms import RoleEditor
from portal.console.pals.trial import try_role

# Buttons that change the form and save nothing.
REDRAWING = ("add_section", "remove_section", "fill", "try")


class PalDeletionForm(forms.Form):
    pal_id = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))

    def __init__(self, *data: Any, pal: Pal) -> None:
        super().__init__(*data)
        self.expected = pal.public_id
        self.fields["pal_id"].label = _("Type %s to confirm") % pal.public_id

    def clean_pal_id(self) -> str:
        if self.cleaned_data["pal_id"] != self.expected:
            raise forms.ValidationError(_("That is not this PAL's ID."))
        return self.expected


@console_view(get=Power.READ)
def pals(request: HttpRequest, caller: Caller) -> HttpResponse:
    page = paginate(request, pals_visible_to(caller).order_by("name", "id"))
    stores = dict(Store.objects.filter(pal__in=page.rows).values_list("pal").annotate(Count("pal")))
    rows = [(pal, stores.get(pal.id, 0)) for pal in page]
    return render(request, "console/pals/list.html", {"page": page, "rows": rows})


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def create(request: HttpRequest, caller: Caller) -> HttpResponse:
    if request.method != "POST":
        chosen = request.GET.get("preset")
        if chosen not in PRESET_NAMES:
            return render(request, "console/pals/presets.html", {"roles": map(preset, PRESET_NAMES)})
        return _editor_page(request, RoleEditor.of_role(preset(chosen), memory_mode="on"))
    editor = _posted(request)
    if editor.is_valid():
        with refusals_on(editor.form):
            pal_id = editor.form.cleaned_data["pal_id"]
            create_pal(caller.account, pal_id, **editor.columns(), actor=caller.actor)
            messages.success(request, _("The PAL is created."))
            return redirect("console:pal", pal_id)
    return _editor_page(request, editor)


@console_view(get=Power.READ, post=Power.ADMIN)
def edit(request: HttpRequest, caller: Caller, pal_id: str) -> HttpResponse:
    pal = access_pal(caller, pal_id)
    if request.method != "POST":
        values = {
            "name": pal.name,
            "pal_id": pal_id,
            "memory_mode": pal.memory_mode,
            "version": _version(pal),
        }
        return _editor_page(request, RoleEditor.of_role(pal.role, **values), pal)
    editor = _posted(request, pal_id=pal_id)
    if editor.is_valid():
        columns = editor.columns()
        cuts = _cuts_of(pal, columns)
        if "keep_retention" in request.POST:
            editor.form.cleaned_data |= {cut.field: cut.was for cut in cuts}
            cuts = []
        # What was agreed to is named, so that a time changed after the warning gets a warning of its own.
        shorten = ",".join(f"{cut.field}={cut.days}" for cut in cuts)
        # A preset changes the times out of view, so it warns even while there is nothing to lose.
        at_stake = any(cut.held or columns["preset"] != pal.preset for cut in cuts)
        if at_stake and request.POST.get("shorten") != shorten:
            return _editor_page(request, editor, pal, cuts=cuts, shorten=shorten)
        with refusals_on(editor.form):
            _save(pal, editor, caller)
            messages.success(request, _saved_in_words(cuts))
            return redirect("console:pal", pal_id)
        editor.values["version"] = _version(pal)
    return _editor_page(request, editor, pal)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
@SCANS.limit
def delete(request: HttpRequest, caller: Caller, pal_id: str) -> HttpResponse:
    pal = access_pal(caller, pal_id, Power.ADMIN)
    form = bind(PalDeletionForm, request, pal=pal)
    if form.is_valid():
        erase_pal(pal, actor=caller.actor)
        messages.success(request, _("The PAL is deleted, with all that it remembered."))
        return redirect("console:pals")
    return render_dialog(
        request,
        "console/pals/delete.html",
        title=_("Delete this PAL?"),
        back=reverse("console:pal", args=[pal_id]),
        form=form,
        pal=pal,
        counts=count_contents(pal.stores.all(), pals=[pal]),
    )


def _posted(request: HttpRequest, **fixed: str) -> RoleEditor:
    only_redrawn = any(button in request.POST for button in REDRAWING)
    return RoleEditor.of_post(request.POST, check=not only_redrawn, **fixed)


def _cuts_of(pal: Pal, columns: dict[str, Any]) -> list[RetentionCut]:
    with SCANS.place(str(pal.id)):
        return retention_cuts(pal, Pal(**columns).role, timezone.now())


def _saved_in_words(cuts: list[RetentionCut]) -> str:
    due = {cut.field: cut.due for cut in cuts}
    transcripts, memories = due.get("transcript_days", 0), due.get("memory_days", 0)
    phrases = [
        (transcripts, ngettext("%d transcript", "%d transcripts", transcripts)),
        (memories, ngettext("%d memory", "%d memories", memories)),
    ]
    if going := get_text_list([phrase % count for count, phrase in phrases if count], _("and")):
        return _("The PAL is saved. Being deleted now: %s.") % going
    return _("The PAL is saved.")


def _editor_page(
    request: HttpRequest, editor: RoleEditor, pal: Pal | None = None, **context: Any
) -> HttpResponse:
    context |= {"editor": editor, "form": editor.form, "pal": pal}
    context["transcript"] = request.POST.get("transcript", "")
    if pal:
        editor.form.fields["pal_id"].widget.attrs["readonly"] = True
    if "try" in request.POST:
        context |= _trial(request)
    return render(request, "console/pals/edit.html", context)


def _trial(request: HttpRequest) -> dict[str, Any]:
    # A role can be tried before the PAL has a name.
    name = request.POST.get("name") or "PAL"
    editor = RoleEditor.of_post(request.POST, check=True, name=name, pal_id="trial")
    if not editor.is_valid():
        forms_shown = (editor.form, *editor.sections)
        faults = [
            f"{field.label}: {error}" for form in forms_shown for field in form for error in field.errors
        ]
        return {"trial_error": " ".join([*map(str, editor.form.non_field_errors()), *faults])}
    try:
        with MODEL_CALLS.place():
            return {"trial": try_role(Pal(**editor.columns()), request.POST.get("transcript", ""))}
    except Refused as refusal:
        return {"trial_error": refusal.message}
    except ModelError as error:
        return {"trial_error": cause_of(error.code)}


@atomic
def _save(pal: Pal, editor: RoleEditor, caller: Caller) -> None:
    if _version(reload(pal, "PAL", lock=True)) != editor.form.cleaned_data["version"]:
        raise Conflict(
            _("Someone else changed this PAL while you were editing it. Save again to replace their change.")
        )
    change_pal(pal, **editor.columns(), actor=caller.actor)


def _version(pal: Pal) -> str:
    state = json.dumps([pal.name, pal.preset, pal.overrides, pal.memory_mode], sort_keys=True)
    return pal.account.keyed_hash("pal", state)
