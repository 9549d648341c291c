"""The schema of the model's replies, and reading one item by item, so that a bad item costs only itself.

The schema is written out, not generated: strict servers refuse defaults, bounds, references and
optional fields.
"""

from dataclasses import replace
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from consolidation.learners.interface import (
    Basis,
    EventKind,
    FactMention,
    FollowUpChange,
    NewAttempt,
    NewEvent,
    NewFact,
    NewReading,
    Outcome,
    Proposal,
    SummaryLine,
)
from memory.language.terms import content_terms
from memory.providers.chat import object_schema
from memory.providers.errors import ModelError
from memory.roles import Role

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}
FLAG: Schema = {"type": "boolean"}
WHOLE: Schema = {"type": "integer"}
TEXT_OR_NULL: Schema = {"type": ["string", "null"]}
WHOLE_OR_NULL: Schema = {"type": ["integer", "null"]}

_LISTS: dict[str, TypeAdapter[Any]] = {
    "facts": TypeAdapter(NewFact),
    "reinforced": TypeAdapter(FactMention),
    "retired": TypeAdapter(FactMention),
    "events": TypeAdapter(NewEvent),
    "follow_ups": TypeAdapter(FollowUpChange),
    "attempts": TypeAdapter(NewAttempt),
    "readings": TypeAdapter(NewReading),
    "summary": TypeAdapter(SummaryLine),
}
_SPEAKERS = {"person": "user", "pal": "assistant"}
# Without a schema to hold them, models write these for "nothing".
_NOTHING = (None, "", "null", "none", "None")
_THE_PERSON = (
    "user",
    "person",
    "self",
    "me",
    "i",
    "they",
    "them",
    "participant",
    "speaker",
    "student",
    "customer",
    "patient",
)


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def _changes(**fields: Schema) -> Schema:
    # Evidence first, so that the model writes each note with the words in front of it.
    return _list(object_schema(evidence=_list(object_schema(turn=WHOLE, quote=TEXT)), **fields))


def learning_schema(role: Role, *, with_attempts: bool = False) -> Schema:
    attempts = _changes(skill=TEXT, outcome=_one_of(*get_args(Outcome)), helped_by=TEXT)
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
        readings=_changes(name=TEXT, value=NUMBER, unit=TEXT, on=TEXT_OR_NULL),
        summary=_changes(text=TEXT, salience=NUMBER),
        **({"attempts": attempts} if with_attempts else {}),
    )


SCREENING_SCHEMA = object_schema(touching=_list(WHOLE))
WINDOW_SCHEMA = object_schema(lines=_changes(text=TEXT, replaces=_list(TEXT), salience=NUMBER))


def read_proposal(reply: dict[str, Any], role: Role) -> Proposal:
    if not any(isinstance(reply.get(name), list) for name in _LISTS):
        raise ModelError("model_bad_reply")
    proposal = Proposal()
    for name, adapter in _LISTS.items():
        for item in _as_list(reply.get(name)):
            try:
                getattr(proposal, name).append(adapter.validate_python(renamed(item)))
            except ValidationError:
                proposal.refuse(item, "malformed")
    if proposal.dropped and not any(getattr(proposal, name) for name in _LISTS):
        # Nothing in it could be read, so another try is better than a conversation that taught nothing.
        raise ModelError("model_bad_reply")
    proposal.facts = [_placed(fact, role) for fact in proposal.facts]
    proposal.attempts = [replace(attempt, basis="observed") for attempt in proposal.attempts]
    return proposal


def _placed(fact: NewFact, role: Role) -> NewFact:
    subject = "" if fact.subject.strip().lower().removeprefix("the ") in _THE_PERSON else fact.subject
    return replace(
        fact, subject=subject, section=_section(fact.section, role, about_someone_else=bool(subject))
    )


def _section(name: str, role: Role, *, about_someone_else: bool) -> str:
    """The role's section of that name, else the one that is described most like it, else a catch-all."""
    own = [section.key for section in role.sections]
    if name in own or not own:
        return name if own else "background"
    wanted = set(content_terms(name.replace("_", " ")))
    for describe in (lambda s: f"{s.key.replace('_', ' ')} {s.title}", lambda s: s.description):
        for candidate in role.sections:
            if wanted.intersection(content_terms(describe(candidate))):
                return candidate.key
    fallbacks = ["people", "background"] if about_someone_else else ["background"]
    return next((key for key in fallbacks if key in own), min(role.sections, key=lambda s: s.weight).key)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in _NOTHING else [value]


def renamed(item: Any) -> Any:
    """The item under the interface's names, with defaults in place of empty values."""
    if not isinstance(item, dict):
        return item
    given = {name: value for name, value in item.items() if value not in _NOTHING}
    citations = [
        {"position": entry.get("turn") or 0, "quote": entry.get("quote")}
        if isinstance(entry, dict)
        else entry
        for entry in _as_list(given.get("evidence"))
    ]
    return (
        {"section": ""}
        | given
        | {
            "citations": citations or None,
            # Validation corrects a wrong basis, and only it may call a text a quotation.
            "basis": basis if (basis := str(given.get("basis")).lower()) in get_args(Basis) else "said",
            "form": "note",
            "replaces": _as_list(given.get("replaces")),
            "by": _SPEAKERS.get(str(given.get("by")).lower(), given.get("by", "user")),
        }
    )
