from memory.models import Store
from tests.support.api import MONDAY, ok


def test_a_store_is_created_once_with_its_pins(acme):
    body = {"pal_id": "guide", "participant_tag": "anna", "pinned_memories": ["One.", "Two."]}
    created, again = acme.post("/v2/memory-stores", body), acme.post("/v2/memory-stores", body)
    assert (created.status_code, again.status_code) == (201, 409)
    assert again.json()["memory_store_id"] == created.json()["memory_store_id"]
    store = ok(acme.get(f"/v2/memory-stores/{created.json()['memory_store_id']}/learned"))
    assert [pin["memory"] for pin in store["pinned_memories"]] == ["One.", "Two."]
    assert (store["learned"], store["paused"]) == ({"profile": [], "timeline": []}, False)


def test_a_store_is_a_persons_or_a_groups(acme):
    for whose in ({}, {"participant_tag": "anna", "group_tag": "3b"}):
        assert acme.post("/v2/memory-stores", {"pal_id": "guide", **whose}).status_code == 400


def test_stores_are_filtered(acme, anna):
    other, group = acme.person("anna", "tutor"), acme.group("anna")

    def listed(**query):
        return {store["memory_store_id"] for store in ok(acme.get("/v2/memory-stores", **query))["data"]}

    assert listed(participant_tag="anna") == {anna.id, other.id}
    assert listed(pal_id="guide") == {anna.id, group.id}
    assert listed(group_tag="anna") == {group.id}
    assert acme.get("/v2/memory-stores", participant_tag="").status_code == 400


def test_a_pin_is_kept_exactly_and_can_be_changed_and_removed(anna):
    pin = anna.pin("  Reads best in\nlarge type. ")
    url = f"{anna.url}/pinned/{pin['memory_id']}"
    assert (
        ok(anna.api.get(f"{anna.url}/pinned"))["pinned_memories"][0]["memory"]
        == "  Reads best in\nlarge type. "
    )
    assert ok(anna.api.patch(url, {"memory": "Small type."}))["memory_id"] == pin["memory_id"]
    assert "Small type." in anna.text()
    assert (anna.api.delete(url).status_code, anna.api.delete(url).status_code) == (204, 404)


def test_the_same_key_updates_a_pin(anna):
    first, second = anna.pin("Plan: basic", key="plan"), anna.pin("Plan: gold", key="plan")
    assert first["memory_id"] == second["memory_id"]
    assert "gold" in anna.text()
    assert "basic" not in anna.text()


def test_a_pin_expires_by_the_time_asked_for(anna):
    anna.pin("On holiday.", expires_at="2026-03-05T00:00:00Z")
    assert "On holiday." in anna.text(MONDAY)
    assert "On holiday." not in anna.text("2026-03-06T00:00:00Z")


def test_pin_limits_are_named_and_nothing_is_half_saved(acme):
    def create(pins):
        return acme.post(
            "/v2/memory-stores", {"pal_id": "guide", "participant_tag": "anna", "pinned_memories": pins}
        )

    assert "50" in create(["pin"] * 51).json()["error"]
    assert "2,000" in create(["fine", "x" * 2001]).json()["error"]
    assert not Store.objects.exists()
    ok(create([f"pin {number}" for number in range(50)]))
    assert (
        "50 pins" in acme.post(f"{acme.person('anna').url}/pinned", {"memory": "One more."}).json()["error"]
    )


def test_something_can_be_remembered_at_once(anna):
    fact = ok(
        anna.api.post(f"{anna.url}/profile", {"text": "Is allergic to walnuts", "section": "constraints"})
    )
    assert (fact["origin"], fact["current"], fact["sources"]) == ("stated", True, [])
    assert (
        ok(anna.api.post(f"{anna.url}/profile", {"text": "is allergic to walnuts"}))["fact_id"]
        == fact["fact_id"]
    )
    event = {"kind": "plan", "text": "Engineer's visit", "starts_on": "2026-03-05"}
    ok(anna.api.post(f"{anna.url}/timeline", event))
    assert "walnuts" in anna.text()
    assert anna.search("walnuts")[0]["kind"] == "fact"
    assert anna.follow_ups("2026-03-06T10:00:00Z") == ["Engineer's visit"]
    assert (
        "constraints"
        in anna.api.post(f"{anna.url}/profile", {"text": "x", "section": "nope"}).json()["error"]
    )
    assert anna.api.post(f"{anna.url}/timeline", event | {"ends_on": "2026-03-01"}).status_code == 400
