import pytest

from memory.models import Delivery
from tests.support.api import ok
from tests.support.model_server import ModelServer

SAID = "The violin teacher we liked best was Mr Okafor, out in Headingley."
ASKED = "Which violin teacher did we like?"


def recalled(call, message):
    return [hit["text"] for hit in ok(call.api.post(f"{call.url}/recall", {"message": message}))["data"]]


def bare_call(person, **fields):
    """A call whose context had no room for anything."""
    return person.start(max_tokens=0, **fields)


@pytest.fixture
def anna(anna):
    anna.talk("Hello, how are you today?", "P: Well, thanks.", SAID, "Okay, thanks, that sounds good. Bye!")
    return anna


def test_what_bears_on_the_message_comes_once_in_each_conversation(anna):
    call = bare_call(anna)
    (text,) = recalled(call, ASKED)
    assert "Okafor" in text
    assert recalled(call, ASKED) == recalled(call, "Remind me about Mr Okafor, the violin teacher.") == []
    assert recalled(bare_call(anna), ASKED) == [text]
    assert Delivery.objects.filter(way="recall").count() == 2


@pytest.mark.parametrize(
    "message",
    ["Hello, how are you today?", "okay thanks that sounds good", "mm", "", "Is Peru bigger than Chile?"],
)
def test_small_talk_and_new_subjects_get_nothing_even_if_said_before(anna, message):
    assert recalled(bare_call(anna), message) == []


def test_a_remark_of_one_common_word_needs_more_than_that_word_in_common(anna):
    anna.talk("The ferry to Bilbao was delayed by a day, so the kids missed school.")
    assert recalled(bare_call(anna), "You're kidding.") == []
    assert "Bilbao" in recalled(bare_call(anna), "The ferry!")[0]


def test_what_was_in_the_context_does_not_come_again_as_the_turn_behind_it(anna):
    anna.talk("I am allergic to peanuts.")
    call = anna.start()
    assert "peanuts" in call.context
    assert recalled(call, "Could I eat peanuts, with my allergy?") == []
    assert recalled(bare_call(anna), "Could I eat peanuts, with my allergy?")


def test_what_a_search_gave_the_conversation_does_not_come_again(anna):
    call = bare_call(anna)
    anna.search("violin teacher", conversation_id=call.id)
    assert recalled(call, ASKED) == []


def test_the_conversations_own_turns_are_not_recalled(anna):
    call = bare_call(anna)
    call.say("My tortoise is called Brunel.")
    assert recalled(call, "My tortoise is called Brunel.") == []
    assert recalled(bare_call(anna), "My tortoise is called Brunel.") == ["My tortoise is called Brunel."]


def test_words_that_no_longer_hold_are_not_raised(anna):
    anna.talk("I work at the bakery.")
    assert "bakery" in str(recalled(bare_call(anna), "Do I work at the bakery?"))
    anna.correct("bakery", "Works at the library", "changed")
    assert "bakery" not in str(recalled(bare_call(anna), "Do I work at the bakery?"))


def test_the_conversations_groups_are_recalled_and_their_members_words_are_not(acme, anna):
    anna.talk("We finished chapter 4. My parents are splitting up.", group_tags=["class"])
    ben = acme.person("ben")
    call = bare_call(ben, group_tags=["class"])
    (text,) = recalled(call, "Which chapter have we finished?")
    assert "chapter 4" in text
    assert "parents" not in text
    assert str(Delivery.objects.get(way="recall").store_id) == acme.group("class").id
    assert recalled(bare_call(ben), "Which chapter have we finished?") == []


def test_nothing_is_recalled_with_memory_off_or_paused_or_for_an_unknown_caller(anna):
    assert recalled(bare_call(anna, memory="off"), ASKED) == []
    assert recalled(bare_call(anna, participant_tag=None, anonymous=True), ASKED) == []
    call = bare_call(anna, memory="read_only")
    anna.set(paused=True)
    assert recalled(call, ASKED) == []
    anna.set(paused=False)
    assert recalled(call, ASKED)


def test_an_erased_call_recalls_nothing_and_a_foreign_one_is_not_found(rival, anna):
    call = bare_call(anna)
    assert rival.post(f"{call.url}/recall", {"message": ASKED}).status_code == 404
    ok(anna.api.delete(call.url))
    assert recalled(call, ASKED) == []


def test_recall_tells_near_from_far_with_another_embedder_too(anna, settings):
    with ModelServer() as server:
        settings.EMBEDDER, settings.EMBEDDER_URL = "wide", server.url
        anna.talk("My tortoise is called Brunel.")
        assert recalled(bare_call(anna), "Is Peru bigger than Chile?") == []
        assert "Okafor" in str(recalled(bare_call(anna), ASKED))
