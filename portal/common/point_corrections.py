"""The form on which the center and the console correct a reading or an attempt."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.actors import Actor
from memory.actions.corrections import correct_event
from memory.actions.readings import correct_reading
from memory.actions.skills import correct_attempt
from memory.db.transactions import atomic
from memory.language.amounts import amount
from memory.language.quantities import CLOCK, THOUSANDS, find_quantities, unit_named
from memory.models import TimelineEvent
from portal.common.forms import DayField, VersionedForm
from portal.common.tracks import OUTCOMES


class PointForm(VersionedForm):
    value = forms.CharField(
        label=gettext_lazy("Value"), max_length=80, widget=forms.TextInput({"autocomplete": "off"})
    )
    outcome = forms.ChoiceField(
        label=gettext_lazy("How it went"), choices=list(OUTCOMES.items()), widget=forms.RadioSelect
    )
    day = DayField(label=gettext_lazy("Date"))

    def __init__(self, *data: Any, event: TimelineEvent) -> None:
        assert event.happened_at
        day = event.happened_at.astimezone(event.store.zone).date()
        super().__init__(*data)
        self.initial = {"version": event.version, "outcome": event.outcome, "day": day}
        self.event = event
        del self.fields["value" if event.value is None else "outcome"]
        if event.value is not None:
            self.initial["value"] = amount(event.value, event.unit)

    def clean_value(self) -> tuple[float, str] | None:
        """With its unit, which is empty for the series' own."""
        if "value" not in self.changed_data:
            return None
        text, series_unit = self.cleaned_data["value"], unit_named(self.event.unit)
        # A runtime's series may be in any unit and of any size, which the reader of speech does not know.
        bare = text.removeprefix(self.event.unit).removesuffix(self.event.unit).strip()
        if re.fullmatch(r"-?\d+(\.\d+)?", bare):
            return float(bare), ""
        found = find_quantities(text)
        if len(found) == 1 and found[0].under is None and not text[: found[0].span.start]:
            value, unit, rest = found[0].value, found[0].unit, text[found[0].span.end :].strip()
            if not rest or unit_named(rest).casefold() == series_unit.casefold():
                if unit == THOUSANDS:
                    return (value, "km") if series_unit in ("km", "miles", "m") else (value * 1000, "")
                if unit == CLOCK:
                    return value, "hours" if series_unit == "hours" else "minutes"
                return value, unit
        raise forms.ValidationError(
            _("Give one number, with or without its unit, as in “%s”.") % self.initial["value"]
        )

    def clean(self) -> None:
        if not self.errors and not set(self.changed_data) - {"version"}:
            raise forms.ValidationError(_("This is what it says already. Change it first."))

    @atomic
    def correct(self, actor: Actor) -> None:
        given = self.cleaned_data
        event = self.event
        version = given["version"]
        if given.get("value"):
            value, unit = given["value"]
            event, version = correct_reading(event, value, unit=unit, version=version, actor=actor), None
        if "outcome" in self.changed_data:
            event, version = correct_attempt(event, given["outcome"], version=version, actor=actor), None
        if "day" in self.changed_data:
            dates = (given["day"], given["day"])
            correct_event(event, event.text, "wrong", dates=dates, version=version, actor=actor)
