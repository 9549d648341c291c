"""The PAL's tools, called with a conversation's token."""

import jsonschema
import pytest
from django.test import Client

from memory.api import tools as tools_api
from tests.support.api import MONDAY, ok


def refusal(response):
    return response.status_code, response.json()["code"]


@pytest.fixture
def call(anna):
    anna.talk("I keep bees on the roof.", "P: Lovely.", "My sister Priya lives in Porto.", at=MONDAY)
    return anna.start()


def test_the_definitions_are_schemas_of_the_arguments_that_are_taken(call):
    tools = call.started["tools"]
    schemas = {each["name"]: each["input_schema"] for each in tools["anthropic"]}
    assert set(schemas) == {"memory_search", "memory_ask", "memory_remember", "memory_forget"}
    assert schemas == {each["function"]["name"]: each["function"]["parameters"] for each in tools["openai"]}
    assert schemas == {each["name"]: each["parameters"] for each in tools["openai_responses"]}
    for name, schema in schemas.items():
        jsonschema.Draft202012Validator.check_schema(schema)
        fields = tools_api.ARGUMENTS[name]().fields
        assert set(schema["properties"]) == set(fields)
        assert schema["required"] == [name for name, field in fields.items() if field.required]


def test_search_and_ask_find_the_persons_words_and_nobody_elses(acme, call):
    acme.person("ben").talk("I keep bees in Ghent.")
    found = ok(call.use("search", query="bees"))["results"]
    asked = ok(call.use("ask", question="Where do they keep bees?"))

    turn = next(hit for hit in found if hit["kind"] == "turn")
    assert (turn["text"], turn["said_on"]) == ("I keep bees on the roof.", "2026-03-02 Monday")
    assert asked["answer"] is None
    assert "on the roof" in str(asked["evidence"])
    assert "Ghent" not in str([found, asked])


def test_a_token_is_no_key_and_a_key_is_no_token(acme, anna, call):
    token = call.started["tools"]["token"]
    assert Client().get(anna.url, headers={"x-api-key": token}).status_code == 401
    bens = acme.person("ben").start().started["tools"]["token"]
    for wrong in (acme.secret, bens[:64] + token[64:], call.started["callback_url"].rpartition("/")[2]):
        assert call.use("search", wrong, query="bees").status_code == 401


def test_remember_cites_the_words_and_is_in_the_next_context(anna, call):
    call.say("Please remember that I'm allergic to walnuts.")
    assert ok(call.use("remember", fact="Is allergic to walnuts", quote=None, section=""))["cited"]
    assert "allergic to walnuts" in anna.fact("walnuts")["sources"][0]["quote"]

    call.end()
    assert len(anna.facts("walnuts")) == 1
    assert "walnuts" in anna.start().context


def test_what_was_said_off_the_record_cannot_be_remembered(call, traces):
    call.say("Off the record, I am buying a zeppelin.")
    assert refusal(call.use("remember", fact="Is buying a zeppelin")) == (409, "not_kept")
    assert traces.of("zeppelin") == []


def test_forget_holds_against_the_transcript_that_arrives_later(anna, call, traces):
    assert ok(call.use("forget", subject="the bees"))["erased"]["facts"] == 1
    assert refusal(call.use("remember", fact="Keeps bees on the roof")) == (409, "forgotten")
    call.end("P: How are the bees on the roof?", "I'd rather you dropped that.")
    assert traces.of("bees") == []
    assert anna.facts("Porto")


@pytest.mark.parametrize("subject", ["everything", "that", "all my data", "..."])
def test_a_vague_subject_erases_nothing(anna, call, subject):
    assert refusal(call.use("forget", subject=subject)) == (400, "too_vague")
    assert len(anna.facts()) == 2


def test_a_wide_subject_needs_confirming(acme, anna, call):
    for thing in ("a canoe", "two goats", "a red van", "a bakery", "an oboe", "a telescope"):
        ok(acme.post(f"{anna.url}/profile", {"text": f"Priya owns {thing}"}))
    first = call.use("forget", subject="Priya")
    assert refusal(first) == (409, "needs_confirmation")
    assert len(anna.facts("Priya")) == 7

    ok(call.use("forget", subject="Priya", confirmation=first.json()["confirmation"]))
    assert anna.facts("Priya") == []


def test_a_paused_store_neither_gives_nor_takes(anna, call):
    anna.set(paused=True)
    assert ok(call.use("search", query="bees"))["results"] == []
    assert ok(call.use("ask", question="Bees?"))["evidence"] == []
    assert refusal(call.use("remember", fact="Plays the oboe")) == (409, "paused")


def test_a_read_only_conversation_gives_and_does_not_take(anna, call):
    reading = anna.start(memory="read_only")
    assert ok(reading.use("search", query="bees"))["results"]
    assert refusal(reading.use("remember", fact="Plays the oboe")) == (409, "read_only")


def test_the_token_ends_with_its_conversation(acme, call):
    call.end("Goodbye.")
    assert refusal(call.use("search", query="bees")) == (409, "ended")
    ok(acme.delete(call.url))
    assert call.use("search", query="bees").status_code == 404


def test_mistakes_are_named(call, monkeypatch):
    assert "memory_search" in call.use("lookup").json()["error"]
    assert list(call.use("search").json()["fields"]) == ["query"]
    monkeypatch.setattr(tools_api, "CALLS_A_MINUTE", 0)
    assert call.use("search", query="bees").status_code == 429


@pytest.mark.parametrize(
    ("fact", "old"), [("Does not keep bees", "Keeps bees"), ("Lives in York", "Lives in Hull")]
)
def test_a_remembered_fact_replaces_the_one_that_it_contradicts(anna, fact, old):
    ok(anna.api.post(f"{anna.url}/profile", {"text": old}))
    ok(anna.start().use("remember", fact=fact))
    assert {each["text"]: each["current"] for each in anna.facts(history=True)} == {old: False, fact: True}
