import csv
import io
from datetime import UTC, datetime

import pytest

from memory.access.actors import PERSON, SYSTEM, Actor
from memory.actions.audit import record, record_view
from memory.actions.erasure import erase_store
from memory.actions.keys import create_key
from memory.actions.pals import create_pal
from memory.actions.stores import ensure_store, pause_store
from memory.models import Audit, AuditEntry
from portal.actions.users import actor_of
from tests.support.members import add_member, client_for, count_queries, new_member


@pytest.fixture
def owner(db):
    return new_member()


@pytest.fixture
def store(owner):
    return ensure_store(create_pal(owner.account, "tutor", actor=SYSTEM), tag="anna", actor=SYSTEM)[0]


def actions(client, **filters):
    return [line.entry.action for line in client.get("/console/audit", filters).context["lines"]]


def exported(owner, **filters):
    answer = client_for(owner).get("/console/audit.csv", filters)
    return list(csv.DictReader(io.StringIO(answer.getvalue().decode("utf-8-sig"))))


def test_the_log_is_filtered_by_actor_action_and_store(owner, store):
    record_view(store, actor=actor_of(owner.user), reason="Ticket 12")
    pause_store(store, actor=PERSON)
    client = client_for(owner)
    assert actions(client, actor=f"member:{owner.user_id}") == ["store.viewed"]
    assert actions(client, actor="person") == ["store.paused"]
    assert actions(client, action="pal.created") == ["pal.created"]
    assert actions(client, store="anna") == ["store.paused", "store.viewed", "store.created"]
    assert actions(client, store="nobody") == []


def test_a_date_filter_covers_whole_days_in_the_readers_zone(owner):
    AuditEntry.objects.create(
        account=owner.account, action="pin.added", at=datetime(2020, 3, 2, 20, tzinfo=UTC)
    )
    client, day = client_for(owner), {"since": "2020-03-03", "until": "2020-03-03"}
    assert actions(client, **day) == []
    client.cookies["zone"] = "Asia/Tokyo"
    assert actions(client, **day) == ["pin.added"]


@pytest.mark.parametrize(
    "bad", [{"until": "9999-12-31"}, {"since": "soon"}, {"store": "a\0b"}, {"actor": "key:1"}]
)
def test_a_bad_filter_is_named_and_shows_nothing(owner, bad):
    page = client_for(owner).get("/console/audit", bad)
    assert page.context["form"].errors.keys() == bad.keys()
    assert not page.context["lines"]
    assert client_for(owner).get("/console/audit.csv", bad).status_code == 400


def test_an_erased_store_keeps_its_entries_and_loses_its_name(owner, store):
    record_view(store, actor=actor_of(owner.user), reason="Asked by her aunt")
    erase_store(store, actor=SYSTEM)
    client = client_for(owner)
    assert "store.viewed" in actions(client, store=store.id)
    page = client.get("/console/audit").text
    assert ">anna<" not in page
    assert "aunt" not in page


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\t=1", "＝1"])
def test_no_exported_cell_can_become_a_formula(owner, store, text):
    key, _ = create_key(owner.account, name=text, level="read", actor=SYSTEM)
    record_view(store, actor=Actor("key", str(key.id)), reason=text)
    [row] = exported(owner, action="store.viewed")
    assert row["actor"] == row["reason"] == f"'{text}"


def test_an_export_has_every_entry_of_the_account_once_and_is_itself_recorded(owner, monkeypatch):
    monkeypatch.setattr("portal.console.audit.EXPORT_BATCH", 2)
    moment = datetime(2020, 3, 2, tzinfo=UTC)
    for number in range(5):
        AuditEntry.objects.create(account=owner.account, action="pin.added", target_id=str(number), at=moment)
    record(new_member("Harbour").account, Audit.PIN_ADDED, actor=SYSTEM)
    assert [row["target_id"] for row in exported(owner, action="pin.added")] == list("43210")
    assert actions(client_for(owner))[0] == "audit.exported"


def test_a_longer_log_takes_no_more_queries(owner, store):
    def grow(numbers):
        for number in numbers:
            member = add_member(owner.account, "support", email=f"member{number}@lantern.example")
            visited, _ = ensure_store(store.pal, tag=str(number), actor=SYSTEM)
            record_view(visited, actor=actor_of(member.user), reason="A ticket")
        return count_queries(client_for(owner), "/console/audit")

    assert grow([0]) == grow(range(1, 8))
