"""The fields and forms that pages share, how they are drawn, and how a refusal becomes a form's error."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Any, TypeVar

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from memory.errors import Forbidden, Missing, Refused

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

AnyForm = TypeVar("AnyForm", bound=forms.BaseForm)


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


def bind(form_class: type[AnyForm], request: HttpRequest, **options: Any) -> AnyForm:
    """The form, bound if this is a POST."""
    if request.method == "POST":
        return form_class(request.POST, request.FILES, **options)
    return form_class(**options)


@contextmanager
def refusals_on(form: forms.BaseForm, **renamed: str) -> Iterator[None]:
    """Put a refusal on the form, which keeps what was typed. `renamed` maps its field to the form's."""
    try:
        yield
    except (Forbidden, Missing):
        raise
    except Refused as refusal:
        field = renamed.get(refusal.field, refusal.field)
        visible = field in form.fields and not form[field].is_hidden
        form.add_error(field if visible else None, refusal.message)


def explained(label: "StrOrPromise", explanation: "StrOrPromise") -> SafeString:
    """A radio button's label, with a line of explanation beneath."""
    return format_html(
        '<span class="choice"><strong>{}</strong> <span class="help">{}</span></span>', label, explanation
    )


class DayField(forms.DateField):
    # Arithmetic on a date near the year 1 or 9999 overflows.
    default_validators = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(2199, 12, 31))]

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"), **options)


class TextAreaField(forms.CharField):
    """A browser sends each line break as two characters, though it counted one against the limit."""

    def __init__(self, rows: int, *, autocomplete: bool = True, **options: Any) -> None:
        attributes: dict[str, Any] = {"rows": rows} if autocomplete else {"rows": rows, "autocomplete": "off"}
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
