"""What the dialogs that edit a fact, an event or a pin share."""

from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator


class DayField(forms.DateField):
    # Arithmetic on a date near the year 1 or 9999 overflows.
    default_validators = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(2199, 12, 31))]

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"), **options)


class TypedField(forms.CharField):
    """A browser sends each line break as two characters, though it counted one against the limit."""

    def __init__(self, rows: int, placeholder: Any = None, **options: Any) -> None:
        attributes = {"rows": rows} | ({"placeholder": placeholder} if placeholder else {})
        super().__init__(widget=forms.Textarea(attributes), **options)

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value.replace("\r\n", "\n") if isinstance(value, str) else value)


class VersionedForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)

    def catch_up(self, version: int) -> bool:
        """Whether the editor started from an older version. Once told, they may save over the newer one."""
        behind = self.is_bound and self.cleaned_data.get("version", version) != version
        if behind:
            self.data = {name: self.data.get(name) for name in self.data} | {"version": version}
        return behind
