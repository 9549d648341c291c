"""A live turn that the final transcript rewords is one turn."""

import pytest
from django.test import Client

from consolidation.learners.model import ModelLearner
from memory.models import Turn
from tests.support import payloads
from tests.support.api import messages, ok, work

CAT = ("P: Do you have any pets?", "I have a cat called Pickle.", "P: What a lovely name.")


def final(lines, old="Pickle", new="Pepper"):
    return [line.replace(old, new) for line in lines]


def plain(lines):
    return [line.removeprefix("P: ") for line in lines]


@pytest.mark.parametrize("way", ["end", "callback", "start again"])
@pytest.mark.parametrize("learned_first", [False, True])
def test_a_misheard_name_leaves_one_turn_and_one_cat(anna, traces, way, learned_first):
    call = anna.start()
    call.say("I have a cat called Pickle")
    if learned_first:
        call.end()
        assert anna.fact("Pickle")
    if way == "start again":
        anna.talk("I have a cat called Pepper", conversation_id=call.id)
    else:
        (call.end if way == "end" else call.call_back)("I have a cat called Pepper")
    assert [(turn["position"], turn["content"]) for turn in call.turns] == [(0, "I have a cat called Pepper")]
    assert "Pepper" in anna.fact("cat")["sources"][0]["quote"]
    assert traces.of("Pickle") == []


@pytest.mark.parametrize("report", [payloads.tavus, payloads.vapi, payloads.retell, payloads.elevenlabs])
def test_a_platforms_report_rewords_too(anna, traces, report):
    call = anna.start("P: hello whats new", "i keep peas on the roof")
    ok(Client().post(call.started["callback_url"], report(), content_type="application/json"))
    work()
    assert call.words == ["hello whats new", payloads.SAID]
    assert traces.of("peas") == []


@pytest.mark.parametrize(
    ("live", "sent"),
    [
        (["um so i i work as a nurse in leads"], ["I work as a nurse in Leeds."]),
        (CAT, [CAT[0], "I've got a cat named Pepper.", CAT[2]]),
        (
            ["P: What is she called?", "Pickle", "P: Sweet."],
            ["P: What is she called?", "Pepper.", "P: Sweet."],
        ),
        (["my flat is number forty two", "P: got it"], ["My flat is number 42.", "P: Got that."]),
        (
            ["i have a cat called pickle and i live in york"],
            ["I have a cat called Pepper.", "And I live in York."],
        ),
        (["i have a cat", "called pickle", "P: Nice."], ["I have a cat called Pepper.", "P: Nice."]),
        (["I have a cat called", "Pickle", "P: Nice."], ["I have a cat called Pepper.", "P: Nice."]),
        (["i have a cat", "P: Mm-hm.", "called pickle"], ["I have a cat called Pepper.", "P: Mm-hm."]),
        (["P: Go on.", "i have a cat called pickle"], ["I have a cat called Pepper.", "P: Go on."]),
        (CAT, ["P: Hello.", "Hi.", *final(CAT), "I have a dog called Rex."]),
    ],
)
def test_a_transcript_may_tidy_split_and_join_turns(anna, live, sent):
    call = anna.start(*live)
    for again in (sent, sent, live):
        call.end(*again)
        assert sorted(call.words) == sorted(plain(sent))
    assert call.say(*live, position=0)["turn_count"] == len(sent)
    assert list(Turn.objects.values_list("order", flat=True)) == list(range(len(sent)))


def test_a_turn_that_the_transcript_drops_stays_beside_one_like_it(anna):
    call = anna.start("P: Any pets?", "I have a dog called Rex.", "I have a cat called Pickle.", "P: Lovely.")
    call.end("P: Any pets?", "I have a cat called Pepper.", "P: Lovely.")
    assert call.words == ["Any pets?", "I have a dog called Rex.", "I have a cat called Pepper.", "Lovely."]


def test_other_words_in_the_same_place_and_turns_that_only_carry_on_are_new(anna):
    call = anna.start("P: Tell me about yourself.", "I play the oboe in a band.")
    call.end("P: Tell me about yourself.", "My sister lives in Madrid.")
    assert len(call.words) == 3
    other = anna.start("I have a cat called Pickle.")
    anna.start("I have a dog called Rex.", conversation_id=other.id)
    assert len(other.words) == 2


def test_a_transcript_with_only_part_of_a_turn_does_not_cost_the_rest(anna):
    said = "I have a cat called Pickle and my sister teaches violin in Madrid."
    call = anna.start(said)
    call.end("I have a cat called Pickle")
    assert call.words == [said]


def test_a_long_call_in_which_every_turn_differs_is_not_doubled(anna):
    lines = [f"{'P: ' * (n % 2)}Shelf {n} holds crate {n * 7 + 1000} at present." for n in range(150)]
    call = anna.start(*(f"{line} um" for line in lines))
    call.end(*lines[:40], *lines[43:])
    assert [words.removesuffix(" um") for words in call.words] == plain(lines)


@pytest.mark.parametrize(
    "sent",
    [
        ["Hello there, it's Anna.", "I collect tea pods from Denmark.", "P: How nice."],
        ["Hello there, it's Anna.", "I collect", "tea pods from Denmark.", "P: How nice."],
        ["Hello there, it's Anna, and I collect tea pods from Denmark.", "P: How nice."],
        ["Hello there, it's Anna.", "P: How nice.", "I collect tea pods from Denmark."],
    ],
)
def test_what_was_forgotten_does_not_return_in_other_words(anna, traces, sent):
    call = anna.talk("Hello there, it's Anna.", "I collect teapots from Denmark.", "P: How nice.")
    anna.forget("teapots")
    for _ in range(2):
        call.call_back(*sent, "P: Anything else?", "I play the oboe.")
        assert traces.of("pods") == traces.of("Denmark") == []
    assert anna.fact("oboe")


def test_the_call_may_go_on_after_a_last_turn_that_was_forgotten(anna, traces):
    call = anna.talk("I have a cat called Pickle.")
    anna.forget("Pickle")
    call.end("I've a cat named Pepper, yes.", "I play the oboe.")
    assert anna.fact("oboe")
    assert traces.of("Pepper") == []


def test_off_the_record_holds_when_the_transcript_mishears_the_request(anna, traces):
    call = anna.start("P: How are things?")
    call.say("Let's go off the record.", "P: Of course.", "I am buying a zeppelin.", "P: Goodness.")
    call.say("Back on the record.", "I keep peas on the roof.")
    call.end(
        *("P: How are things?", "Let's go of the wreck hard.", "P: Of course, yes."),
        *(
            "I'm buying a Zeppelin, a big one.",
            "P: My goodness.",
            "Back on the record.",
            "I keep bees on the roof.",
        ),
    )
    assert call.words[-1] == "I keep bees on the roof."
    assert traces.of("zeppelin") == []


def test_words_that_were_taken_back_masked_or_corrected_stay_so(anna, traces):
    call = anna.start(*CAT, "My PIN is 4921.", "P: Please keep it safe.", "I am buying a zeppelin.")
    call.say("Don't remember that.")
    call.end()
    anna.correct("Pickle", "Has a cat called Juno", "wrong")
    call.end(
        *final(CAT), "My pen is 4921.", "P: Please keep it safe.", "I'm buying a Zeppelin. Do remember that."
    )
    assert "Juno" in anna.fact("cat")["text"]
    assert traces.of("Pepper") == traces.of("zeppelin") == []
    assert "4921" not in " ".join(call.words)


def test_a_request_that_only_the_transcript_heard_is_honoured(anna, traces):
    call = anna.talk("P: Any news?", "Of the record, I collect teapots from Denmark now.")
    call.end("P: Any news?", "Off the record, I collect teapots from Denmark.")
    assert traces.of("teapots") == []


def test_a_fact_that_the_pal_saved_from_the_misheard_words_is_put_right(anna, traces):
    call = anna.start(*CAT)
    assert ok(call.use("remember", fact="Has a cat called Pickle", quote="I have a cat called Pickle"))
    call.end(*final(CAT))
    assert "Pepper" in anna.fact("cat")["text"]
    assert traces.of("Pickle") == []


def test_a_model_at_work_on_the_live_wording_starts_again(anna, model, traces, monkeypatch):
    call, propose = anna.start(*CAT), ModelLearner.propose

    def interrupted(learner, snapshot):
        ok(anna.api.post(f"{call.url}/end", {"messages": messages(*final(CAT))}))
        return propose(learner, snapshot)

    monkeypatch.setattr(ModelLearner, "propose", interrupted)
    call.end()
    assert call.status == "consolidated"
    assert traces.of("Pickle") == []


@pytest.mark.parametrize("cut", ["My PIN is 4921.", "I collect teapots from Denmark, and I like to swim."])
def test_a_new_turn_beside_one_that_was_cut_in_part_is_kept(anna, traces, cut):
    call = anna.start("P: Any news?", cut, "P: I see.")
    if "teapots" in cut:
        call.end()
        anna.forget("teapots")
    call.end("P: Any news?", f"Um, {cut}", "I play the oboe.", "P: I see.")
    assert "I play the oboe." in call.words
    assert traces.of("teapots") == []
    assert "4921" not in " ".join(call.words)


def test_a_turn_that_was_left_out_with_forgotten_words_can_be_appended(anna):
    call = anna.talk("P: Any news?", "I collect teapots from Denmark.", "P: I see.")
    anna.forget("teapots")
    call.end("P: Any news?", "I collect tea pods from Denmark.", "I play the oboe.", "P: I see.")
    call.say("I play the oboe.")
    assert call.words[-1] == "I play the oboe."
