"""Choosing what goes, in the memory center and the console. Forms are sent as a browser would send them."""

from html.parser import HTMLParser
from types import SimpleNamespace

import pytest
from django.utils.timezone import now

from memory.actions.topic_clearing import set_clearing
from memory.models import OffLimitsTopic, RelatedList
from portal.center.topic_suggestions import suggested_topic
from tests.support.center import Visitor, fact_path, words_of
from tests.support.console import Staff

TOPICS = "/controls/off-limits"


class Inputs(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.sent, self.boxes = {}, {}
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "input":
            if given.get("type") == "checkbox":
                self.boxes.setdefault(given["name"], []).append(given["value"])
            if given.get("type") != "checkbox" or "checked" in given:
                self.sent.setdefault(given["name"], []).append(given.get("value", ""))


def filled(response, **changes):
    return Inputs(response).sent | changes


@pytest.fixture
def visitor(anna):
    return Visitor(anna)


@pytest.fixture
def depressed(anna):
    anna.talk("I was diagnosed with depression.", "I play the oboe.")
    anna.talk("I take antidepressants every morning.")


@pytest.fixture
def divorcing(anna):
    anna.talk("I'm going through a divorce. My wife Dana moved out.", "I play the oboe.")
    anna.talk("Dana has a red bicycle.")


@pytest.mark.parametrize("choice", ["none", "ticked", "all"])
def test_what_is_related_goes_only_if_it_is_chosen(anna, visitor, depressed, choice):
    path = fact_path(anna, "diagnosed", "forget")
    page = visitor.get(path)
    assert "antidepressants" in words_of(page).partition("may be about the same thing")[2]
    assert "also" not in filled(page)
    also = {"none": [], "ticked": Inputs(page).boxes["also"], "all": "all"}[choice]
    after = visitor.post(path, **filled(page, also=also))
    assert "Forgotten:" in words_of(after)
    assert f'href="{visitor.home}/search">Search what is left' in after.text
    assert ("antidepressants" in anna.text()) == (choice == "none")
    assert "oboe" in anna.text()


def test_all_is_the_list_on_this_page_and_not_a_later_one(anna, visitor, depressed):
    path = fact_path(anna, "diagnosed", "forget")
    page = visitor.get(path)
    anna.talk("I see a psychiatrist for my low mood.")
    assert "psychiatrist" in visitor.read(path)
    visitor.send(path, **filled(page, also="all"))
    assert "psychiatrist" in visitor.send("/search", words="mood")
    assert "antidepressants" not in anna.text()


@pytest.mark.parametrize("ref", ["nonsense", "t1.5.abc", "\x00", "not offered"])
def test_a_ref_that_was_not_offered_shows_the_list_again(anna, visitor, depressed, ref):
    ref = anna.fact("oboe")["fact_id"] if ref == "not offered" else ref
    page = visitor.send(fact_path(anna, "diagnosed", "forget"), also=ref)
    assert "out of date, so nothing was forgotten" in page
    assert "antidepressants" in page
    assert anna.facts("diagnosed")
    assert anna.facts("oboe")


def test_staff_choose_from_the_same_list(anna, depressed):
    staff, path = Staff(anna), fact_path(anna, "diagnosed", "forget")
    page = staff.get(path)
    assert "out of date" in staff.post(path, also="nonsense").text
    staff.do(path, **filled(page, also="all"))
    assert f'href="{staff.url}/search">Search what is left' in staff.get().text
    assert "depress" not in anna.text()


@pytest.mark.parametrize(
    ("said", "secret"), [("I was diagnosed with HIV.", "HIV"), ("I have herpes.", "herpes")]
)
def test_accepting_every_suggestion_tells_the_pal_no_secret(anna, visitor, said, secret):
    anna.talk(said, "I play the oboe.")
    path = fact_path(anna, secret, "never")
    named = filled(visitor.get(path))
    assert named["topic"] == [secret]
    assert "off limits now" in visitor.send(path, **filled(visitor.post(path, **named)))
    anna.talk(said)
    assert secret not in anna.text()
    assert "a private matter" in anna.text()
    assert "is told to stay away from a private matter" in visitor.read("/controls")


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Was diagnosed with breast cancer last year", "breast cancer"),
        ("“I'm going through a divorce”", "divorce"),
        ("When asked “What do you take?”: “Sertraline, mostly”", "Sertraline"),
        ("Was arrested last week", "arrested"),
        ("Has a rabbit", "rabbit"),
        ("Collects teapots", "teapots"),
    ],
)
def test_the_suggested_topic_is_the_thing_and_not_the_sentence(text, topic):
    assert suggested_topic(SimpleNamespace(text=text)) == topic


@pytest.mark.parametrize(
    ("topic", "typed", "told"),
    [
        ("Health", None, "Health"),
        ("my ex", None, "a private matter"),
        ("my ex", " ", "a private matter"),
        ("my ex", "past relationships", "past relationships"),
    ],
)
def test_the_pal_is_told_the_label(anna, visitor, topic, typed, told):
    page = visitor.post(TOPICS, topic=topic)
    visitor.send(TOPICS, **filled(page, **{"label": typed} if typed else {}))
    assert told in anna.text()
    assert "my ex" not in anna.text()


def test_a_label_without_words_is_refused_and_the_ticks_stay(anna, visitor):
    anna.talk("I have diabetes.")
    keep = anna.fact("diabetes")["fact_id"]
    again = visitor.post(TOPICS, **filled(visitor.post(TOPICS, topic="Health"), label="?!", keep=keep))
    assert "no words here" in words_of(again)
    assert filled(again)["keep"] == [keep]
    assert not OffLimitsTopic.objects.exists()


def test_the_person_is_warned_about_an_allergy_and_can_keep_it(anna, visitor):
    anna.talk("I have diabetes.", "I'm allergic to peanuts.")
    page = visitor.post(TOPICS, topic="Health")
    warning = words_of(page).partition("matter for your safety")[2].partition("memories")[0]
    assert "peanuts" in warning
    assert "out of date" in visitor.send(TOPICS, **filled(page, keep="nonsense"))
    allergy = anna.fact("peanuts")["fact_id"]
    visitor.send(TOPICS, **filled(page, keep=allergy))
    assert "peanuts" in anna.text()
    assert "diabetes" not in anna.text()
    assert filled(visitor.post(TOPICS, topic="Health"))["keep"] == [allergy]


def test_a_topic_covers_the_ticked_names_until_they_are_unticked(anna, visitor, divorcing):
    page = visitor.post(TOPICS, topic="my divorce")
    assert filled(page)["names"] == ["Dana"]
    visitor.send(TOPICS, **filled(page))
    anna.talk("Dana has a blue canoe.")
    assert "Dana" not in anna.text() + visitor.send("/search", words="canoe")
    assert "Also covers: Dana" in visitor.read("/controls")
    assert "Also covers: Dana" in visitor.send("/controls/download.html")
    assert "Also covers: Dana" in Staff(anna).read()
    assert "Dana" not in Staff(anna, "support").with_reason().read()

    path = f"{TOPICS}/{OffLimitsTopic.objects.get().id}/change"
    after = visitor.send(path, **filled(visitor.get(path), names=[], label="family matters"))
    assert "Dana" not in after
    assert "family matters" in anna.text()
    anna.talk("Dana has a green kayak.")
    assert "green kayak" in visitor.send("/search", words="kayak")
    assert "Changed an off-limits topic" in visitor.read("/controls/history")


def test_unticking_a_name_shows_what_would_go_before_anything_does(anna, visitor, divorcing):
    page = visitor.post(TOPICS, topic="my divorce")
    assert "bicycle" in words_of(page).partition("forgotten for good")[2].partition("is told")[0]
    again = visitor.post(TOPICS, **filled(page, names=[]))
    assert "Nothing was forgotten yet" in words_of(again)
    assert "bicycle" not in words_of(again).partition("is told")[0]
    assert Inputs(again).boxes["names"] == ["Dana"]
    assert not OffLimitsTopic.objects.exists()
    visitor.send(TOPICS, **filled(again))
    assert OffLimitsTopic.objects.get().names == []
    assert "red bicycle" in visitor.send("/search", words="bicycle")


def test_allowing_a_topic_deletes_its_names(anna, visitor, divorcing):
    path = f"{TOPICS}/{anna.off_limits('my divorce')['id']}/allow"
    assert "deleted with it: Dana" in visitor.read(path)
    assert "Dana" not in visitor.send(path)


def test_the_choices_hold_in_a_history_too_long_to_clear_at_once(anna, visitor, divorcing, monkeypatch):
    monkeypatch.setattr("memory.actions.topics.READ_WHOLE", 0)
    page = visitor.post(TOPICS, topic="my divorce")
    after = visitor.send(TOPICS, **filled(page, keep=anna.fact("divorce")["fact_id"]))
    assert "Forgotten:" in after
    assert "Also covers: Dana" in after
    assert anna.facts("divorce")
    assert "Nothing found" in visitor.send("/search", words="bicycle")


@pytest.mark.parametrize("read_whole", [0, 1000])
def test_never_bring_this_up_spares_a_mention_that_is_kept(anna, visitor, monkeypatch, read_whole):
    monkeypatch.setattr("memory.actions.topics.READ_WHOLE", read_whole)
    anna.talk("I was diagnosed with depression.")
    anna.talk("My depression is worse in winter.")
    path = fact_path(anna, "diagnosed", "never")
    page = visitor.post(path, topic="depression")
    visitor.send(path, **filled(page, keep=anna.fact("winter")["fact_id"]))
    assert not anna.facts("diagnosed")
    assert "worse in winter" in anna.text()


def test_the_pages_say_when_a_topic_is_still_being_cleared(anna, visitor):
    anna.off_limits("teapots")
    assert "being cleared" not in visitor.read("/controls")
    set_clearing(OffLimitsTopic.objects.get(), now())
    for page in (visitor.read(), visitor.read("/controls"), visitor.read("/timeline"), Staff(anna).read()):
        assert "being cleared out" in page


@pytest.mark.parametrize("answer", [{"also": "all"}, {"keep": "all"}])
def test_what_a_spoken_request_left_is_offered_once(anna, visitor, depressed, answer):
    assert "Choose what goes" not in visitor.read()
    anna.talk("Please forget what I said about my depression.")
    assert "Choose what goes" in visitor.read()
    page = visitor.get("/forget-too")
    assert "antidepressants" in words_of(page)
    assert "depression" not in words_of(page)
    assert "Nothing is ticked" in visitor.send("/forget-too", **filled(page))
    assert "out of date" in visitor.send("/forget-too", **filled(page, also=anna.fact("oboe")["fact_id"]))
    assert "Choose what goes" not in visitor.send("/forget-too", **filled(page, **answer))
    assert ("antidepressants" in anna.text()) == ("keep" in answer)
    assert "oboe" in anna.text()
    assert not RelatedList.objects.exists()
    assert "related things" in visitor.read("/controls/history")
    assert "Related" in Staff(anna).read("/audit")
