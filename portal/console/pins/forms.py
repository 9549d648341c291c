from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memory import limits
from memory.imports.formats.times import DAY_FIRST, MONTH_FIRST
from memory.models import PinnedMemory
from memory.screening.secrets import mask_text
from memory.text.imported import same_words_key
from portal.common.forms import DayField, TextAreaField, VersionedForm
from portal.console.pins.board import PinBoard
from portal.console.pins.files import LARGEST_FILE


class PinForm(forms.Form):
    text = TextAreaField(
        4,
        label=_("Text"),
        help_text=_("The PAL gets these exact words, ahead of anything it has learned."),
        max_length=limits.PIN_CHARACTERS,
    )
    expires_at = forms.DateTimeField(
        label=_("Expires"),
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    )
    hidden = forms.BooleanField(
        label=_("Hide it from the person"),
        help_text=_("They are told only how many pins are hidden."),
        required=False,
    )

    def __init__(self, *data: Any, board: PinBoard, **options: Any) -> None:
        super().__init__(*data, **options)
        self.board = board
        if board.is_for_everyone:
            self.fields["hidden"].label = _("Hide it from people")

    def clean_text(self) -> str:
        text = self.cleaned_data["text"]
        words = same_words_key(mask_text(text))
        others = self.board.owner.pins.filter(author=PinnedMemory.Author.DEVELOPER).in_force(self.board.now)
        is_reworded = words != same_words_key(self.initial.get("text", ""))
        if is_reworded and words in map(same_words_key, others.values_list("text", flat=True)):
            raise forms.ValidationError(_("This is pinned already."))
        return text

    def clean_expires_at(self) -> datetime | None:
        moment = self.cleaned_data["expires_at"]
        if moment and moment != self.initial.get("expires_at"):
            DayField().run_validators(moment.date())
            if moment <= self.board.now:
                raise forms.ValidationError(
                    _("That time is in the past, so the PAL would never get this pin. Choose a later one.")
                )
        return moment


class PinChangeForm(VersionedForm, PinForm):
    def __init__(self, *data: Any, board: PinBoard, pin: PinnedMemory) -> None:
        super().__init__(*data, board=board, initial=_as_shown(pin) | {"version": pin.version})
        for name in PinForm.base_fields:
            # What the editor started from comes back with the form, which tells their changes from others'.
            self.fields[name].show_hidden_initial = True

    def changes(self) -> dict[str, Any]:
        """The form shows an expiry to the minute, and one that is left alone keeps its seconds."""
        given = {name: self.cleaned_data[name] for name in PinForm.base_fields}
        return {name: value for name, value in given.items() if value != self.initial[name]}

    def take_in(self, pin: PinnedMemory) -> bool:
        """Whether someone else has changed the pin. If so, the fields that were left alone now have that."""
        if not self.catch_up(pin.version):
            return False
        data = dict(self.data)
        for name, value in _as_shown(pin).items():
            data[self.add_initial_prefix(name)] = value
            if name not in self.changed_data:
                data[name] = value
        self.data = data
        return True


def _as_shown(pin: PinnedMemory) -> dict[str, Any]:
    expires_at = pin.expires_at and pin.expires_at.replace(second=0, microsecond=0)
    return {"text": pin.text, "hidden": pin.hidden, "expires_at": expires_at}


class ManyPinsForm(forms.Form):
    pasted = TextAreaField(7, label=_("Paste pins, one a line"), required=False, max_length=LARGEST_FILE)
    file = forms.FileField(
        label=_("Or upload a file"),
        help_text=_(
            "Text, JSON, or a CSV or Excel table with the column “memory” and optionally "
            "“key”, “hidden” and “expires_at”."
        ),
        required=False,
        # The chosen file stays chosen when the form comes back with a question.
        widget=forms.FileInput({"accept": ".txt,.md,.csv,.tsv,.json,.xlsx", "hx-preserve": "true"}),
    )
    date_order = forms.ChoiceField(
        label=_("Order of dates"),
        help_text=_("For an expiry such as 4/5/2027. A pin lasts to the end of that day."),
        required=False,
        choices=[("", _("Tell from the file")), (DAY_FIRST, _("Day first")), (MONTH_FIRST, _("Month first"))],
    )
