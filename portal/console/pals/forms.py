"""A role as a form. Only the parts that differ from the preset are saved, so the rest follow the preset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.roles import OVERRIDABLE, PRESET_NAMES, Role, Section, preset
from memory.text.cleaning import clean, one_line
from portal.common.forms import TextAreaField, explained

MOST_SECTIONS = 20
MOST_RULES = 30
LONGEST_RETENTION = 36_500


def preset_choices() -> list[tuple[str, str]]:
    return [(name, preset(name).title) for name in PRESET_NAMES]


def mode_choices() -> list[tuple[str, str]]:
    return [
        ("on", explained(_("On"), _("Everyone is remembered, unless they pause."))),
        ("opt_in", explained(_("Opt-in"), _("Nobody is remembered until they agree."))),
        ("off", explained(_("Off"), _("Nothing is saved or served. What is held is not deleted."))),
    ]


class RulesField(TextAreaField):
    """One rule a line."""

    def __init__(self, longest: int = 500, **options: Any) -> None:
        super().__init__(3, required=False, **options)
        self.longest = longest

    def clean(self, value: Any) -> tuple[str, ...]:
        rules = tuple(filter(None, map(one_line, clean(super().clean(value)).splitlines())))
        if len(rules) > MOST_RULES:
            raise forms.ValidationError(_("There can be at most %d lines.") % MOST_RULES)
        if any(len(rule) > self.longest for rule in rules):
            raise forms.ValidationError(_("A line holds at most %d characters.") % self.longest)
        return rules


class SectionForm(forms.Form):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=80)
    description = TextAreaField(2, label=gettext_lazy("What belongs here"), max_length=500, required=False)
    own_title = forms.CharField(label=gettext_lazy("Title for the person"), max_length=80, required=False)
    weight = forms.FloatField(
        label=gettext_lazy("Weight"),
        help_text=gettext_lazy("0 to 2. Heavier goes first when room is short."),
        min_value=0,
        max_value=2,
    )
    key = forms.RegexField(r"^[a-z][a-z0-9_]{0,39}\Z", required=False, widget=forms.HiddenInput)


class PalRoleForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=limits.NAME_CHARACTERS)
    pal_id = forms.CharField(
        label=gettext_lazy("ID"),
        help_text=gettext_lazy("The pal_id in your requests."),
        validators=[
            RegexValidator(
                rf"^{limits.ID_PATTERN}\Z",
                gettext_lazy(
                    "Use up to 200 of A–Z, a–z, 0–9 and _ . : @ + = -, and begin with a letter or digit."
                ),
            )
        ],
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}),
    )
    preset = forms.ChoiceField(
        label=gettext_lazy("Preset"),
        help_text=gettext_lazy("It fills in every part that you have not changed."),
        choices=preset_choices,
    )
    objective = TextAreaField(2, label=gettext_lazy("Objective"), max_length=2000)
    keep = RulesField(
        label=gettext_lazy("Keep"), help_text=gettext_lazy("What is worth remembering, one a line.")
    )
    never_keep = RulesField(
        200,
        label=gettext_lazy("Never keep"),
        help_text=gettext_lazy("Subjects that are cut from a turn before it is saved, one a line."),
    )
    guardrails = RulesField(
        label=gettext_lazy("Guardrails"),
        help_text=gettext_lazy("Rules handed to the PAL with every context, one a line."),
    )
    memory_mode = forms.ChoiceField(
        label=gettext_lazy("Memory"), choices=mode_choices, widget=forms.RadioSelect
    )
    transcript_days = forms.IntegerField(
        label=gettext_lazy("Days to keep transcripts"),
        help_text=gettext_lazy("Empty keeps them until deleted. 0 drops each once it is learned from."),
        min_value=0,
        max_value=LONGEST_RETENTION,
        required=False,
    )
    memory_days = forms.IntegerField(
        label=gettext_lazy("Days to keep what is learned"),
        help_text=gettext_lazy("Empty keeps it until deleted."),
        min_value=1,
        max_value=LONGEST_RETENTION,
        required=False,
    )
    filled_from = forms.ChoiceField(choices=preset_choices, widget=forms.HiddenInput)
    version = forms.CharField(required=False, widget=forms.HiddenInput)


class RoleEditor:
    """The role's form and one form for each section. `values` are strings, as a browser sends them."""

    def __init__(
        self, values: Mapping[str, Any], sections: Sequence[Mapping[str, Any]], *, check: bool
    ) -> None:
        self.values, self.section_values = dict(values), [dict(section) for section in sections]
        self.form = PalRoleForm(self.values) if check else PalRoleForm(initial=self.values)
        self.sections = [
            SectionForm({f"s{n}-{name}": value for name, value in section.items()}, prefix=f"s{n}")
            if check
            else SectionForm(initial=section, prefix=f"s{n}")
            for n, section in enumerate(self.section_values)
        ]

    @classmethod
    def of_role(cls, role: Role, **values: Any) -> "RoleEditor":
        parts = _as_typed(role)
        sections = parts.pop("sections")
        return cls(parts | {"preset": role.name, "filled_from": role.name} | values, sections, check=False)

    @classmethod
    def of_post(cls, data: QueryDict, *, check: bool, **fixed: Any) -> "RoleEditor":
        values: dict[str, Any] = {name: data.get(name, "") for name in PalRoleForm.base_fields} | fixed
        values["sections"] = [
            {name: data.get(f"s{n}-{name}", "") for name in SectionForm.base_fields}
            for n in range(MOST_SECTIONS)
            if f"s{n}-title" in data
        ]
        _follow_preset(values)
        sections = values.pop("sections")
        if "add_section" in data and len(sections) < MOST_SECTIONS:
            sections.append({"weight": 1.0})
        sections = [section for n, section in enumerate(sections) if str(n) != data.get("remove_section")]
        return cls(values, sections, check=check)

    @property
    def has_room(self) -> bool:
        return len(self.sections) < MOST_SECTIONS

    def is_valid(self) -> bool:
        if self.form.is_bound and not self.sections and not self.form.non_field_errors():
            self.form.add_error(None, _("A role needs at least one section."))
        return all(form.is_valid() for form in (self.form, *self.sections))

    def columns(self) -> dict[str, Any]:
        """What `create_pal` and `change_pal` take."""
        given = self.form.cleaned_data | {"sections": self._cleaned_sections()}
        usual = preset(given["preset"])
        overrides = {part: given[part] for part in OVERRIDABLE if given[part] != getattr(usual, part)}
        if "sections" in overrides:
            overrides["sections"] = [asdict(section) for section in overrides["sections"]]
        return {name: given[name] for name in ("name", "preset", "memory_mode")} | {"overrides": overrides}

    def _cleaned_sections(self) -> tuple[Section, ...]:
        rows = [dict(form.cleaned_data) for form in self.sections]
        named = {row["key"] for row in rows}
        taken: set[str] = set()
        for row in rows:
            # Facts are filed under the key, so a section that is renamed keeps the one it has.
            if not row["key"] or row["key"] in taken:
                row["key"] = _new_key(row["title"], named | taken)
            taken.add(row["key"])
        return tuple(Section(**row) for row in rows)


def _new_key(title: str, taken: set[str]) -> str:
    stem = "_".join(re.findall(r"[a-z][a-z0-9]*", title.lower()))[:36] or "section"
    return next(key for key in (stem, *(f"{stem}_{n}" for n in range(2, 99))) if key not in taken)


def _as_typed(role: Role) -> dict[str, Any]:
    def typed(value: Any) -> str:
        return (
            "\n".join(map(one_line, value))
            if isinstance(value, tuple)
            else ""
            if value is None
            else str(value)
        )

    sections = [{name: typed(value) for name, value in asdict(each).items()} for each in role.sections]
    return {part: sections if part == "sections" else typed(getattr(role, part)) for part in OVERRIDABLE}


def _follow_preset(values: dict[str, Any]) -> None:
    """When another preset is chosen, the parts that still read as the old one's become the new one's."""
    if values["preset"] in PRESET_NAMES and values["filled_from"] in PRESET_NAMES:
        old, new = _as_typed(preset(values["filled_from"])), _as_typed(preset(values["preset"]))
        for part in OVERRIDABLE:
            typed = values[part] if part == "sections" else values[part].replace("\r\n", "\n").strip()
            if typed == old[part]:
                values[part] = new[part]
        values["filled_from"] = values["preset"]
