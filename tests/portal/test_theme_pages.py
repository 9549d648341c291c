"""A theme on its time line: its words, forgetting one of them, and dismissing it."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from memory.actions.retention import apply_retention
from tests.support.api import ok
from tests.support.center import Visitor, words_of
from tests.support.console import Staff
from tests.support.over_time import on

SAID = [
    "I spent all weekend digging my allotment in Tromsdal. The brambles had taken over half of the plot.",
    "The slugs have eaten every lettuce seedling that I planted out. I have sown another tray of them.",
    "I finally got the potatoes into the ground. My rhubarb is coming up beside the compost heap too.",
    "I built a frame for the runner beans on my plot. The soil is so much better since I dug in manure.",
]


@pytest.fixture(params=[Visitor, Staff])
def reader(request, anna):
    for week, line in enumerate(SAID):
        anna.talk(line, at=on(1 + 7 * week))
    return request.param(anna)


def conversations(memory):
    return [theme["conversations"] for theme in ok(memory.api.get(f"{memory.url}/themes"))["data"]]


def links(response, part):
    return [unescape(url) for url in re.findall(rf'href="([^"]*{part}[^"]*)"', response.text)]


def test_a_point_of_a_theme_has_its_own_words_and_is_forgotten_alone(anna, reader, traces):
    path, _, anchor = links(reader.get("/over-time"), "#point-")[0].partition("#")
    page = reader.client.get(path)
    row = re.search(rf'(?s)<tr id="{anchor}".*?</tr>', page.text)[0]
    assert ("Tromsdal" in row, "rhubarb" in row) == (True, False)
    forget = links(page, "forget-mention")[-1]
    assert "Tromsdal" in words_of(reader.client.get(forget))
    assert conversations(anna) == [4]

    for _ in range(2):
        assert reader.client.post(forget).status_code == 302

    assert conversations(anna) == [3]
    after = reader.get("/over-time")
    assert "Came up in 3 conversations" in words_of(after)
    last = links(reader.client.get(links(after, "#point-")[0]), "forget-mention")[0]
    assert "the theme goes too" in words_of(reader.client.get(last))
    assert traces.of("Tromsdal") == []


def test_the_dialog_warns_that_a_theme_whose_words_have_expired_may_go_with_one_point(anna, reader):
    ok(anna.api.patch("/v2/pals/guide", {"transcript_days": 30}))
    apply_retention(timezone.now() + timedelta(days=40))
    page = reader.client.get(links(reader.get("/over-time"), "#point-")[0])

    assert "the theme may go too" in words_of(reader.client.get(links(page, "forget-mention")[0]))


def test_a_dismissed_theme_stays_away_and_its_words_stay(anna, reader):
    (dismiss,) = links(reader.get("/over-time"), "dismiss-theme")
    assert "cannot be undone" in words_of(reader.client.get(dismiss))

    reader.client.post(dismiss)
    anna.talk("I pulled up the first carrots on my plot. The weeds grow faster than I can hoe.", at=on(30))

    assert "Nothing to draw yet" in reader.read("/over-time")
    assert anna.search("Tromsdal")
