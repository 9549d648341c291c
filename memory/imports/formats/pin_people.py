"""Whose each row of a table of pins is. Where two rows may or may not be one person, the reader asks."""

import re
from collections.abc import Sequence

from memory.errors import Refused
from memory.imports.formats.entries import Findings
from memory.imports.formats.fields import WORDS, bare, by_field, lookalike_key, name_in, positions_of
from memory.imports.formats.tables import Header
from memory.text.cleaning import one_line
from memory.text.imported import Place

_WORDS = WORDS["pin_tables"]
_OF_A_PERSON = {"name", "lastname", "contact"}
# What a spreadsheet leaves where a look-up failed, or makes of a long number. Many people would share it.
_NO_NAME = re.compile(r"#[A-Z/0]+[!?]?|n/a|null|unknown|[-–—?]+|\d[.,]\d+E\+\d+", re.IGNORECASE)
_SAME_NAME = "Rows with the same name are taken as one person."


class PeopleInTable:
    def __init__(self, header: Header, findings: Findings) -> None:
        self._header, self._findings = header, findings
        fields = header.fields
        naming = [
            fields[name] for name in (["tag"] if "tag" in fields else ["name", "lastname"]) if name in fields
        ]
        heading = bare(header.names[naming[0]]) if naming else ""
        self._has_ids = heading.endswith(("id", "tag")) or heading in _WORDS["id_headings"]
        self._has_first_names = heading in _WORDS["first_name_headings"]
        self._has_names = bool(naming)
        self._telling = [
            at for at, name in enumerate(header.names) if at not in naming and self._tells_apart(name)
        ]
        # For each name and telling column, the first row with a value there, and that value's hash.
        self._values: dict[tuple[str, int], tuple[Place, int]] = {}
        self._first_rows: dict[str, tuple[Place, int]] = {}

    def name_of(self, cells: Sequence[str]) -> str:
        """The row's tag, or its first and last name together. Empty if the table has neither column."""
        fields = by_field(self._header.names, cells)
        if not self._has_names:
            return ""
        first = name_in(fields, next(name for name in ("tag", "name", "lastname") if name in fields))
        last = "" if "tag" in fields else name_in(fields, "lastname")
        if not first:
            raise Refused("Its participant tag is blank.")
        if _NO_NAME.fullmatch(first):
            raise Refused("Its participant tag is a placeholder, or a number that a spreadsheet has rounded.")
        is_whole = not last or (
            f" {last} " in f" {first.replace(',', ' ')} " and (first != last or "name" not in fields)
        )
        return first if is_whole else name_in({"tag": f"{first} {last}"}, "tag")

    def check(self, place: Place, name: str, cells: Sequence[str]) -> None:
        """Raises Refused if this row may be someone else's than an earlier one with the name."""
        agrees = False
        for at in self._telling:
            if value := lookalike_key(one_line(cells[at])):
                earlier, known = self._values.setdefault((name, at), (place, hash(value)))
                if known != hash(value):
                    raise self._differing(earlier, place, at)
                agrees = agrees or (earlier != place and at == self._header.fields.get("contact"))
        fields = by_field(self._header.names, cells)
        text = hash(fields.get("pin", fields.get("text")))
        earlier, earlier_text = self._first_rows.setdefault(name, (place, text))
        if earlier == place or text == earlier_text or agrees or self._has_ids or not self._has_names:
            return
        if self._has_first_names and not fields.get("lastname", "").strip():
            raise Refused(
                f"The rows at {earlier} and {place} have the same first name, and may be two people. If they "
                "are, add a column of last names. If not, choose the first names as the participant tag.",
                field="columns",
            )
        self._findings.notes[_SAME_NAME] = ""

    def _tells_apart(self, heading: str) -> bool:
        """Whether rows that differ in this column could be two people's."""
        kinds = set(positions_of((heading,)))
        if self._has_ids:
            return bool(kinds & _OF_A_PERSON)
        is_about_the_pin = bare(heading) in _WORDS["headings_about_a_pin"] or kinds - {
            "id",
            "tag",
            "recipient",
            *_OF_A_PERSON,
        }
        return bool(bare(heading)) and not is_about_the_pin

    def _differing(self, earlier: Place, place: Place, at: int) -> Refused:
        if not self._has_names:
            same, way = "would go to one person", "the participant tag"
        elif "tag" in self._header.fields:
            same, way = (
                "have the same tag",
                "the participant tag, or as the last name with the other as the name",
            )
        else:
            same, way = "have the same name", "the participant tag or as the last name"
        return Refused(
            f"The rows at {earlier} and {place} {same} but differ in column {at + 1}, so they may be two "
            f"people's. If they are, choose that column as {way}. If not, choose it as not read.",
            field="columns",
        )
