import pytest

from tests.support.api import MONDAY, ok, work


def served(person, word):
    timeline = [event for kind in ("conversation", "rollup") for event in person.events(word, kind=kind)]
    hits = [hit for hit in person.search(word) if word in str(hit)]
    return (
        person.facts(word, history="true")
        + timeline
        + hits
        + [line for line in person.text().splitlines() if word in line]
    )


@pytest.mark.parametrize(
    ("said", "wrong", "right"),
    [("I play the viola.", "viola", "Plays the violin"), ("um i live in bergen", "ergen", "Lives in Bremen")],
)
def test_a_wrong_fact_is_no_longer_served_and_the_correction_survives(anna, said, wrong, right):
    call = anna.talk(said, "I speak Welsh.", at=MONDAY)
    for day, line in enumerate(["I love hiking.", "I keep bees.", "I have a cat."], 10):
        anna.talk(line, at=f"2026-03-{day}T10:00:00Z")
    assert anna.events(wrong, kind="rollup")
    corrected = anna.correct(wrong, right, "wrong")
    assert (corrected["origin"], corrected["sources"]) == ("corrected", [])
    assert served(anna, wrong) == []
    call.reprocess()
    anna.talk(said, "I speak Welsh.", at=MONDAY, conversation_id=call.id)
    assert served(anna, wrong) == []
    assert anna.fact(right)["current"]
    assert anna.fact("Welsh")


def test_a_wrong_fact_leaves_what_is_true_of_someone_else(anna):
    anna.talk(
        "I play the viola.", "P: The viola suits you.", "My sister teaches the viola in Oslo.", at=MONDAY
    )
    anna.correct("Plays the viola", "Plays the violin", "wrong")
    assert "viola" in anna.fact("sister")["sources"][0]["quote"]
    assert not anna.search("viola", roles=["assistant"], kinds=["turn"])


def test_forgetting_a_corrected_fact_takes_the_struck_words_too(anna, traces):
    anna.talk("I play the viola.", "P: The viola suits you.")
    anna.correct("viola", "Plays the cello", "wrong")
    anna.forget("cello")
    assert traces.of("viola") == traces.of("cello") == []


def test_a_changed_fact_stays_as_history_and_reprocessing_does_not_revive_it(anna):
    call = anna.talk("I live in Leeds.", at=MONDAY)
    new = anna.correct("Leeds", "Lives in York", "changed")
    call.reprocess()
    old = anna.fact("Leeds", history="true")
    assert (old["current"], old["replaced_by"]) == (False, new["fact_id"])
    assert [fact["text"] for fact in anna.facts()] == ["Lives in York"]
    assert "Leeds" not in anna.text()


def test_only_the_persons_later_words_replace_a_correction(anna):
    anna.talk("I live in Leeds.", at=MONDAY)
    anna.correct("Leeds", "Lives in York", "changed")
    anna.talk("I live in Hull.", at="2026-04-01T10:00:00Z")
    anna.talk("P: You live in Bath, I believe.", "mm")
    assert [fact["text"] for fact in anna.facts()] == ["Lives in York"]
    anna.talk("I live in Derby now.")
    assert [fact["text"] for fact in anna.facts()] == ["Lives in Derby"]


@pytest.mark.parametrize("reason", ["wrong", "changed"])
def test_an_events_corrected_date_moves_its_follow_up_for_good(anna, reason):
    call = anna.talk("I have a board meeting on Thursday.", at=MONDAY)
    url = f"{anna.url}/timeline/{anna.event('board')['event_id']}"
    ok(anna.api.patch(url, {"starts_on": "2026-03-12", "reason": reason}))
    call.reprocess()
    assert anna.follow_ups("2026-03-06T10:00:00Z") == []
    assert len(anna.follow_ups("2026-03-13T10:00:00Z")) == 1
    assert len(anna.events("board")) == (1 if reason == "wrong" else 2)


def test_a_corrected_summary_survives_reprocessing(anna):
    call = anna.talk("How do I descale a samovar?", "P: With vinegar.")
    url = f"{anna.url}/timeline/{anna.event('', kind='conversation')['event_id']}"
    ok(anna.api.patch(url, {"text": "Asked about a kettle."}))
    call.reprocess()
    work()
    assert anna.event("", kind="conversation")["text"] == "Asked about a kettle."


def test_a_correction_needs_its_reason(anna):
    anna.talk("I live in Leeds.")
    answer = anna.api.patch(f"{anna.url}/profile/{anna.fact('Leeds')['fact_id']}", {"text": "Lives in York"})
    assert "reason" in answer.json()["fields"]
