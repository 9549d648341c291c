from datetime import timedelta

import pytest
from django.utils.timezone import now

from memory.models import PinnedMemory, ProfileFact, Turn
from memory.search.index import index_turns
from tests.support.api import MONDAY, ok, work
from tests.support.queries import statements

FILLER = [
    "I spent the afternoon repainting the garden fence.",
    "Yesterday I bought 3 lamps for the hallway.",
    "The bus was late again and I missed the start of the film.",
    "I will call the plumber about it soon.",
    "Plan C is to learn the language by reading novels.",
]


def texts(hits):
    return [hit["text"] for hit in hits]


def turns(memory, query, **fields):
    return texts(memory.search(query, kinds=["turn"], **fields))


def remember(memory, text):
    return ok(memory.api.post(f"{memory.url}/profile", {"text": text}))


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("我周末喜欢做陶艺", "陶艺"),
        ("週末は京都で陶芸をしています", "京都"),
        ("ฉันชอบกินส้มตำมาก", "ส้มตำ"),
        ("We met at the little café by the bridge.", "cafe"),
        ("My teacher is Senor Munoz.", "Muñoz"),
        ("At work I mostly write C++ these days.", "C++"),
        ("The tests are in C# now.", "c#"),
        ("Will is my oldest friend.", "Will"),
        ("I had lunch with Will.", "Who is Will?"),
        ("She runs the IT desk.", "IT"),
        ("The order number is QX-40417.", "40417"),
    ],
)
def test_a_word_is_found_however_it_is_written(anna, said, query):
    anna.talk(*FILLER, "今天天气很好我们去公园散步", said)
    assert turns(anna, query)[0] == said


def test_a_turn_is_found_by_meaning_with_no_word_in_common(anna):
    anna.talk(*FILLER, "Our puppy chewed the sofa.")
    assert turns(anna, "dog damaged furniture")[0] == "Our puppy chewed the sofa."


def test_something_said_in_passing_in_unpunctuated_speech_is_found(anna):
    said = (
        "so the quarterly report is nearly done and the finance people want two more charts in it "
        "oh and i took my puppy to the vet and the slides still need a new template before the review"
    )
    anna.talk(*FILLER, said)
    assert turns(anna, "dog's health")[0] == said


def test_a_turn_is_found_by_keyword_before_it_has_a_vector(anna):
    anna.start("My greenhouse is full of okra.")
    answer = ok(anna.api.post(f"{anna.url}/search", {"query": "okra"}))
    assert texts(answer["data"]) == ["My greenhouse is full of okra."]
    assert answer["keywords_only"]


def test_a_hit_names_its_place_its_neighbours_and_the_parts_of_its_score(anna):
    call = anna.talk("S: Be kind.", "P: Where do you sail?", "Mostly on Windermere.", "P: Lovely.", at=MONDAY)
    hit = anna.search("Windermere", kinds=["turn"])[0]
    assert (hit["conversation_id"], hit["position"], hit["role"]) == (call.id, 2, "user")
    assert hit["said_at"] == MONDAY
    assert hit["before"] == {"position": 1, "role": "assistant", "text": "Where do you sail?"}
    assert hit["after"]["text"] == "Lovely."
    assert sum(hit["score_parts"].values()) == pytest.approx(hit["score"], abs=0.001)


def test_kinds_roles_and_limit_narrow_the_hits(anna):
    anna.talk("I keep bees.", "P: Bees need water in summer.")
    ok(anna.api.post(f"{anna.url}/timeline", {"kind": "milestone", "text": "First honey from the bees"}))
    assert {hit["kind"] for hit in anna.search("bees")} == {"turn", "fact", "event"}
    assert {hit["kind"] for hit in anna.search("bees", kinds=["fact"])} == {"fact"}
    assert turns(anna, "bees", roles=["assistant"]) == ["Bees need water in summer."]
    assert len(anna.search("bees", limit=2)) == 2


def test_since_and_until_cut_off_but_at_does_not(anna):
    for month in (1, 2, 3):
        anna.talk(f"The ferry was full in month {month}.", at=f"2026-0{month}-10T12:00:00Z")
    bounds = {"since": "2026-02-01T00:00:00Z", "until": "2026-02-10T12:00:00Z"}
    assert turns(anna, "ferry", **bounds) == ["The ferry was full in month 2."]
    assert {hit["said_at"][:7] for hit in anna.search("ferry", **bounds)} == {"2026-02"}
    assert len(turns(anna, "ferry", at="2025-01-01T00:00:00Z")) == 3


def test_a_date_in_the_query_lifts_that_time_and_hides_no_other(anna):
    anna.talk("I cooked a risotto.", at="2026-03-12T18:00:00Z")
    anna.talk("I cooked a curry.", at="2026-05-18T18:00:00Z")
    at = "2026-06-01T09:00:00Z"
    assert turns(anna, "What did I cook in March?", at=at) == ["I cooked a risotto.", "I cooked a curry."]
    assert turns(anna, "What did I cook two weeks ago?", at=at)[0] == "I cooked a curry."


def test_a_date_in_the_query_lifts_an_event_that_is_about_that_day(anna):
    for text, day in (
        ("Appointment with the optician", "2026-06-02"),
        ("Appointment at the bank", "2026-07-20"),
    ):
        ok(anna.api.post(f"{anna.url}/timeline", {"kind": "plan", "text": text, "starts_on": day}))
    assert "optician" in anna.search("appointment tomorrow", at="2026-06-01T09:00:00Z")[0]["text"]
    assert "bank" in anna.search("appointment next month", at="2026-06-01T09:00:00Z")[0]["text"]


@pytest.mark.parametrize("speaker", ["", "P: "])
def test_a_very_long_turn_is_found_once_and_served_as_the_passage_that_matches(anna, speaker):
    padding = "The committee went over the minutes line by line. " * 150
    anna.talk(*FILLER, f"{speaker}{padding}The spare key is under the marrow. {padding}")
    (text,) = [text for text in turns(anna, "marrow") if "committee" in text]
    assert "under the marrow" in text
    assert len(text) < 2500


def test_stores_never_mix(acme, rival, anna):
    anna.talk("I breed axolotls.")
    assert acme.person("ben").search("axolotls") == []
    assert rival.person("anna").search("axolotls") == []
    assert rival.post(f"{anna.url}/search", {"query": "axolotls"}).status_code == 404


def test_a_paused_store_serves_nothing_and_loses_nothing(anna):
    anna.talk("I breed axolotls.")
    anna.set(paused=True)
    assert anna.search("axolotls") == []
    anna.set(paused=False)
    assert anna.search("axolotls")


def test_what_is_forgotten_is_not_found_by_word_or_by_meaning(anna):
    anna.talk("I collect teapots.", "P: Teapots are a fine thing to collect.", "I live in Leeds.")
    assert "teapot" in str(anna.search("crockery collection")).lower()
    anna.forget("teapots")
    for query in ("teapots", "crockery collection", "Leeds"):
        assert "teapot" not in str(anna.search(query)).lower()


def test_words_that_were_called_wrong_are_neither_matched_nor_served(anna):
    anna.talk("I play the viola.", "I live in Leeds.")
    anna.correct("viola", "Plays the violin", "wrong")
    work()
    hits = anna.search("viola") + anna.search("Leeds")
    assert "Plays the violin" in texts(hits)
    assert "viola" not in str(hits)


def test_a_held_turn_is_neither_a_hit_nor_a_neighbour(anna):
    anna.start("I swim at the lido.", "My ex swims there too.")
    Turn.objects.filter(position=1).update(held=True)
    (hit,) = anna.search("swim")
    assert (hit["text"], hit["after"]) == ("I swim at the lido.", None)
    index_turns(list(Turn.objects.all()))
    assert not Turn.objects.get(position=1).passages.exists()


def test_replaced_and_lapsed_facts_are_left_out(anna):
    remember(anna, "Works at the bakery")
    anna.correct("bakery", "Works at the library", "changed")
    ProfileFact.objects.filter(id=remember(anna, "Works nights")["fact_id"]).update(valid_until=now())
    assert texts(anna.search("works")) == ["Works at the library"]


def test_a_fact_that_a_pin_contradicts_is_served_only_once_the_pin_has_expired(anna):
    remember(anna, "Reads at grade 8")
    pin_id = anna.pin("Reads at grade 3.")["memory_id"]
    ProfileFact.objects.update(contradicts=pin_id)
    assert anna.search("reads") == []
    PinnedMemory.objects.update(expires_at=now() - timedelta(days=1))
    assert texts(anna.search("reads")) == ["Reads at grade 8"]


def test_a_group_serves_no_turns_and_nothing_from_a_member_who_has_paused(acme, anna):
    anna.talk("We finished chapter 4. My parents are splitting up.", group_tags=["class"])
    group = acme.group("class")
    hits = group.search("chapter") + group.search("parents")
    assert "chapter 4" in str(hits)
    assert "parents" not in str(hits)
    assert "turn" not in {hit["kind"] for hit in hits}
    anna.set(paused=True)
    assert group.search("chapter") == []


def test_a_conversation_with_memory_off_is_served_nothing(anna):
    anna.talk("I breed axolotls.")
    assert anna.search("axolotls", conversation_id=anna.start(memory="off").id) == []
    assert anna.search("axolotls", conversation_id=anna.start(memory="read_only").id)


@pytest.mark.parametrize(
    "query",
    [
        "bees\x00",
        "bees \ud83d",
        "<|endoftext|> bees",
        "bees'; DROP TABLE x; --",
        "%s %(a)s bees",
        "bees " * 800,
        "bees 999 years ago on 31 February 0000",
    ],
    ids=range(7),
)
def test_an_odd_query_is_only_text(anna, query):
    anna.talk("I keep bees.")
    assert "I keep bees." in turns(anna, query)


def test_a_query_with_no_keywords_does_not_fail(anna):
    anna.talk("?!", "to be or not to be")
    assert turns(anna, "to be or not to be") == ["to be or not to be"]
    assert anna.api.post(f"{anna.url}/search", {"query": "???"}).status_code == 200


@pytest.mark.parametrize("body", [{}, {"query": " "}, {"query": "a" * 4001}, {"query": "a", "limit": 101}])
def test_a_bad_request_names_its_field(anna, body):
    answer = anna.api.post(f"{anna.url}/search", body)
    assert answer.status_code == 400
    assert set(answer.json()["fields"]) == {"limit" if "limit" in body else "query"}


@pytest.mark.parametrize("conversations", [1, 8])
def test_a_search_makes_the_same_few_queries_at_any_size(anna, conversations):
    for _ in range(conversations):
        anna.talk("I keep bees.", "P: Good for the bees.")
    with statements() as queries:
        hits = anna.search("bees", limit=100)
    assert {hit["kind"] for hit in hits} == {"turn", "fact", "event"}
    # The key, the store, the two scans, one for each kind, and the delivery.
    assert len([query for query in queries if "last_used_at" not in query]) == 8
