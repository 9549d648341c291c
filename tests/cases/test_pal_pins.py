"""Pins for everyone who talks to a PAL."""

import pytest

from memory.models import AuditEntry, PinnedMemory, Store
from tests.support.api import Call, ok, under
from tests.support.center import Visitor
from tests.support.console import Staff, words_of
from tests.support.forms import fields_of

PINS, PAGE = "/v2/pals/guide/pinned", "/console/pals/guide/pins"
NOTICE = "The harbour office is shut on Friday."


def pin(api, text=NOTICE, **fields):
    return ok(api.post(PINS, {"memory": text, **fields}))


def anonymous_call(api, **fields):
    return Call(api, ok(api.post("/v2/conversations", {"pal_id": "guide", "anonymous": True, **fields})))


def test_they_come_in_order_before_a_stores_own_and_reach_no_other_pal(acme, anna, rival):
    anna.pin("Own")
    pin(acme, "Alpha")
    second = pin(acme, "Beta")["memory_id"]
    assert "- Alpha\n- Beta\n- Own" in anna.start().context
    ok(acme.patch(f"{PINS}/{second}", {"position": 0}))
    assert "- Beta\n- Alpha\n- Own" in anna.text(max_tokens=0)
    assert [each["memory"] for each in ok(acme.get(PINS))["pinned_memories"]] == ["Beta", "Alpha"]
    assert [each["memory"] for each in ok(acme.get(f"{anna.url}/pinned"))["pinned_memories"]] == ["Own"]
    assert "Alpha" not in acme.person("anna", "tutor").text() + rival.person("anna").text()


def test_one_is_updated_by_its_key_expires_and_is_removed(acme, anna):
    first = pin(acme, "Offer 10%", key="offer")
    again = acme.post(PINS, {"memory": "Offer 20%", "key": "offer", "expires_at": "2099-01-01T00:00:00Z"})
    assert (again.status_code, again.json()["memory_id"]) == (200, first["memory_id"])
    assert again.json().keys() == anna.pin("Own", key="offer").keys()
    assert "Offer 20%" in anna.text("2098-12-31T23:00:00Z")
    assert "Offer" not in anna.text("2099-01-01T00:00:00Z")
    ok(acme.delete(f"{PINS}/{first['memory_id']}"))
    assert "Offer" not in anna.text()
    entries = AuditEntry.objects.filter(action__contains="pin", store_id=None).order_by("id")
    assert [entry.action for entry in entries] == ["pal_pin.added", "pal_pin.changed", "pal.pin_removed"]


def test_only_an_admin_key_writes_them_and_only_by_their_own_pal(acme, anna):
    acme.pal("tutor")
    everyones, hers = pin(acme)["memory_id"], anna.pin("Own")["memory_id"]
    runtime = acme.with_key("runtime")
    assert runtime.get(PINS).status_code == 200
    assert runtime.post(PINS, {"memory": "Mine"}).status_code == 403
    assert runtime.delete(f"{anna.url}/pinned/{everyones}").status_code == 404
    assert acme.delete(f"/v2/pals/tutor/pinned/{everyones}").status_code == 404
    assert acme.delete(f"{PINS}/{hers}").status_code == 404


def test_a_pal_holds_fifty_without_secrets_and_they_take_none_of_a_stores_room(acme, anna):
    assert "hunter2" not in pin(acme, "The password is hunter2secret")["memory"]
    PinnedMemory.objects.bulk_create(PinnedMemory(pal=acme.account.pals.get(), text=n) for n in range(49))
    assert "A PAL holds at most 50" in acme.post(PINS, {"memory": "One more"}).json()["error"]
    anna.pin("Own")


@pytest.mark.parametrize("who", ["new", "paused", "no_consent", "held_out", "in_groups"])
def test_they_reach_everyone_once(acme, anna, who):
    pin(acme)
    if who == "paused":
        anna.set(paused=True)
    elif who == "no_consent":
        ok(acme.patch("/v2/pals/guide", {"memory_mode": "opt_in"}))
    elif who == "held_out":
        ok(acme.patch("/v2/pals/guide", {"holdout_percent": 10}))
        Store.objects.update(lot=0)
    context = anna.start(group_tags=["3a", "3b"] if who == "in_groups" else []).context
    assert context.count(NOTICE) == 1
    assert "Do not claim to recall" in context


def test_an_anonymous_caller_gets_them_and_nothing_else(acme, anna):
    anna.pin("Own")
    assert anonymous_call(acme).context == ""
    pin(acme)
    call = anonymous_call(acme)
    assert under("Pinned", call.context).splitlines()[1:] == [f"- {NOTICE.lower()}"]
    assert NOTICE in ok(call.use("context"))["context"]
    ok(acme.post(f"{call.url}/identify", {"participant_tag": "anna"}))
    assert NOTICE in Staff(anna).read(f"/conversations/{call.id}")


def test_memory_that_is_off_gives_no_context_at_all(acme, anna):
    pin(acme)
    assert anna.start(memory="off").context == anonymous_call(acme, memory="off").context == ""
    ok(acme.patch("/v2/pals/guide", {"memory_mode": "off"}))
    assert anna.start().context == anonymous_call(acme).context == ""


def test_the_person_sees_them_unless_hidden_and_cannot_change_them(acme, anna):
    shown = pin(acme)["memory_id"]
    pin(acme, "Mention the zeppelin tour.", hidden=True)
    anna.start("Hello.")
    visitor = Visitor(anna)
    pages = [visitor.read("/notes"), visitor.read(visitor.conversations()[0])]
    assert all(NOTICE in page and "zeppelin" not in page and "hidden from you" in page for page in pages)
    assert "zeppelin" not in visitor.send("/search", words="tour")
    assert visitor.post(f"/notes/{shown}/delete").status_code == 404


def test_masking_one_for_support_would_give_a_topic_away_so_it_is_shown(acme, anna):
    pin(acme, "Our church hall is shut for the religion class.")
    anna.off_limits("religion")
    support = Staff(anna, "support").with_reason()
    assert all("church hall" in support.read(path) for path in ("/pins", "/context"))


def test_they_outlast_a_person_and_go_with_the_pal(acme, anna, traces):
    pin(acme)
    anna.start()
    ok(acme.post(f"{anna.url}/reset"))
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    assert ok(acme.get("/v2/pals/guide/preview-delete"))["pins"] == 1
    ok(acme.delete("/v2/pals/guide"))
    assert traces.of("harbour") == []


def test_the_console_adds_them_shows_their_cost_and_keeps_peoples_notes_out(acme, anna):
    staff = Staff(anna)
    refused = staff.client.post(f"{PAGE}/many", {"pasted": "student,note\nanna,Is shy"})
    assert "all would go to everyone" in words_of(refused)
    staff.client.post(f"{PAGE}/many", fields_of(staff.client.post(f"{PAGE}/many", {"pasted": NOTICE})))
    cost = staff.client.get(PAGE).context["cost"].total
    assert cost > 0
    assert f"Of those, {cost} are in the pins for everyone" in staff.read("/pins")
