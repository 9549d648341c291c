"""The center's forms, and the actions' refusals in the person's words."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memory import limits
from memory.actions.topics import topic_text
from memory.errors import Missing, Refused
from portal.center.access import Gone
from portal.common.forms import TextAreaField, VersionedForm

PLAIN_REFUSALS = {
    "edit_conflict": _(
        "Someone changed this while you were editing. It now reads as shown above. "
        "Save again to use your words."
    ),
    "not_current": _("This has changed again since you opened it. Close this to see the latest."),
    "moved_on": _("This has changed since you opened the page, so it was left as it is."),
    "off_limits": _("That is about something that is never remembered here, so it cannot be saved."),
    "invalid": _("There are no words here to keep. Passwords and card numbers are never kept."),
}


class EmailForm(forms.Form):
    email = forms.EmailField(
        label=_("E-mail address"), max_length=254, widget=forms.EmailInput({"autocomplete": "email"})
    )


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Code"),
        max_length=40,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "characters"}),
    )


class PersonCorrectionForm(VersionedForm):
    text = TextAreaField(3, autocomplete=False, max_length=limits.ITEM_CHARACTERS)


class DatedCorrectionForm(PersonCorrectionForm):
    day = forms.DateField(
        label=_("Date"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )


class NoteForm(forms.Form):
    text = TextAreaField(
        3, autocomplete=False, label=_("Your note"), strip=False, max_length=limits.PIN_CHARACTERS
    )


class NoteChangeForm(NoteForm, VersionedForm):
    pass


class TopicForm(forms.Form):
    topic = forms.CharField(
        label=_("Topic"),
        max_length=limits.NAME_CHARACTERS,
        help_text=_("A few words are best, such as “my ex” or “moving house”. They are kept in Controls."),
        widget=forms.TextInput({"autocomplete": "off"}),
    )


class TopicLabelForm(forms.Form):
    label = forms.CharField(
        required=False, max_length=limits.NAME_CHARACTERS, widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, *data: Any, pal: str, **options: Any) -> None:
        super().__init__(*data, **options)
        field = self.fields["label"]
        field.label = _("What %s is told to stay away from") % pal
        field.help_text = _(
            "%(pal)s reads these words in every conversation. Vague ones give nothing away, "
            "but then %(pal)s may touch on the topic by chance."
        ) % {"pal": pal}

    def clean_label(self) -> str:
        try:
            return self.cleaned_data["label"] and topic_text(self.cleaned_data["label"], "label")
        except Refused:
            raise forms.ValidationError(PLAIN_REFUSALS["invalid"]) from None


class CenterSearchForm(forms.Form):
    words = forms.CharField(required=False, max_length=limits.NAME_CHARACTERS)


@contextmanager
def plain_refusals_on(form: forms.BaseForm, **wording: str) -> Iterator[None]:
    """Put a refusal on the form without developers' terms. `wording` maps a refusal's code to a message."""
    try:
        yield
    except Missing:
        raise Gone from None
    except Refused as refusal:
        message = wording.get(refusal.code) or PLAIN_REFUSALS.get(refusal.code) or refusal.message
        form.add_error(None, message)
