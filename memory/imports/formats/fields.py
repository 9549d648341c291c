"""Columns and keys, however they are spelled, and the values in them."""

import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Any

from memory import limits
from memory.errors import OverLimit, Refused
from memory.imports.formats.entries import ImportOptions, LeftOut
from memory.text.cleaning import clean, storable, without_colour_codes

WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))

# Stands for a line break in a workbook's cell, so that each row stays one line of its CSV.
CELL_LINE_BREAK = "\u2028"

_FIELDS = {name: (field, rank) for field, names in WORDS["fields"].items() for rank, name in enumerate(names)}


def bare(name: str) -> str:
    """Only the letters and digits, in lower case, as words.toml spells names."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name[:200]).casefold()))


@lru_cache(maxsize=64)
def positions_of(names: tuple[str, ...]) -> dict[str, int]:
    """Where each field is among the names of a header."""
    found = [(*_FIELDS[key], at) for at, name in enumerate(names) if (key := bare(name)) in _FIELDS]
    positions = {field: at for field, _rank, at in sorted(found, reverse=True)}
    # Beside a column of roles, one called Speaker or From holds names.
    others = [at for field, _rank, at in sorted(found) if field == "speaker" and at != positions[field]]
    return {"name": others[-1]} | positions if others else positions


def by_field(names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    return {field: values[at] for field, at in positions_of(tuple(names)).items() if at < len(values)}


def fields_of(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise Refused("This record is not a JSON object.")
    filled = {name: value for name, value in record.items() if value is not None} or record
    return by_field(list(record), list(record.values())) | by_field(list(filled), list(filled.values()))


def name_in(fields: Mapping[str, Any], field: str) -> str:
    """A tag, an id or a speaker. It is never cleaned: that could turn one person's tag into another's."""
    value = fields.get(field)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise Refused(f"Its {field} must be text.")
    name = "" if value is None else str(value).strip()
    if len(name) > limits.NAME_CHARACTERS:
        raise OverLimit(f"Its {field} is past the limit of {limits.NAME_CHARACTERS} characters.")
    if storable(name) != name:
        raise Refused(f"Its {field} holds a NUL or broken Unicode.")
    return name


def text_of(value: Any, limit: int = limits.MESSAGE_CHARACTERS) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise Refused("Its text is neither a string nor a number.")
    text = "" if value is None else str(value)
    if len(text) > limit:
        raise OverLimit(f"Its text is past the limit of {limit:,} characters.")
    return clean(visible_text(text)).replace(CELL_LINE_BREAK, "\n").strip()


def visible_text(text: str) -> str:
    """Remove terminal colour codes, and turn no-break spaces into spaces."""
    return without_colour_codes(text).replace("\u00a0", " ")


def lookalike_key(tag: str) -> str:
    """A key that is equal for tags that look alike, such as Anna and ANNA."""
    return unicodedata.normalize("NFKC", tag).casefold().rstrip(".")


def is_nothing(value: Any) -> bool:
    return value is None or (
        isinstance(value, str | float) and bare(str(value)) in WORDS["values"]["nothing"]
    )


def tag_for(named: str, options: ImportOptions) -> str:
    """Whose a record is. `participant` never overrules the file, since that would mix people's memories."""
    name = named or options.participant
    if not name:
        raise Refused("It does not say whose it is: it has no participant tag.", field="participant")
    if not (tag := options.tag_of(name)):
        raise LeftOut("This person was chosen to be left out.", field="people", person=name)
    if options.participant not in ("", name) and name not in dict(options.people):
        raise LeftOut("It is another participant's than the one asked for.", field="participant", person=name)
    return tag


def check_pal(fields: Mapping[str, Any], options: ImportOptions) -> None:
    if options.pal_id and name_in(fields, "pal") not in ("", options.pal_id):
        raise LeftOut("Its pal_id is that of another PAL.")
