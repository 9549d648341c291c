"""Secrets, spoken requests, off-limits topics and a role's never-keep rules."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import OffLimitsTopic
from memory.providers.embedder import LocalEmbedder
from memory.screening.topics import prepared
from tests.support.api import MONDAY, ok, work
from tests.support.model_server import failure, minimal, screened

LATER = "2026-03-09T10:00:00Z"


@pytest.mark.parametrize(
    ("lines", "secret"),
    [
        (("My card number is 4111 1111 1111 1111.", "P: I have 4111-1111-1111-1111."), "4111"),
        (("my password is Tr0ub4dor&3", "P: Thanks, I have Tr0ub4dor&3 as your password."), "Tr0ub4dor"),
        (("P: What is your password?", "hunter2xq"), "hunter2xq"),
        (("Use the key sk-proj-Zq8vXw3LmN5pRt7YbK2cHd9FgJ4s please.",), "Zq8vXw3"),
    ],
)
@pytest.mark.parametrize("live", [False, True])
def test_a_secret_reaches_no_table_log_or_model(anna, model, traces, lines, secret, live):
    lines = (*lines, "I paid with the card ending in 4421.")
    call = anna.start()
    for line in lines if live else ():
        call.say(line)
    call.end("S: Be kind.", *lines)
    assert len(call.turns) == len(lines)
    assert traces.of(secret if secret != "4111" else "1111 1111") == traces.of("1111-1111") == []
    assert model.requests
    assert not any(secret in request.text for request in model.requests)
    assert "ending in 4421" in call.words[-1]


def test_secrets_are_masked_in_pins_and_stated_facts(anna, traces):
    anna.pin("Her card is 4111 1111 1111 1111.")
    ok(anna.api.post(f"{anna.url}/profile", {"text": "Pays with 4111 1111 1111 1111"}))
    assert traces.of("1111 1111") == []


@pytest.mark.parametrize(
    "lines",
    [
        ("Off the record, I collect teapots.", "P: Your teapots are safe with me."),
        ("I collect teapots.", "P: Teapots, lovely!", "Please don't remember that."),
        (
            "can we go off the record",
            "P: Sure.",
            "i collect teapots",
            "P: I see.",
            "teapots everywhere",
            "ok back on the record",
        ),
        ("i collect teapots actually don't save that",),
    ],
)
@pytest.mark.parametrize("live", [False, True])
def test_what_is_said_off_the_record_is_not_kept(anna, traces, lines, live):
    lines = ("I live in Leeds.", "P: Nice. What else?", *lines, "P: Anything more?", "I speak Welsh.")
    call = anna.start()
    for line in lines if live else ():
        call.say(line)
    call.end(*lines)
    assert traces.of("teapot") == []
    assert anna.fact("Leeds")
    assert anna.fact("Welsh")


@pytest.mark.parametrize(
    "request_", ["Forget what I told you about my ex.", "please delete everything about my ex"]
)
def test_a_spoken_forget_forgets(anna, traces, request_):
    anna.talk("My ex Dorian lives in Tromsø. I speak Welsh.", "P: Do you still see Dorian?", at=MONDAY)
    anna.start(at=LATER).say(request_, "P: Done, I have forgotten about Dorian.")
    assert traces.of("Dorian") == traces.of("Tromsø") == []
    assert anna.fact("Welsh")


def test_a_spoken_forget_runs_once_and_reaches_only_what_came_before(anna, traces):
    anna.talk("I collect teapots from Kyoto.", at=MONDAY)
    anna.talk("I sell teapots at the market.", at="2026-04-01T10:00:00Z")
    lines = (
        "Forget what I said about teapots.",
        "P: Done.",
        "Hello again.",
        "P: Hi.",
        "I paint teapots for fun.",
    )
    call = anna.talk(*lines, at=LATER)
    assert traces.of("Kyoto") == []
    anna.talk("I repair teapots.", at="2026-03-05T10:00:00Z", conversation_id="imported")
    call.reprocess()
    call.call_back(*lines)
    assert anna.fact("sell")
    assert anna.fact("paint")
    assert sum(e["action"] == "subject.forgotten" for e in ok(anna.api.get(f"{anna.url}/audit"))["data"]) == 1


@pytest.mark.parametrize(
    "request_",
    [
        ("Off the record, I collect teapots.",),
        ("I collect teapots.", "P: Lovely.", "Don't remember that."),
        ("I collect teapots.", "P: Lovely.", "Forget what I said about the teapots."),
    ],
)
@pytest.mark.parametrize("live", [False, True])
def test_the_pals_later_echo_is_not_kept_until_the_person_raises_it_again(anna, request_, live):
    again = ("I sold my teapots.", "P: Who bought the teapots?")
    lines = (*request_, "P: Okay.", "What shall I cook?", "P: Pasta. Enjoy the teapots!", *again)
    call = anna.start()
    for line in lines if live else ():
        call.say(line)
    call.end(*lines)
    assert "teapot" not in " ".join(call.words[:-2])
    assert call.words[-3].startswith("Pasta.")
    assert call.words[-2:] == ["I sold my teapots.", "Who bought the teapots?"]


def test_a_spoken_forget_reaches_an_earlier_call_that_is_uploaded_later(anna, traces):
    anna.talk("Forget what I told you about my teapots.", at=LATER)
    anna.talk("I collect teapots. I speak Welsh.", at=MONDAY)
    assert traces.of("teapot") == []
    assert anna.fact("Welsh")


def test_after_forget_everything_a_late_or_repeated_transcript_brings_nothing_back(anna, traces):
    anna.talk("I collect teapots.", at=MONDAY)
    still_open = anna.start()
    anna.talk("Forget everything I've told you.")
    anna.talk("I collect teapots.", at=MONDAY)
    still_open.call_back("P: How are the teapots?", "Fine.")
    assert traces.of("teapot") == []


def test_forgetting_a_relative_takes_mentions_by_name_alone(anna, traces):
    anna.talk("My ex-wife Carla lives in Rome.", at=MONDAY)
    call = anna.talk("Carla rang me. I bought a kayak.", "Forget everything about my ex-wife.", at=LATER)
    assert traces.of("Carla") == []
    assert "kayak" in call.words[0]


DETAILS = {"name": "Ingrid", "address": "Otley", "job": "welder", "salary": "85"}


@pytest.mark.parametrize("detail", DETAILS)
def test_a_detail_is_forgotten_by_what_it_is_called(anna, detail):
    call = anna.talk(
        "I'm Ingrid. I live at 4 Mill Lane, Otley. I work as a welder. I earn 85,000 a year.",
        "P: Hello Ingrid.",
        at=MONDAY,
    )
    anna.talk(f"Please forget my {detail}.", at=LATER)
    held = " ".join([*call.words, *(fact["text"] for fact in anna.facts())])
    assert [name for name, word in DETAILS.items() if word not in held] == [detail]


def test_new_words_after_a_spoken_forget_are_kept(anna):
    call = anna.talk("Forget what I said about Friday, Saturday works better for me.")
    assert call.words == ["[not kept], Saturday works better for me."]


def test_a_spoken_forget_counts_in_a_call_that_keeps_nothing(anna, traces):
    anna.talk("I collect teapots.", at=MONDAY)
    anna.start(memory="read_only").say("Forget what I told you about teapots.")
    assert traces.of("teapot") == []


@pytest.mark.parametrize(
    ("topic", "held", "later", "words"),
    [
        ("health", "I have diabetes.", "My doctor put me on insulin.", ["diabetes", "insulin"]),
        (
            "my divorce",
            "My divorce from Dorian was finalised in May.",
            "The divorce lawyer, Quill, rang.",
            ["Dorian", "Quill"],
        ),
    ],
)
def test_an_off_limits_topic_is_forgotten_not_kept_and_not_raised(anna, traces, topic, held, later, words):
    anna.talk(f"{held} I speak Welsh.", at=MONDAY)
    preview = ok(anna.api.post(f"{anna.url}/off-limits/preview", {"topic": topic}))
    assert words[0] in str(preview["words"])
    added = anna.off_limits(topic)
    anna.talk(f"I play the oboe. {later}", at=LATER)
    # A name that the topic covers is held with the topic, and nowhere else.
    assert words[0] not in str(anna.search(words[0])) + anna.text()
    assert traces.of(words[1]) == []
    assert anna.fact("Welsh")
    assert anna.fact("oboe")
    assert f'not to raise these)\n- "{topic}"' in anna.text()
    assert anna.api.post(f"{anna.url}/profile", {"text": held}).json()["code"] == "off_limits"
    assert anna.api.delete(f"{anna.url}/off-limits/{added['id']}").status_code == 204
    assert traces.of(words[0]) == []
    assert words[0] in anna.talk(held).words[0]


def test_a_pin_on_an_off_limits_topic_stays_and_that_is_said(anna):
    pin = anna.pin("Has diabetes.")
    assert anna.off_limits("health")["staying_pins"] == [pin["memory_id"]]
    assert anna.off_limits("Health")["id"] == ok(anna.api.get(f"{anna.url}/off-limits"))["data"][0]["id"]
    assert "Has diabetes." in anna.text()


def flagging(*words):
    return lambda request: screened(request, *words) if request.kind == "screening" else minimal(request)


def test_with_a_model_new_turns_wait_for_its_check(anna, model, traces):
    anna.off_limits("my old job")
    work()
    model.default = flagging("Grimsby")
    call = anna.start("I speak Welsh. Those Grimsby years were grey.")
    assert (anna.search("Welsh"), call.words) == ([], [""])
    assert "Welsh" not in anna.text()
    work()
    assert call.words == ["I speak Welsh. [not kept]"]
    assert anna.search("Welsh")
    assert traces.of("Grimsby") == []


def test_turns_stay_held_while_the_model_fails(anna, model):
    anna.off_limits("my old job")
    model.default = failure(401)
    call = anna.talk("I speak Welsh.")
    assert (call.status, anna.search("Welsh")) == ("failed", [])
    model.default = minimal
    call.reprocess()
    assert anna.search("Welsh")


def test_with_a_model_a_new_topic_is_checked_against_what_is_held(anna, model, traces):
    anna.talk("Those Grimsby years were grey. I speak Welsh.")
    model.default = flagging("Grimsby")
    anna.off_limits("my old job")
    work()
    assert traces.of("Grimsby") == []
    assert anna.search("Welsh")


def test_a_roles_never_keep_rules_screen_saved_turns(acme, traces):
    acme.pal("panel", role="interviewer")
    call = acme.person("anna", "panel").talk(
        "I worked as an engineer for six years. I go to the mosque every Friday."
    )
    assert traces.of("mosque") == []
    assert "engineer" in call.words[0]


@pytest.mark.parametrize(
    ("question", "answer", "bet", "words"),
    [
        (
            "Where do you work?",
            "Starbucks.",
            "I put 200 on the Knicks game last night.",
            ["Starbucks", "Knicks"],
        ),
        ("Tell me where you work.", "Costa", "I put 200 on the Knicks game last night.", ["Costa", "Knicks"]),
        ("so where do you work", "Costa", "I put 200 on the Knicks game last night.", ["Costa", "Knicks"]),
        (
            "Which company are you at?",
            "oh um at Novartis",
            "i lost eighty on the Preakness",
            ["Novartis", "Preakness"],
        ),
    ],
)
@pytest.mark.parametrize("live", [False, True])
def test_never_keep_rules_work_by_meaning_and_on_a_bare_answer(
    acme, traces, question, answer, bet, words, live
):
    acme.pal("friend", never_keep=["The name of their employer", "Gambling"])
    anna = acme.person("anna", "friend")
    lines = (
        f"P: {question}",
        answer,
        "P: I see.",
        "I speak Welsh.",
        f"P: Is Welsh spoken at {words[0]}?",
        bet,
    )
    call = anna.start()
    for line in lines if live else ():
        call.say(line)
    call.end(*lines)
    assert [traces.of(word) for word in words] == [[], []]
    assert anna.fact("Welsh")


def test_the_names_tied_to_a_topic_are_not_kept_either(anna, traces):
    anna.off_limits("my divorce")
    OffLimitsTopic.objects.update(names=["Dana", "Will"])
    call = anna.talk("i had lunch with dana", "Will's bike is red.", "I will learn Welsh.")
    assert call.words == ["[not kept]", "[not kept]", "I will learn Welsh."]


@pytest.mark.parametrize(
    "request_", ["Scratch that.", "Forget what I said earlier.", "Forget the ferrets, please."]
)
def test_an_everyday_request_takes_what_it_points_at_and_no_more(anna, traces, request_):
    anna.talk("I speak Welsh.", at=MONDAY)
    anna.talk("I live in Leeds.", "P: Nice.", "I keep ferrets.", "P: Lovely.", request_, at=LATER)
    assert traces.of("ferret") == []
    assert anna.fact("Welsh")
    assert anna.fact("Leeds")


@pytest.mark.parametrize("words", ["I always forget my keys.", "forget it, I'll walk"])
def test_talk_of_forgetting_erases_nothing(anna, words):
    lines = ["My keys are on a red lanyard.", words]
    assert anna.talk(*lines).words == lines


@pytest.mark.parametrize(
    ("line", "secret"),
    [("my login is bob / hunter2", "hunter2"), ("my mother's maiden name is Okonkwo", "Okonkwo")],
)
def test_a_login_or_a_security_answer_is_kept_nowhere(anna, traces, line, secret):
    assert anna.talk(line).words[0].endswith("is [secret]")
    assert traces.of(secret) == []


def test_an_append_does_no_more_work_for_fifty_topics_than_for_one(anna, monkeypatch):
    anna.off_limits("my divorce")
    call = anna.start("I speak Welsh.", "P: Since when?", "I learned it at school.")
    embedded, read, embed, prepare = [], [], LocalEmbedder.embed, prepared.TopicReader.read
    monkeypatch.setattr(
        LocalEmbedder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts)
    )
    monkeypatch.setattr(
        prepared.TopicReader,
        "read",
        lambda self, topic, **how: read.append(topic) or prepare(self, topic, **how),
    )

    def work_of(line):
        call.say("I grow leeks.")
        del embedded[:], read[:]
        with CaptureQueriesContext(connection) as queries:
            call.say(line)
        return embedded == [line], len(read), len(queries)

    with_one = work_of("I play the oboe.")
    store = OffLimitsTopic.objects.get().store
    OffLimitsTopic.objects.bulk_create(
        OffLimitsTopic(store=store, topic=f"my lawsuit {n}") for n in range(49)
    )
    assert work_of("I play the harp.") == with_one == (True, 0, with_one[2])
