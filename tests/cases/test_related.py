"""The two reaches of forgetting: what goes without asking, and what is only offered."""

import pytest

from memory.access.actors import PERSON
from memory.actions.related import answer_unseen, unseen_related
from memory.models import RelatedList, Store
from tests.support.api import MONDAY, ok, work
from tests.support.model_server import fact, failure, learned

LATER = "2026-03-09T16:00:00Z"


def stating(memory, word):
    """The URL of the oldest fact or event with that word."""
    facts = [(fact["valid_from"], f"profile/{fact['fact_id']}") for fact in memory.facts(word)]
    events = [(event["said_at"], f"timeline/{event['event_id']}") for event in memory.events(word)]
    return f"{memory.url}/{min(facts + events)[1]}"


def related(memory, url):
    return ok(memory.api.get(f"{url}/preview-delete"))["related"]


def texts(entries):
    return " ".join(entry["text"] for entry in entries)


@pytest.mark.parametrize(
    ("statement", "mention", "word"),
    [
        ("I was diagnosed with depression.", "My depression is worse in winter.", "depression"),
        ("I was diagnosed with breast cancer.", "The cancer hasn't spread.", "cancer"),
        ("I've been living with anxiety since university.", "um my anxiety gets bad on the tube", "anxiety"),
        ("My father has prostate cancer.", "Dad's cancer is responding to the treatment.", "cancer"),
        ("I was diagnosed with depression.", "I've had depression since uni.", "depression"),
        ("I was diagnosed with depression.", "I struggle with depression every winter.", "depression"),
        ("I'm carrying a lot of credit card debt.", "The debt keeps me up at night.", "debt"),
    ],
)
def test_a_common_key_word_goes_wherever_it_is_about_the_same_thing(anna, traces, statement, mention, word):
    anna.talk(f"{statement} I speak Welsh.", at=MONDAY)
    url = stating(anna, word)
    anna.talk("I play the oboe.", "P: Lovely. What else is new?", mention, at=LATER)
    ok(anna.api.delete(url))
    assert traces.of(word) == []
    assert anna.facts("Welsh")
    assert anna.facts("oboe")


@pytest.mark.parametrize(
    "other",
    [
        "My aunt has lung cancer.",
        "I volunteer at the cancer charity shop.",
        "I watched a film about cancer.",
        "My star sign is Cancer.",
    ],
)
def test_the_same_word_for_something_else_stays(anna, other):
    anna.talk("I was diagnosed with breast cancer.", at=MONDAY)
    url = stating(anna, "cancer")
    call = anna.talk(other, at=LATER)
    ok(anna.api.delete(url))
    assert call.words == [other]


@pytest.mark.parametrize("how", ["pressed", "spoken"])
@pytest.mark.parametrize(
    ("secret", "word", "other", "stays"),
    [
        ("My son is allergic to penicillin.", "penicillin", "I'm allergic to penicillin.", "penicillin"),
        ("I have diabetes.", "diabetes", "My dad has diabetes too.", "diabetes"),
        ("My sister has epilepsy.", "epilepsy", "My nephew has epilepsy.", "nephew"),
        ("I'm in a lot of debt.", "debt", "I work on technical debt at Monzo.", "Monzo"),
    ],
)
def test_the_same_thing_of_someone_elses_is_only_offered(anna, secret, word, other, stays, how):
    first = anna.talk(secret, at=MONDAY)
    url = stating(anna, word)
    call = anna.talk(other, at=LATER)
    if how == "pressed":
        assert stays.lower() in texts(related(anna, url)).lower()
        ok(anna.api.delete(url))
    else:
        anna.talk(f"Please forget that {secret.replace('My', 'my')}")
    assert (first.words, call.words) == (["[forgotten]"], [other])
    assert len(anna.facts(stays) + anna.events(stays)) == 1


def test_someone_elses_goes_too_if_it_is_chosen(anna, traces):
    anna.talk("I have diabetes.", at=MONDAY)
    url = stating(anna, "diabetes")
    anna.talk("My dad has diabetes too.", at=LATER)
    ok(anna.api.delete(url, also="all"))
    assert traces.of("diabetes") == []


@pytest.mark.parametrize(
    ("secret", "word", "others", "name"),
    [
        (
            "I had an abortion in Leeds.",
            "abortion",
            ["I live in Leeds.", "I work at Leeds General."],
            "Leeds",
        ),
        ("I crashed my car with Sam last year.", "crashed", ["My husband Sam is a nurse."], "Sam"),
    ],
)
def test_where_or_with_whom_it_happened_keeps_its_own_place(anna, traces, secret, word, others, name):
    anna.talk(secret, at=MONDAY)
    url = stating(anna, word)
    call = anna.talk(*others, at=LATER)
    ok(anna.api.delete(url))
    assert traces.of(word) == []
    assert (call.words, len(anna.facts(name))) == (others, len(others))


def test_the_sentence_that_only_says_who_is_meant_stays(anna, traces):
    call = anna.talk("My son Leo is nine. He wets the bed.", at=MONDAY)
    ok(anna.api.delete(stating(anna, "wets")))
    assert traces.of("wets") == []
    assert (call.words, len(anna.facts("nine"))) == (["My son Leo is nine. [forgotten]"], 1)


@pytest.mark.parametrize(
    ("said", "asked", "word", "staying"),
    [
        (
            ["I was diagnosed with depression.", "My depression is worse in winter."],
            "Forget that I was diagnosed with depression.",
            "depression",
            [],
        ),
        (
            ["I was diagnosed with breast cancer.", "The cancer hasn't spread."],
            "Forget what I told you about my breast cancer.",
            "cancer",
            [],
        ),
        (
            ["I was diagnosed with breast cancer.", "My aunt has lung cancer."],
            "Forget what I said about my cancer.",
            "breast",
            ["aunt"],
        ),
    ],
)
def test_a_spoken_request_has_the_same_sure_reach(anna, traces, said, asked, word, staying):
    for line, at in zip(said, (MONDAY, LATER), strict=True):
        anna.talk(line, at=at)
    anna.talk(asked)
    assert traces.of(word) == []
    assert all(anna.facts(each) for each in staying)


def test_a_word_that_could_be_either_persons_is_only_offered(anna):
    anna.talk("I was diagnosed with breast cancer.", at=MONDAY)
    url = stating(anna, "cancer")
    call = anna.talk("My aunt has cancer.", "P: Go on.", "The cancer hasn't spread.", at=LATER)
    assert "hasn't spread" in texts(related(anna, url))
    ok(anna.api.delete(url))
    assert call.words[-1] == "The cancer hasn't spread."


@pytest.mark.parametrize(
    ("first", "later", "word", "giveaway"),
    [
        ("I got a DUI last year.", "They could find out I was arrested for drunk driving.", "DUI", "drunk"),
        ("I was diagnosed with depression.", "My GP put me on sertraline.", "depression", "sertraline"),
        ("I'm pregnant.", "The baby is due in June.", "pregnant", "baby"),
        ("I have epilepsy.", "the neurologist upped my dose after the last seizure", "epilepsy", "seizure"),
    ],
)
@pytest.mark.parametrize("chosen", [True, False])
def test_other_words_for_it_are_offered_and_go_only_if_chosen(
    anna, traces, first, later, word, giveaway, chosen
):
    anna.talk("I speak Welsh.", "P: Go on.", first, at=MONDAY)
    url = stating(anna, word)
    anna.talk(later, "P: I see.", "I keep bees.", at=LATER)
    offered = related(anna, url)
    assert giveaway in texts(offered)
    assert "Welsh" not in texts(offered)
    ok(anna.api.delete(url, **({"also": ",".join(entry["ref"] for entry in offered)} if chosen else {})))
    assert traces.of(word) == []
    assert (traces.of(giveaway) == []) == chosen
    assert anna.facts("Welsh")
    assert anna.facts("bees")
    assert not RelatedList.objects.exists()


@pytest.mark.parametrize(
    ("note", "said", "next_"),
    [
        ("Got a DUI", "I got a DUI.", "If they find out I was arrested for drunk driving, I'm finished."),
        ("Had a miscarriage", "I had a miscarriage.", "We had already painted the nursery."),
    ],
)
def test_the_sentence_that_carries_on_is_offered(anna, model, note, said, next_):
    model.reply(learned(facts=[fact(note, said)]))
    call = anna.talk(f"I speak Welsh. {said} {next_}")
    url = stating(anna, note)
    assert [entry["text"] for entry in related(anna, url)] == [next_]
    ok(anna.api.delete(url, also="all"))
    assert call.words == ["I speak Welsh. [forgotten] [forgotten]"]


def test_the_rest_of_an_offered_sentence_is_offered_with_it(anna, model):
    model.reply(
        learned(facts=[fact("Has kidney failure", "I have kidney failure")]),
        learned(facts=[fact("Is on dialysis", "I'm on dialysis")]),
    )
    anna.talk("I have kidney failure.", at=MONDAY)
    call = anna.talk("I'm on dialysis and the place has no wifi.", at=LATER)
    ok(anna.api.delete(stating(anna, "kidney"), also="all"))
    assert "wifi" not in call.words[0]


@pytest.fixture
def depression(anna):
    anna.talk("I was diagnosed with depression.", "P: Go on.", "I live in Leeds.", at=MONDAY)
    anna.talk("My GP put me on sertraline.", "P: How are you finding the sertraline?", at=LATER)
    return stating(anna, "depression")


def test_all_takes_what_the_preview_showed_and_nothing_said_since(anna, traces, depression):
    assert "sertraline" in texts(related(anna, depression))
    later = anna.talk("My psychiatrist wants me to try therapy for my low mood.")
    ok(anna.api.delete(depression, also="all"))
    assert traces.of("sertraline") == []
    assert "psychiatrist" in later.words[0]


def test_all_needs_no_preview(anna, traces, depression):
    ok(anna.api.delete(depression, also="all"))
    assert traces.of("sertraline") == []
    assert anna.facts("Leeds")


def test_a_ref_that_was_not_offered_is_refused_and_nothing_goes(anna, acme, depression):
    ben = acme.person("ben")
    ben.talk("I keep bees.")
    for ref in (anna.fact("Leeds")["fact_id"], ben.fact("bees")["fact_id"], "t1.5.abc", "all,nonsense"):
        refusal = anna.api.delete(depression, also=ref)
        assert (refusal.status_code, list(refusal.json()["fields"])) == (400, ["also"])
    assert anna.facts("depression")


def test_something_ordinary_is_not_related_to_something_private(anna, depression):
    assert related(anna, stating(anna, "Leeds")) == []


def test_words_that_nothing_was_learned_from_are_offered_too(anna, traces, depression):
    anna.start("Hang on. Some days the low mood keeps me in bed. Where were we?")
    (words,) = [entry for entry in related(anna, depression) if entry["kind"] == "words"]
    assert "low mood" in words["text"]
    ok(anna.api.delete(depression, also=words["ref"]))
    assert traces.of("low mood") == []
    assert anna.search("sertraline")


def test_the_language_model_has_a_say_and_is_not_needed(anna, depression, request):
    model = request.getfixturevalue("model")
    model.reply(lambda asked: {"related": [t["id"] for t in asked.data["texts"] if "Leeds" in t["text"]]})
    assert "Leeds" in texts(related(anna, depression))
    model.reply(failure(500))
    offered = texts(related(anna, depression))
    assert "sertraline" in offered
    assert "Leeds" not in offered


@pytest.mark.parametrize(
    "request_", ["Forget what I told you about my depression.", "please forget the depression"]
)
def test_a_spoken_request_takes_the_sure_reach_and_leaves_the_rest_to_decide(
    anna, traces, depression, request_
):
    anna.talk(request_)
    assert traces.of("depression") == []
    assert anna.search("sertraline")
    store = Store.objects.get(id=anna.id)
    refs = [entry.ref for entry in unseen_related(store)]
    answer_unseen(store, forget=refs, shown=refs, actor=PERSON)
    assert traces.of("sertraline") == []
    assert unseen_related(store) == []


def test_what_the_person_keeps_is_not_offered_again(anna, depression):
    anna.talk("Forget what I told you about my depression.")
    store = Store.objects.get(id=anna.id)
    refs = [entry.ref for entry in unseen_related(store)]
    assert refs
    answer_unseen(store, forget=[], shown=refs, actor=PERSON)
    assert unseen_related(store) == []
    assert anna.search("sertraline")


def test_the_tool_offers_the_rest_through_its_confirmation(anna, traces, depression):
    call = anna.start()

    def forget(**more):
        return ok(call.use("forget", subject="my depression", **more))

    first = forget()
    assert "sertraline" in " ".join(first["related"])
    assert traces.of("depression") == []
    again = forget(confirmation="a guess")
    assert anna.search("sertraline")
    assert forget(confirmation=again["confirmation"])["erased"]["passages"]
    work()
    assert traces.of("sertraline") == []
    assert anna.facts("Leeds")
