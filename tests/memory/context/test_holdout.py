from datetime import timedelta

import pytest
from django.utils import timezone

from memory.context import holdout
from memory.models import Conversation, Pal, Store
from tests.support.api import ok
from tests.support.holdout import run_trial
from tests.support.members import add_member, client_for


def held_out(api):
    stores = Store.objects.select_related("pal", "participant")
    return {store.participant.tag for store in stores if store.withheld_because == "held_out"}


def test_the_share_is_stable_through_erasure_and_grows_by_adding_people(acme):
    acme.pal("guide", holdout_percent=25)
    people = {f"person-{n}": acme.person(f"person-{n}") for n in range(60)}
    quarter = held_out(acme)
    assert 0 < len(quarter) < 35
    for tag in sorted(quarter)[:3]:
        ok(acme.delete(people[tag].url))
        acme.person(tag)
    assert held_out(acme) == quarter
    ok(acme.patch("/v2/pals/guide", {"holdout_percent": 50}))
    assert held_out(acme) > quarter
    ok(acme.patch("/v2/pals/guide", {"holdout_percent": 0}))
    assert held_out(acme) == set()


def test_someone_held_out_gets_pins_alone_and_their_outcome_still_counts(acme, anna, traces):
    anna.pin("Prefers large type.")
    anna.talk("I speak Welsh.")
    Store.objects.update(lot=0)
    ok(acme.patch("/v2/pals/guide", {"holdout_percent": 10}))
    call = anna.start()
    assert ("large type" in call.context, "Welsh" in call.context) == (True, False)
    call.end("I collect teapots.", "P: Lovely.")
    assert (call.state["not_saved_because"], traces.of("teapot")) == ("held_out", [])
    assert ok(acme.post(f"{call.url}/outcome", {"completed": True, "rating": 4})) == {
        "completed": True,
        "rating": 4,
    }
    assert acme.post(f"{call.url}/outcome", {}).status_code == 400
    people = {row.measure: row.people for row in holdout.compare(Pal.objects.get(), timezone.now())}
    assert people == {"completed": (0, 1), "rating": (0, 1), "length": (0, 1), "returned": (0, 0)}


def test_the_intervals_match_worked_examples():
    first, second = holdout.share([1] * 56 + [0] * 14), holdout.share([1] * 48 + [0] * 32)
    gap = holdout.difference(first, second)
    assert (gap.value, gap.low, gap.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert holdout.share([0] * 30).high == pytest.approx(0.1135, abs=1e-4)
    assert holdout.mean([1, 3] * 50).high == pytest.approx(2.197, abs=1e-3)


def test_the_comparison_tells_a_difference_from_none_and_counts_each_person_once(acme):
    pal = run_trial(acme, people=40)
    rows = {row.measure: row for row in holdout.compare(pal, timezone.now())}
    verdicts = {name: row.verdict for name, row in rows.items()}
    assert verdicts == {"completed": "higher", "rating": "unclear", "length": "lower", "returned": "higher"}
    assert (rows["completed"].people, rows["returned"].with_memory.value) == ((40, 40), 0.75)
    assert Conversation.objects.count() > 80
    early = holdout.compare(pal, timezone.now() - timedelta(days=20))
    assert early[3].verdict == "too_little_data"


def test_the_console_says_when_there_is_too_little_data_and_sets_the_share(acme):
    pal, client = run_trial(acme, people=29), client_for(add_member(acme.account, "developer"))
    assert client.get("/console/pals/guide/holdout").text.count("Too little data") == 4
    assert client.post("/console/pals/guide/holdout", {"holdout_percent": 20}).status_code == 302
    pal.refresh_from_db()
    assert pal.holdout_percent == 20
