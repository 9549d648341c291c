from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memory import limits
from memory.errors import Refused
from memory.imports.formats import FORMATS
from memory.imports.formats.entries import ImportOptions
from memory.imports.formats.times import DAY_FIRST, MONTH_FIRST, TimeParser
from memory.language.timezones import zone_names
from memory.models import Account, Pal


def _zones() -> list[tuple[str, Any]]:
    return [("", _("The participant's, or else UTC")), *((name, name) for name in sorted(zone_names()))]


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        help_text=_(
            "Messages as JSON Lines, CSV, text or subtitles; a ChatGPT or Mem0 export; or a CSV of pins."
        ),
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
    timezone = forms.ChoiceField(label=_("Time zone"), required=False, choices=_zones)
    format = forms.ChoiceField(
        label=_("Format"), required=False, choices=[("", _("Tell from the file")), *FORMATS.items()]
    )
    encoding = forms.CharField(label=_("Encoding"), required=False, max_length=40)

    FOLDED = ("assistant", "date_order", "started_at", "timezone", "format", "encoding")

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
        for name in ("person", "assistant"):
            given[name] = tuple(filter(None, map(str.strip, given[name].split(";"))))
        return ImportOptions(**given)


def label_of(option: str) -> str:
    """What the form calls an option that a cause names."""
    field = ImportForm.base_fields.get(option)
    return str(field.label) if field else ""
