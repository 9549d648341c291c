import pytest

from memory.models import Conversation, Store, Turn
from tests.support.api import work
from tests.support.console import words_of
from tests.support.members import add_member, client_for
from tests.support.model_server import failure

URL = "/console/playground/guide"


@pytest.fixture
def developer(acme):
    acme.pal("guide")
    return client_for(add_member(acme.account, "developer"))


def step(client, name, **form):
    return words_of(client.post(f"{URL}/{name}", form, follow=True))


def test_a_plan_comes_back_as_a_follow_up_after_a_jump(developer):
    step(developer, "start")
    step(developer, "say", text="I have a job interview tomorrow.")
    assert "Learning…" in step(developer, "end")
    work()
    assert "Coming up" in words_of(developer.get(URL))
    assert "3 days from now" in step(developer, "jump", days="3")
    assert "Follow-up: Job interview" in step(developer, "start")


def test_a_call_can_be_given_a_topic_which_goes_when_it_ends(developer, traces):
    step(developer, "start")
    step(developer, "say", text="Why does my sourdough starter smell of acetone?")
    step(developer, "end")
    work()
    assert "at most 4000 characters" in step(developer, "start", topic="x" * 4001)
    step(developer, "start", topic="sourdough, for Quokka")
    page = step(developer, "say", text="Hello again.")
    assert "This call is about: sourdough, for Quokka" in page
    assert "Earlier words that bear on this call" in page
    step(developer, "end")
    assert traces.of("Quokka") == []


def test_a_jump_is_audited_and_a_refused_one_is_not(acme, developer):
    step(developer, "start")
    step(developer, "jump", days="7")
    step(developer, "end")
    step(developer, "jump", days="3")
    entry = acme.account.audit_entries.get(action="playground.advanced")
    assert (entry.actor_kind, entry.counts) == ("member", {"days": 3})


def test_looking_makes_nothing_and_starting_twice_makes_one_call(developer):
    developer.get(URL)
    assert not Store.objects.exists()
    step(developer, "start")
    step(developer, "start")
    assert Conversation.objects.count() == 1


def test_each_member_has_a_marked_store_and_never_a_real_persons(acme, developer):
    real = acme.person("playground-00000000")
    step(developer, "start")
    step(developer, "say", text="I live in Leeds.")
    assert "Leeds" not in step(client_for(add_member(acme.account, "owner")), "start")
    practice = Store.objects.exclude(id=real.id)
    assert practice.count() == 2
    assert "not a real person" in words_of(developer.get(f"/console/stores/{practice[0].id}"))
    assert words_of(developer.get("/console/stores")).count("not a real person") == 2
    step(developer, "start-over")
    assert practice.count() == 1
    assert Store.objects.filter(id=real.id).exists()


def test_an_opt_in_pal_remembers_in_the_playground(acme, developer):
    acme.patch("/v2/pals/guide", {"memory_mode": "opt_in"})
    step(developer, "start")
    assert "I live in Leeds." in step(developer, "say", text="I live in Leeds.")


def test_steps_out_of_turn_are_refused_with_the_cause(developer):
    step(developer, "start")
    assert "End the call before" in step(developer, "jump", days="3")
    assert "required" in step(developer, "say", text=" ")
    step(developer, "end")
    assert "The call has ended" in step(developer, "say", text="Hello")
    assert "Choose how far" in step(developer, "jump", days="-1")


def test_what_a_turn_brings_to_mind_is_shown(developer):
    step(developer, "start")
    step(developer, "say", text="What goes into a proper bouillabaisse?")
    step(developer, "say", text="Rockfish, fennel and saffron.", role="assistant")
    step(developer, "end")
    work()
    step(developer, "start")
    assert "Recalled in this call" in step(developer, "say", text="Tell me about that bouillabaisse again.")


def test_with_a_model_the_pal_replies_from_its_context_and_sees_no_secret(developer, model):
    model.reply("Hello, who is this?", "Thanks, noted.")
    step(developer, "start")
    developer.post(f"/console/stores/{Store.objects.get().id}/pins/new", {"text": "Call them Zinnia"})
    assert "Hello, who is this?" in step(developer, "reply")
    step(developer, "reply")
    step(developer, "say", text="My password is hunter2secret.")
    assert "Thanks, noted." in step(developer, "reply")
    assert len(model.requests) == 2
    assert "Call them Zinnia" in model.requests[1].text
    assert "My password is [secret]" in model.requests[1].text


def test_a_failing_model_is_named_and_can_be_tried_again(developer, model):
    model.reply(failure(401), "Hello again.")
    step(developer, "start")
    step(developer, "say", text="Hello?")
    assert "refused the key" in step(developer, "reply")
    assert "Hello again." in step(developer, "reply")
    assert [turn.text for turn in Turn.objects.all()] == ["Hello?", "Hello again."]
