from datetime import timedelta

import pytest
from django.utils import timezone

from portal.common.charts import BASELINE, PLOT_HEIGHT, Chart, Series
from tests.support.members import add_member, client_for


@pytest.fixture
def console(acme):
    return client_for(add_member(acme.account))


def headlines(console, **query):
    return {chart.title: chart.headline for chart in console.get("/console", query).context["charts"]}


def test_the_charts_count_this_accounts_activity(anna, rival, console):
    anna.talk("I am vegetarian.", "My dog is called Biscuit.")
    learned = len(anna.facts())
    anna.correct("vegetarian", "Is vegan.", "changed")
    anna.forget("Biscuit")
    anna.talk("I used to play the oboe.", at="2020-03-02T16:00:00Z")
    rival.person().talk("I live in Oslo.")
    shown = headlines(console)
    assert (shown["Conversations"], shown["Corrections and deletions"]) == ("1", "2")
    assert shown["Facts learned"] == str(learned)


def test_tokens_and_delay_come_from_the_runs_in_the_period(acme, anna, console):
    anna.talk("I am vegetarian.")
    started = timezone.now() - timedelta(days=10)
    acme.account.runs.update(
        started_at=started, created_at=started - timedelta(seconds=4), input_tokens=1200, output_tokens=34
    )
    shown = headlines(console)
    assert (shown["Model tokens"], shown["Queue delay"]) == ("1,234", "4.0 s")
    assert headlines(console, days="7")["Model tokens"] == "0"


def test_every_page_says_which_learner_is_at_work(console, settings):
    assert "Built in" in console.get("/console/audit").text
    settings.MODEL = "house-model-2"
    assert "house-model-2" in console.get("/console/audit").text


def test_bars_stack_in_proportion_and_the_peak_is_described():
    chart = Chart("Edits", "", "", ["Mon", "Tue"], [Series("A", [1, 6]), Series("B", [0, 4])])
    lower, upper = chart.columns[1].bars
    assert lower.top + lower.height == BASELINE
    assert (upper.top, upper.height) == (BASELINE - PLOT_HEIGHT, pytest.approx(PLOT_HEIGHT * 0.4))
    assert "The highest is 10, on Tue." in chart.description
