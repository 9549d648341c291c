"""The latest state comes first, and what it overtook is marked."""

import pytest

from memory.models import Overtaking
from tests.support.api import ok, work
from tests.support.console import Staff, words_of
from tests.support.learner import note, resolved
from tests.support.model_server import fact, learned, mention
from tests.support.queries import statements
from tests.support.recall import (
    ASIDE,
    NOW,
    bare_call,
    by_mcp,
    by_tool,
    holding,
    recall,
    recall_in,
    search,
    told,
)

X200, X300 = "My router is a Nimbus X200.", "You replaced it with an X300 last week."
WHICH = "Which router have I got?"


@pytest.mark.parametrize(
    ("old", "new", "question", "news"),
    [
        ("Still no refund.", "the money's back", "Did I ever get that refund?", "money's back"),
        ("My parcel still hasn't arrived.", "It finally turned up!", "did my parcel ever come?", "turned up"),
        (X200, X300, WHICH, "X300"),
        ("Our broadband is with Virgin.", "We switched to BT.", "who is our internet provider?", "BT"),
        ("My manager is Priya.", "Priya left, I report to Tom now.", "who's my manager?", "Tom"),
    ],
)
def test_the_latest_state_comes_first_and_the_old_words_only_marked(
    either_learner, anna, old, new, question, news
):
    told(anna, old, ASIDE, new)
    for way in (recall, search, by_tool, by_mcp):
        hits = way(anna, question)
        assert news in hits[0]["text"], way
        assert not hits[0].get("overtaken")
        assert all(hit["overtaken"] for hit in hits if hit["text"] == old)
    assert holding(old, search(anna, question, kinds=["turn"]))[0]["overtaken"] is True


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I work at the library.", "I also work at the cinema now."),
        ("I drive a Corolla.", "My sister switched to a Tesla."),
        ("Still no refund.", "I'm still waiting on that refund, it's been weeks now."),
        (X200, "I moved the router upstairs."),
        ("I'm allergic to peanuts.", "I'm fine with almonds now."),
    ],
)
def test_what_can_be_true_together_is_not_overtaken(either_learner, anna, first, second):
    told(anna, first, second)
    assert holding(first, search(anna, first, kinds=["turn"]))[0]["overtaken"] is False


def test_a_matter_that_a_learner_settles_leads_to_words_with_nothing_in_common(learner, anna):
    opened, closed = "The council has not answered about the hedge.", "A man rang, and all is forgiven."
    learner.proposes(note("Council has not answered about the hedge", opened, kind="thread", follow_up=True))
    anna.talk(opened, at="2026-10-01T10:00:00Z")
    learner.proposes(resolved("hedge", closed))
    told(anna, closed)
    for way in (recall, search):
        first, *others = way(anna, "What happened about the hedge?")
        assert first["text"] == closed
        assert {hit["overtaken_reason"] for hit in others} == {"settled"}


def test_a_line_of_replaced_facts_is_followed_to_its_end(model, anna):
    said = ["My instrument is the oboe.", "It is the bassoon for me.", "Contraforte is what I have."]
    model.reply(learned(facts=[fact("Instrument is the oboe", said[0])]))
    for text, words, old in (("Has the bassoon", said[1], "oboe"), ("Has a contraforte", said[2], "bassoon")):
        model.reply(
            lambda asked, new=(text, words), old=old: learned(facts=[fact(*new, replaces=[asked.ref(old)])])
        )
    told(anna, *said)
    # As in a store that was learned before these links were kept.
    Overtaking.objects.all().delete()
    assert search(anna, "oboe", kinds=["fact"])[0]["text"] == "Has a contraforte"
    hits = search(anna, "oboe", kinds=["turn"], limit=2)
    assert [(hit["text"], hit["overtaken"]) for hit in hits] == [(said[2], False), (said[0], True)]
    assert hits[0]["score"] >= hits[1]["score"]
    assert sum(hits[0]["score_parts"].values()) == pytest.approx(hits[0]["score"], abs=0.001)


def test_a_retired_fact_leads_to_the_words_that_ended_it(model, anna):
    model.reply(learned(facts=[fact("Keeps bees", "I keep bees.")]))
    model.reply(lambda request: learned(retired=[mention(request.ref("bees"), "I sold the hives.")]))
    told(anna, "I keep bees.", "I sold the hives.")
    assert [hit["text"] for hit in recall(anna, "Do I keep bees?")] == ["I sold the hives."]


@pytest.mark.parametrize(
    "question",
    ["what router did I have before?", "What did I use before the X300?", "Which was my old router?"],
)
def test_a_question_about_the_past_finds_the_old_turn(either_learner, anna, question):
    told(anna, X200, ASIDE, X300)
    for way in (recall, search):
        first = way(anna, question)[0]
        assert "X200" in first["text"]
        assert first["overtaken"]


def test_a_successor_keeps_to_the_filters(anna):
    told(anna, X200, X300)
    (hit,) = search(anna, WHICH, kinds=["turn"], until="2026-10-05")
    assert (hit["text"], hit["overtaken"]) == (X200, True)
    assert {hit["kind"] for hit in search(anna, WHICH, kinds=["fact"])} == {"fact"}


def test_the_order_of_upload_does_not_change_what_is_latest(anna):
    anna.talk(X300, at="2026-10-20T10:00:00Z")
    anna.talk(X200, at="2026-10-01T10:00:00Z")
    assert [hit["overtaken"] for hit in search(anna, WHICH, kinds=["turn"])] == [False, True]


def test_only_the_overtaken_part_of_a_long_turn_is_marked_and_followed(anna):
    rest = "My tortoise is called Brunel and he sleeps in a box under the stairs all through the winter."
    told(anna, f"{rest} I live in Leeds.", "We moved to Bristol last month.")
    hit = search(anna, "where does the tortoise sleep", kinds=["turn"])[0]
    assert [words.rstrip(".") for words in hit["overtaken_words"]] == ["I live in Leeds"]
    assert "Bristol" in search(anna, "Do I live in Leeds?", kinds=["turn"])[0]["text"]


def test_the_pals_echo_and_a_neighbour_are_marked_too(anna):
    told(anna, [X200, "P: The Nimbus X200 is a solid box."], X300)
    (echo,) = holding("solid", search(anna, "Nimbus router"))
    assert echo["overtaken"]
    assert echo["before"]["overtaken"]


def test_recall_gives_nothing_stale_once_the_call_has_the_news(anna):
    told(anna, X200, X300)
    call = bare_call(anna)
    search(anna, "X300", limit=1, kinds=["turn"], conversation_id=call.id)
    assert recall_in(call, WHICH) == []


def test_the_mark_is_in_all_that_a_model_or_a_developer_is_shown(model, anna):
    told(anna, X200, X300)
    assert "Overtaken" in holding("X200", recall(anna, WHICH))[0]["line"]
    assert "Overtaken" in holding(X200, by_tool(anna, WHICH))[-1]["overtaken"]
    model.reply({"action": "unknown"})
    ok(anna.api.post(f"{anna.url}/ask", {"question": WHICH, "at": NOW}))
    shown = {
        item["text"]: "overtaken" in item for item in model.requests[-1].data["evidence"] if "by" in item
    }
    assert shown == {X200: True, X300: False}
    page = words_of(Staff(anna).post("/search", q=WHICH))
    assert page.index("X300") < page.index("Probably overtaken") < page.index(X200)


def test_a_search_that_finds_nothing_overtaken_makes_no_query_for_it(anna):
    told(anna, X200, X300, "I keep bees.")
    counts = []
    for query in ("bees", WHICH):
        with statements() as queries:
            search(anna, query, kinds=["turn"], limit=1)
        counts.append(len([each for each in queries if "last_used_at" not in each]))
    assert counts[0] == 6 < counts[1]


def test_forgetting_the_news_leaves_no_link_and_other_cuts_move_it(anna, traces):
    told(anna, f"I collect teapots from all over the world. {X200}", "I've got the X300 now.")
    anna.forget("teapots")
    link = Overtaking.objects.filter(reason="likely").first()
    assert link.span.of(link.turn.text).endswith(X200)
    anna.forget("X300")
    assert not Overtaking.objects.exists()
    assert traces.of("X300") == []


def test_links_go_through_an_export_and_with_their_conversation(anna, rival):
    told(anna, X200, X300)
    ok(rival.post("/v2/memory-stores/import", ok(anna.api.get(f"{anna.url}/export"))))
    work()
    copy = rival.person("anna")
    news, old = search(copy, WHICH, kinds=["turn"])
    assert (news["text"], old["overtaken"]) == (X300, True)
    ok(rival.delete(f"/v2/conversations/{news['conversation_id']}"))
    assert [hit["overtaken"] for hit in search(copy, WHICH, kinds=["turn"])] == [False]
