"""Replies as a capable model really words them, which validation must not mistake for inventions."""

import json
from datetime import date, datetime
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from consolidation.learners.interface import KnownEvent, KnownFact, KnownPin
from consolidation.learners.model import ModelLearner
from consolidation.validation import validate
from tests.support.snapshots import snapshot

FOLDER = Path(__file__).parent / "model_written"
KINDS = {"facts": KnownFact, "events": KnownEvent, "pins": KnownPin}


def replay(model, name):
    case = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    known = {part: TypeAdapter(list[kind]).validate_python(case[part]) for part, kind in KINDS.items()}
    talk = snapshot(*case["lines"], role=case["role"], at=datetime.fromisoformat(case["at"]), **known)
    model.reply(case["reply"])
    return case["reply"], validate(ModelLearner().propose(talk), talk)


@pytest.mark.parametrize("name", ["in_passing", "tutor", "short_answers", "spanish_out_of_order"])
def test_every_change_is_kept_as_it_was_worded(model, name):
    reply, proposal = replay(model, name)
    assert proposal.dropped == 0
    for part, items in reply.items():
        kept = [getattr(change, "text", None) or change.ref for change in getattr(proposal, part)]
        assert kept == [item.get("text") or item["ref"] for item in items]


def test_follow_ups_and_a_conflict_with_a_pin_come_through(model):
    _, proposal = replay(model, "tutor")
    outcomes = [(change.outcome, change.starts_on) for change in proposal.follow_ups]
    assert outcomes == [("resolved", None), ("asked", None), ("moved", date(2026, 3, 27))]
    assert [fact.text for fact in proposal.facts if fact.contradicts_pin == "p1"] == ["Reads at grade 8"]


def test_links_to_what_was_said_later_come_through(model):
    _, proposal = replay(model, "spanish_out_of_order")
    assert [fact.text for fact in proposal.facts if fact.ended_by == "e2"] == ["Tiene un Fiat viejo"]
    assert proposal.events[0].settled_by == "e1"
