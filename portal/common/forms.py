"""How forms are drawn, and how an action's refusal becomes a form's error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from django import forms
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
