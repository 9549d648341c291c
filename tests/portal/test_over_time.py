"""The charts of measures, skills and themes, in the center and the console."""

import re
from html import unescape

import pytest

from memory.models import TimelineEvent
from tests.support.api import ok
from tests.support.center import Visitor, words_of
from tests.support.console import Staff
from tests.support.over_time import add_daily_readings, on, post_attempt, post_reading

PAGE = "/over-time"


@pytest.fixture
def visitor(anna):
    return Visitor(anna)


def points(response):
    """Each point of the page's charts: its link, its label, and where it is drawn."""
    found = re.findall(r'<a href="([^"]+)" aria-label="([^"]+)".*?cx="(.+?)%" cy="(.+?)"', response.text)
    return [(unescape(url), unescape(label), float(x), float(y)) for url, label, x, y in found]


def values(memory):
    (only,) = ok(memory.api.get(f"{memory.url}/measures"))["data"]
    return [round(reading["value"], 2) for reading in only["readings"]]


def correction(event_id, **fields):
    return {"version": TimelineEvent.objects.get(id=event_id).version, "day": "2025-03-01", **fields}


def test_a_point_leads_to_its_words_in_the_center_and_the_console(anna, visitor):
    anna.talk("I ran the 5k in 31:05 today.", at=on(1))
    anna.talk("I ran the 5k in 28:30 today.", at=on(9))

    for reader in (visitor, Staff(anna)):
        slower, faster = points(reader.get(PAGE))
        assert (slower[1], faster[1]) == ("1 March 2025: 31:05", "9 March 2025: 28:30")
        assert slower[2] < faster[2]
        assert slower[3] < faster[3]
        path, _, anchor = faster[0].partition("#")
        assert "5k" not in path.partition("?")[2]
        row = re.search(rf'(?s)<tr id="{anchor}".*?</tr>', reader.client.get(path).text)[0]
        assert re.search(r"<q.*28:30.*</q>", row)
        assert "31:05" not in row


@pytest.mark.parametrize(
    "series", [[7], [7, 7, 7], [-3, 0, 1e14], [0.001, 0.002], [1e-300, 1e-12], [5, 6] * 20]
)
def test_any_series_is_drawn_inside_its_picture_with_its_points_apart(anna, visitor, series):
    add_daily_readings(anna, "level", series)

    drawn = points(page := visitor.get(PAGE))

    assert int(re.search(r'class="levels" width="(\d+)"', page.text)[1]) < 100
    assert len({x for _, _, x, _ in drawn}) == len(series)
    assert len({y for _, _, _, y in drawn}) > 1 or len(set(series)) == 1
    assert all(0 <= x <= 100 and 0 < y < 130 for _, _, x, y in drawn)


def test_a_long_series_keeps_the_page_small_and_every_point_within_reach(anna, visitor):
    add_daily_readings(anna, "steps", range(1000, 1700))

    overview = visitor.get(PAGE)
    first, *_, last = points(overview)

    assert len(overview.content) < 40_000
    assert ("1000" in first[1], "1699" in last[1]) == (True, True)
    path, _, anchor = first[0].partition("#")
    oldest = visitor.client.get(path)
    assert f'<tr id="{anchor}"' in oldest.text
    assert {f"{value}" for value in range(1000, 1025)} <= {label[-4:] for _, label, _, _ in points(oldest)}
    assert f'<tr id="{anchor}"' in visitor.client.get(re.sub(r"page=\d+", "page=999", path)).text


def test_many_measures_are_paged(anna, visitor):
    for number in range(14):
        add_daily_readings(anna, f"gauge {number}", [number])

    assert "See all 14 measures" in visitor.read(PAGE)
    assert len(points(visitor.get(f"{PAGE}?show=measures&page=2"))) == 2
    assert "Nothing more here" in visitor.read(f"{PAGE}?show=measures&page=3")


@pytest.mark.parametrize(
    ("unit", "typed", "kept"),
    [
        ("minutes", "28:30", 28.5),
        ("minutes", "1:02:30", 62.5),
        ("hours", "7:30", 7.5),
        ("hrs", "7:30", 7.5),
        ("mi", "8k", 4.97),
        ("hours a night", "7 hours a night", 7),
        ("步", "6000步", 6000),
        ("£", "£-40", -40),
        ("copies", "1234567890", 1234567890),
        ("kg", "12 stone 4", 78.02),
        ("/10", "seven", 7),
        ("steps", "8,000 steps", 8000),
        ("°C", "-2.5", -2.5),
    ],
)
def test_a_value_is_corrected_as_people_write_it(anna, visitor, unit, typed, kept):
    post_reading(anna, "gauge", 5, unit, day=1)
    wrong = post_reading(anna, "gauge", 6, unit, day=2)

    said = visitor.send(f"/events/{wrong}/wrong", **correction(wrong, value=typed, day="2025-03-02"))

    assert "Corrected." in said
    assert values(anna) == [5, kept]


@pytest.mark.parametrize("typed", ["", "lots", "nan", "1e999", "82, 5", "80 or 81", "3 minutes", "84 kg"])
def test_a_value_that_cannot_be_used_is_refused_and_stays_in_the_form(anna, visitor, typed):
    wrong = post_reading(anna, "weight", 84, "kg", day=1)
    post_reading(anna, "weight", 83, "kg", day=2)

    for answer in (
        visitor.post(f"/events/{wrong}/wrong", **correction(wrong, value=typed)),
        Staff(anna).post(f"/timeline/{wrong}/correct", **correction(wrong, value=typed)),
    ):
        assert answer.context["form"].errors
        assert answer.context["form"]["value"].value() == typed
    assert values(anna) == [84, 83]


def test_a_reading_moves_to_another_day_and_a_stale_form_is_refused(anna):
    moved, staff = post_reading(anna, "weight", 84, "kg", day=1), Staff(anna)
    post_reading(anna, "weight", 83, "kg", day=2)
    stale = correction(moved, value="90")

    staff.do(f"/timeline/{moved}/correct", **correction(moved, value="85", day="2025-03-05"))

    assert staff.post(f"/timeline/{moved}/correct", **stale).context["form"].errors
    assert values(anna) == [83, 85]


def test_a_skill_shows_its_review_which_follows_a_corrected_outcome(anna, visitor):
    def review():
        (skill,) = ok(anna.api.get(f"{anna.url}/skills"))["data"]
        assert re.search(f'Review due since <time datetime="{skill["review_on"]}"', visitor.get(PAGE).text)
        return skill["review_on"]

    post_attempt(anna, "Ratios", "helped", 1, helped_by="a bar model")
    wrong = post_attempt(anna, "Ratios", "struggled", 5)
    before = review()
    assert "What helped: a bar model" in visitor.read(PAGE)

    visitor.send(f"/events/{wrong}/wrong", **correction(wrong, outcome="managed", day="2025-03-05"))

    assert review() > before
    assert "Managed on 5 March 2025" in visitor.read(PAGE)


def test_an_observation_is_marked_and_can_be_removed(acme):
    pupil = acme.person_of("tutor")
    pupil.talk("Hi.", "P: You got the long division on your own.", at=on(3))
    visitor = Visitor(pupil)
    ((url, label, _, _),) = points(visitor.get(PAGE))

    assert "noticed" in label
    assert "Observed" in Staff(pupil).read(PAGE)
    assert "No, remove it" in words_of(visitor.client.get(url))
    assert "Nothing to draw yet" in visitor.send(f"/events/{url.partition('#point-')[2]}/reject")


def test_a_point_marked_as_wrong_leaves_the_chart_until_that_is_undone(anna, visitor):
    post_reading(anna, "weight", 84, "kg", day=1)
    wrong = post_reading(anna, "weight", 48, "kg", day=2)

    ((url, *_),) = points(visitor.post(f"/events/{wrong}/mark-wrong"))

    assert "You marked this as wrong" in words_of(visitor.client.get(url))
    assert len(points(visitor.post(f"/events/{wrong}/confirm"))) == 2


def test_a_wrong_point_stays_in_its_table_whatever_it_was_called(anna, visitor):
    post_reading(anna, "resting heart rate", 62, "bpm", day=1)
    post_attempt(anna, "Adding fractions", "helped", 1)
    for wrong in (
        post_reading(anna, "pulse", 26, "bpm", 2),
        post_attempt(anna, "Fraction addition", "managed", 2),
    ):
        visitor.post(f"/events/{wrong}/mark-wrong")

    drawn = points(overview := visitor.get(PAGE))

    assert (len(drawn), overview.text.count('class="track-name"')) == (2, 2)
    assert all("<del>" in visitor.client.get(url).text for url, *_ in drawn)
    assert "1 measure 1 skill" in visitor.read()


def test_readings_keep_their_order_when_the_clocks_go_back_and_a_name_its_case(anna, visitor):
    ok(anna.api.put("/v2/participants", {"timezone": "Europe/London"}, participant_tag=anna.tag))
    for value, at in ((61, "2025-10-26T00:50:00Z"), (58, "2025-10-26T01:10:00Z")):
        ok(anna.api.post(f"{anna.url}/measures", {"name": "eGFR", "value": value, "at": at}))

    assert "eGFR 58 on 26 October 2025" in visitor.read(PAGE)


def test_forgetting_the_last_point_leaves_no_trace_and_its_link_still_opens(anna, visitor, traces):
    only = post_reading(anna, "zither practice", 20, "minutes")
    ((url, *_),) = points(visitor.get(PAGE))
    assert "1 measure" in visitor.read()
    assert "Nothing is remembered" not in visitor.read()
    assert "20 minutes" in visitor.send("/search", words="zither")
    assert "20 minutes" in visitor.send("/controls/download.html")

    visitor.send(f"/events/{only}/forget")

    assert "Nothing to draw yet" in words_of(visitor.client.get(url))
    assert traces.of("zither") == []


def test_support_reads_after_a_reason_and_is_offered_no_change(anna):
    post_reading(anna, "weight", 84, "kg")
    support = Staff(anna, "support")
    assert support.get(PAGE).status_code == 302

    ((url, *_),) = points(support.with_reason().get(PAGE))

    page = support.client.get(url).text
    assert "/flag" in page
    assert "/correct" not in page
    assert "/forget" not in page
