import pytest

from tests.support.api import work
from tests.support.members import add_member, client_for, count_queries
from tests.support.model_server import failure


@pytest.fixture
def console(acme):
    return client_for(add_member(acme.account, "developer"))


def states(console, **query):
    return [run.state for run in console.get("/console/runs", query).context["page"]]


def test_a_failed_run_shows_its_cause_and_a_retry_finishes_it(acme, anna, console, model):
    model.reply(failure(401))
    call = anna.talk("I am vegetarian.")
    assert "refused the key" in console.get("/console").text
    assert "refused the key" in console.get("/console/runs", {"state": "failed"}).text

    console.post(f"/console/runs/{acme.account.runs.get().id}/retry")
    assert (states(console, state="waiting"), states(console, state="failed")) == (["pending"], [])
    work()
    assert call.status == "consolidated"
    assert "Needs attention" not in console.get("/console").text


def test_retrying_all_reaches_only_this_accounts_failures(acme, rival, console, model):
    model.reply(*[failure(401)] * 3)
    for person in (acme.person("anna"), acme.person("ben"), rival.person("anna")):
        person.talk("I am vegetarian.")
    assert "2 runs are back in the queue." in console.post("/console/runs/retry", follow=True).text
    assert states(console) == ["pending", "pending"]
    assert rival.account.runs.get().state == "failed"


def test_a_finished_run_says_what_changed_and_cannot_be_retried(acme, anna, console):
    anna.talk("I am vegetarian.")
    assert "1 fact added" in console.get("/console/runs").text
    assert console.post(f"/console/runs/{acme.account.runs.get().id}/retry").status_code == 409


def test_a_long_list_is_paged_and_takes_no_more_queries(acme, console):
    def grow(numbers):
        for number in numbers:
            acme.person(str(number)).start("Hello.", ended=True)
        return count_queries(console, "/console/runs"), count_queries(console, "/console")

    assert grow([0]) == grow(range(1, 27))
    assert "?state=waiting&amp;page=2" in console.get("/console/runs", {"state": "waiting"}).text
    assert len(states(console, page=2)) == 2
