"""From the model's JSON to a proposal, one item at a time, so that a bad item costs only itself."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from consolidation.learners.interface import (
    FactMention,
    FollowUpChange,
    NewEvent,
    NewFact,
    Proposal,
    SummaryLine,
)
from memory.providers.errors import ModelError

_LISTS: dict[str, TypeAdapter[Any]] = {
    "facts": TypeAdapter(NewFact),
    "reinforced": TypeAdapter(FactMention),
    "retired": TypeAdapter(FactMention),
    "events": TypeAdapter(NewEvent),
    "follow_ups": TypeAdapter(FollowUpChange),
    "summary": TypeAdapter(SummaryLine),
}
_SPEAKERS = {"person": "user", "pal": "assistant"}
# Without a schema to hold them, models write these for "nothing".
_NOTHING = (None, "", "null", "none", "None")


def read_proposal(reply: dict[str, Any]) -> Proposal:
    if not any(isinstance(reply.get(name), list) for name in _LISTS):
        raise ModelError("model_bad_reply")
    proposal = Proposal()
    for name, adapter in _LISTS.items():
        for item in _as_list(reply.get(name)):
            try:
                getattr(proposal, name).append(adapter.validate_python(_renamed(item)))
            except ValidationError:
                proposal.dropped += 1
    if proposal.dropped and not any(getattr(proposal, name) for name in _LISTS):
        # Nothing in it could be read, so another try is better than a conversation that taught nothing.
        raise ModelError("model_bad_reply")
    return proposal


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in _NOTHING else [value]


def _renamed(item: Any) -> Any:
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
            "replaces": _as_list(given.get("replaces")),
            "by": _SPEAKERS.get(str(given.get("by")).lower(), given.get("by", "user")),
        }
    )
