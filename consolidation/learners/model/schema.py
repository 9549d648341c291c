"""The shape of the model's replies.

Written out, not generated: strict servers refuse defaults, bounds, references and optional fields.
"""

from typing import Any, get_args

from consolidation.learners.interface import Basis, EventKind
from memory.providers.chat import object_schema
from memory.roles import Role

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}
FLAG: Schema = {"type": "boolean"}
WHOLE: Schema = {"type": "integer"}
TEXT_OR_NULL: Schema = {"type": ["string", "null"]}
WHOLE_OR_NULL: Schema = {"type": ["integer", "null"]}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def _changes(**fields: Schema) -> Schema:
    # Evidence first, so that the model writes each note with the words in front of it.
    return _list(object_schema(evidence=_list(object_schema(turn=WHOLE, quote=TEXT)), **fields))


def learning_schema(role: Role) -> Schema:
    return object_schema(
        facts=_changes(
            basis=_one_of(*get_args(Basis)),
            text=TEXT,
            section=_one_of(*(section.key for section in role.sections)) if role.sections else TEXT,
            subject=TEXT,
            attribute=TEXT,
            salience=NUMBER,
            essential=FLAG,
            lasts_days=WHOLE_OR_NULL,
            replaces=_list(TEXT),
            ended_by=TEXT_OR_NULL,
            contradicts_pin=TEXT_OR_NULL,
        ),
        reinforced=_changes(ref=TEXT),
        retired=_changes(ref=TEXT),
        events=_changes(
            kind=_one_of(*get_args(EventKind)),
            basis=_one_of(*get_args(Basis)),
            text=TEXT,
            by=_one_of("person", "pal"),
            starts_on=TEXT_OR_NULL,
            ends_on=TEXT_OR_NULL,
            follow_up=FLAG,
            recurs_days=WHOLE_OR_NULL,
            salience=NUMBER,
            settled_by=TEXT_OR_NULL,
        ),
        follow_ups=_changes(
            ref=TEXT,
            outcome=_one_of("resolved", "moved", "mentioned", "asked"),
            starts_on=TEXT_OR_NULL,
            ends_on=TEXT_OR_NULL,
        ),
        summary=_changes(text=TEXT, salience=NUMBER),
    )


SCREENING_SCHEMA = object_schema(touching=_list(WHOLE))
