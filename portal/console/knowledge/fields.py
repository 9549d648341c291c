"""The fields that the Knowledge pages' forms share."""

import csv
from typing import Any

from django import forms
from django.db.models import F, Func, QuerySet
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from memory import limits
from memory.access.gates import Caller, documents_visible_to
from memory.actions.documents import tidy_tags
from memory.errors import Refused
from memory.models import CrawlLimits, Pal, Strategy
from portal.common.forms import explained

TAGS_OFFERED = 200
# Room for the most tags, each with its quotes doubled.
TAGS_CHARACTERS = 3 * limits.DOCUMENT_TAGS * limits.NAME_CHARACTERS
STRATEGIES = {
    Strategy.SPEED: _("The quickest. It skips the search by meaning when the words are enough."),
    Strategy.BALANCED: _("The default. It always searches by words and by meaning."),
    Strategy.QUALITY: _("The slowest. It compares more passages, and reads the best of them twice."),
}


def tags_in_use(caller: Caller) -> list[str]:
    tags = documents_visible_to(caller).annotate(tag=Func(F("tags"), function="unnest"))
    return list(tags.order_by("tag").values_list("tag", flat=True).distinct()[:TAGS_OFFERED])


class TagsField(forms.CharField):
    """A line of CSV, so that a tag which the API gave a comma comes through an edit whole."""

    def __init__(self, **options: Any) -> None:
        defaults: dict[str, Any] = {
            "label": _("Tags"),
            "help_text": _("Put a comma between them."),
            "required": False,
        }
        widget = forms.TextInput({"autocomplete": "off", "autocapitalize": "none"})
        super().__init__(widget=widget, max_length=TAGS_CHARACTERS, **defaults | options)

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return ", ".join(
            '"{}"'.format(tag.replace('"', '""')) if {",", '"'} & set(tag) else tag for tag in value
        )

    def clean(self, value: Any) -> list[str]:
        try:
            return tidy_tags(
                next(csv.reader([" ".join(super().clean(value).split())], skipinitialspace=True))
            )
        except Refused as refusal:
            raise forms.ValidationError(refusal.message) from None


class PalField(forms.ModelChoiceField):
    def __init__(self, pals: QuerySet[Pal], **options: Any) -> None:
        super().__init__(pals.order_by("name", "id"), to_field_name="public_id", **options)

    def label_from_instance(self, pal: Pal) -> str:
        return pal.name


class StrategyForm(forms.Form):
    strategy = forms.ChoiceField(
        label=_("How hard to look"),
        widget=forms.RadioSelect,
        choices=lambda: [(each.value, explained(each.label, what)) for each, what in STRATEGIES.items()],
    )


class CrawlForm(forms.Form):
    depth = forms.IntegerField(
        label=_("Depth"),
        help_text=format_lazy(_("How many links from the first page, up to {}."), limits.CRAWL_DEPTH),
        min_value=1,
        max_value=limits.CRAWL_DEPTH,
        initial=CrawlLimits().depth,
    )
    max_pages = forms.IntegerField(
        label=_("Most pages"),
        help_text=format_lazy(_("Up to {}."), limits.CRAWL_PAGES),
        min_value=1,
        max_value=limits.CRAWL_PAGES,
        initial=CrawlLimits().max_pages,
    )

    def crawl_limits(self) -> CrawlLimits:
        return CrawlLimits(self.cleaned_data["depth"], self.cleaned_data["max_pages"])
