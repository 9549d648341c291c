from tests.support.api import MONDAY
from tests.support.console import words_of


def fact_path(anna, word):
    return f"/facts/{anna.fact(word)['fact_id']}"


def test_the_profile_shows_each_fact_with_its_words_and_earlier_values(anna, developer):
    anna.talk("I live in Leeds.", at="2026-01-05T10:00:00Z")
    anna.talk("I live in York these days.", at=MONDAY)
    page = developer.read()
    assert "I live in York these days" in page
    assert "1 earlier value Lives in Leeds" in page
    assert "York" not in developer.read(show="history")
    assert "I live in Leeds" in developer.read(show="history")
    assert "Earlier values Lives in Leeds" in developer.read(fact_path(anna, "York"))


def test_a_fact_that_contradicts_a_pin_is_shown_as_a_conflict(anna, developer):
    anna.pin("Reads at grade 3.")
    anna.talk("I read at grade 8. I live in Leeds.")
    conflicts = developer.read(show="conflicts")
    assert "Not served: a pin says otherwise. Reads at grade 3." in conflicts
    assert "grade 8" in conflicts
    assert "Leeds" not in conflicts
    assert "Overrules 1 fact" in developer.read("/pins")


def test_a_wrong_fact_goes_and_a_changed_one_stays_as_history(anna, developer):
    anna.talk("I play the viola. I live in Leeds.")
    developer.do(fact_path(anna, "viola") + "/correct", text="Plays the violin", reason="wrong", version=1)
    developer.do(fact_path(anna, "Leeds") + "/correct", text="Lives in York", reason="changed", version=1)
    assert {fact["text"] for fact in anna.facts(history="true")} == {
        "Plays the violin",
        "Lives in York",
        "Lives in Leeds",
    }


def test_two_people_correcting_one_fact_get_a_conflict_and_lose_nothing(anna, developer):
    anna.talk("I play the viola.")
    path = fact_path(anna, "viola") + "/correct"
    anna.correct("viola", "Plays the cello", "wrong")
    refused = developer.post(path, text="Plays the violin", reason="wrong", version=1)
    assert "Someone else changed this" in words_of(refused)
    assert "Plays the cello" in words_of(refused)
    assert "Plays the violin" in words_of(refused)
    assert anna.fact("cello")
    developer.do(
        path, text="Plays the violin", reason="wrong", version=refused.context["form"]["version"].value()
    )
    assert anna.fact("violin")


def test_a_refused_correction_keeps_what_was_typed(anna, developer):
    anna.talk("I play the viola.")
    anna.off_limits("divorce")
    refused = developer.post(
        fact_path(anna, "viola") + "/correct", text="Is getting a divorce", reason="wrong", version=1
    )
    assert "Is getting a divorce This is about a subject that is never kept" in words_of(refused)


def test_forgetting_is_previewed_and_then_says_what_went(anna, developer):
    anna.talk("I collect teapots.", "P: How many teapots do you have?", "I live in Leeds.")
    path = fact_path(anna, "teapots") + "/forget"
    preview = developer.read(path)
    assert "How many teapots do you have?" in preview
    assert "Leeds" not in preview
    developer.do(path)
    assert "Forgotten: 1 memory" in developer.get().text
    assert "teapot" not in anna.text()


def test_an_event_can_be_moved_dismissed_and_forgotten(anna, developer):
    developer.do("/timeline/new", text="Driving test", kind="plan", starts_on="2099-03-05")
    assert "Coming up" in developer.read("/timeline")
    path = f"/timeline/{anna.event('Driving')['event_id']}"
    form = {"text": "Driving test", "reason": "wrong", "version": 1, "starts_on": "2099-03-09"}
    assert "cannot end before" in words_of(developer.post(f"{path}/correct", **form, ends_on="2099-03-01"))
    developer.do(f"{path}/correct", **form)
    assert anna.follow_ups("2099-03-07T12:00:00Z") == []
    assert anna.follow_ups("2099-03-10T12:00:00Z") == ["Driving test"]
    developer.do(f"{path}/dismiss")
    assert anna.follow_ups("2099-03-10T12:00:00Z") == []
    developer.do(f"{path}/forget")
    assert not anna.events()


def test_a_summary_is_corrected_with_no_dates_or_reason_asked(anna, developer):
    anna.talk("I live in Leeds.")
    path = f"/timeline/{anna.event('', kind='conversation')['event_id']}/correct"
    assert "It has changed" not in developer.read(path)
    developer.do(path, text="Talked about home.", reason="wrong", version=1)
    assert "Talked about home." in developer.read("/timeline", show="summaries")


def test_a_fact_is_added_unless_the_store_is_paused(anna, developer):
    developer.do("/facts/new", text="Is left-handed", section="identity")
    assert anna.fact("left-handed")["origin"] == "stated"
    anna.set(paused=True)
    assert "Resume it first" in words_of(developer.post("/facts/new", text="Is tall", section="identity"))
