"""What can be changed in an import's preview: the people, the speakers and the columns that the file has."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from memory.imports.formats.columns import COLUMN_KINDS
from memory.imports.formats.entries import Column, Findings, ImportOptions
from memory.imports.formats.fields import name_in
from memory.imports.formats.speakers import ASSISTANT, DROPPED, OTHER, USER

ROLES = {USER: _("The person"), ASSISTANT: _("The PAL"), OTHER: _("Left out")}


@dataclass(frozen=True)
class Choices:
    """Only what was changed is held, so the rest goes on following the file and the form."""

    file_name: str = ""
    """Of the file in whose preview they were made."""
    people: dict[str, str] = field(default_factory=dict)
    speakers: dict[str, str] = field(default_factory=dict)
    columns: dict[int, Column] = field(default_factory=dict)

    @classmethod
    def posted(cls, data: QueryDict) -> "Choices":
        def rows(*names: str) -> list[tuple[str, ...]]:
            return list(zip(*map(data.getlist, names), strict=False))

        people = {name: tag.strip() for name, tag in rows("person_name", "person_tag") if tag.strip()}
        columns = (
            Column(int(number), heading, kind)
            for number, heading, kind in rows("column_number", "column_heading", "column_kind")
            if kind in COLUMN_KINDS and number.isdecimal() and len(number) < 5
        )
        return cls(
            data.get("previewed", ""),
            people | dict.fromkeys(data.getlist("person_left_out"), ""),
            {name: role for name, role in rows("speaker_name", "speaker_role") if role in ROLES},
            {column.number: column for column in columns},
        )

    def __bool__(self) -> bool:
        return bool(self.people or self.speakers or self.columns)

    def added_to(self, options: ImportOptions) -> ImportOptions:
        """Raises Refused."""

        def speakers(role: str, typed: tuple[str, ...]) -> tuple[str, ...]:
            chosen = (name for name, given in self.speakers.items() if given == role)
            return (*(name for name in typed if name not in self.speakers), *chosen)

        return replace(
            options,
            person=speakers(USER, options.person),
            assistant=speakers(ASSISTANT, options.assistant),
            others=speakers(OTHER, options.others),
            people=tuple((name, name_in({"tag": tag}, "tag")) for name, tag in self.people.items()),
            columns=tuple((column.kind, str(column.number)) for column in self.columns.values()),
        )

    def shown_with(self, findings: Findings) -> dict[str, Any]:
        """Each row has what was found, and what was chosen. A choice stays even if the file was refused."""
        roles = {**ROLES, DROPPED: ROLES[OTHER]}
        columns = self.columns | {column.number: column for column in findings.columns}
        chosen_kinds = {number: column.kind for number, column in self.columns.items()}
        return {
            "findings": findings,
            "people": [
                (name, findings.people.get(name, ""), self.people.get(name))
                for name in sorted(findings.people | self.people, key=str.casefold)
            ],
            "speakers": [
                (name, roles.get(findings.speakers.get(name, "")), self.speakers.get(name))
                for name in findings.speakers | self.speakers
            ],
            "columns": [
                (column, COLUMN_KINDS[column.kind], chosen_kinds.get(number))
                for number, column in sorted(columns.items())
            ],
            "roles": ROLES,
            "kinds": COLUMN_KINDS,
        }
