"""A state machine that interleaves everything a store can go through."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.api import Api, ok, work
from tests.support.traces import in_database

# Each word is said at most once, and none is close to another, so what must be held is never in doubt.
STATEMENTS = {
    "teapots": "I collect teapots.",
    "oboe": "I play the oboe.",
    "welsh": "I speak Welsh.",
    "walnuts": "I am allergic to walnuts.",
    "mortimer": "I have a beagle called Mortimer.",
    "kayaking": "I love kayaking.",
    "pottery": "I teach pottery.",
    "tomatoes": "I grow tomatoes.",
    "liquorice": "I hate liquorice.",
    "volvo": "I drive a Volvo.",
    "hedgehogs": "I rescue hedgehogs.",
    "sourdough": "I bake sourdough every week.",
}
CORRECTIONS = ["zither", "quokka", "origami", "falconry", "macrame", "bobsleigh"]
PIN = "Prefers large type."

people = st.sampled_from(["anna", "ben"])
choices = st.integers(0, 100)


class Person:
    def __init__(self, api, tag):
        self.memory = api.person(tag)
        self.pin = self.memory.pin(PIN)
        self.paused = False
        self.calls = []
        self.waiting, self.held = set(), set()


class Memories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.transaction = transaction.atomic()
        self.transaction.__enter__()
        api = Api("Acme")
        self.people = {tag: Person(api, tag) for tag in ("anna", "ben")}
        self.unsaid, self.corrections, self.gone = list(STATEMENTS), list(CORRECTIONS), set()

    def teardown(self):
        transaction.set_rollback(True)
        self.transaction.__exit__(None, None, None)

    @precondition(lambda self: self.unsaid)
    @rule(tag=people, count=st.integers(1, 2), week=st.integers(0, 60), learn=st.booleans())
    def talk(self, tag, count, week, learn):
        person, words = self.people[tag], [self.unsaid.pop() for _ in self.unsaid[:count]]
        lines = [" ".join(STATEMENTS[word] for word in words), f"P: Tell me about {words[0]}."]
        at = (datetime(2025, 1, 6, tzinfo=UTC) + timedelta(weeks=week, minutes=len(self.unsaid))).isoformat()
        person.calls.append((person.memory.start(*lines, ended=True, at=at), lines, at, words))
        (self.gone if person.paused else person.waiting).update(words)
        if learn:
            self.consolidate_and_roll_up()

    @rule()
    def consolidate_and_roll_up(self):
        work()
        for person in self.people.values():
            person.held, person.waiting = person.held | person.waiting, set()

    @rule(tag=people, choice=choices)
    def forget(self, tag, choice):
        person = self.people[tag]
        if word := pick(person.held, choice):
            person.memory.forget(word)
            person.held.remove(word)
            self.gone.add(word)

    @precondition(lambda self: self.corrections)
    @rule(tag=people, choice=choices)
    def correct(self, tag, choice):
        person = self.people[tag]
        if word := pick(person.held, choice):
            new = self.corrections.pop()
            person.memory.correct(word, f"Is keen on {new}", "wrong")
            person.held = person.held - {word} | {new}

    @rule(tag=people)
    def pause_or_resume(self, tag):
        person = self.people[tag]
        person.paused = person.memory.set(paused=not person.paused)["paused"]

    @rule(tag=people, choice=choices, way=st.sampled_from(["reprocess", "resend", "callback", "delete"]))
    def revisit(self, tag, choice, way):
        person = self.people[tag]
        if not person.calls:
            return
        call, lines, at, words = person.calls[choice % len(person.calls)]
        if way == "reprocess":
            assert person.memory.api.post(f"{call.url}/reprocess").status_code in (202, 404, 409)
        elif way == "resend":
            person.memory.start("S: Be kind.", *lines, ended=True, at=at, conversation_id=call.id)
        elif way == "callback":
            call.call_back(*lines)
            self.consolidate_and_roll_up()
        else:
            ok(person.memory.api.delete(call.url))
            person.held, person.waiting = person.held - set(words), person.waiting - set(words)
            self.gone.update(words)

    @invariant()
    def nothing_forgotten_returns(self):
        assert in_database(*self.gone) == []

    @invariant()
    def nothing_else_is_lost_pins_never_change_and_stores_never_mix(self):
        for person in self.people.values():
            store = ok(person.memory.api.get(person.memory.url))
            facts = [fact["text"].lower() for fact in store["learned"]["profile"]]
            assert sorted(w for w in (*STATEMENTS, *CORRECTIONS) for fact in facts if w in fact) == sorted(
                person.held
            )
            assert store["pinned_memories"] == [person.pin]
            served = (str(store["learned"]["timeline"]) + person.memory.text("2026-04-01T00:00:00Z")).lower()
            assert {
                word for word in (*STATEMENTS, *CORRECTIONS) if word in served
            } <= person.held | person.waiting


def pick(words, choice):
    return sorted(words)[choice % len(words)] if words else None


@pytest.mark.django_db
def test_what_is_forgotten_stays_so_and_the_rest_is_kept():
    quick = settings(
        max_examples=10,
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Memories, settings=quick)
