import pytest

from memory.roles import PRESET_NAMES
from tests.support.api import ok


@pytest.mark.parametrize("role", PRESET_NAMES)
def test_each_preset_has_an_objective_sections_and_a_retention(acme, role):
    pal = acme.pal("maya", role=role)
    assert (pal["name"], pal["role"], pal["memory_mode"]) == ("maya", role, "on")
    assert pal["objective"]
    assert {"identity", "constraints"} <= {section["key"] for section in pal["sections"]}
    assert pal["transcript_days"] > 0


def test_a_developers_own_role_replaces_the_presets_parts_until_nulled(acme):
    sections = [
        {"key": "garden", "title": "Their garden", "description": "Plants, soil and tools in their garden."}
    ]
    preset = acme.pal("guide")
    own = ok(
        acme.patch("/v2/pals/guide", {"sections": sections, "guardrails": ["Never recommend pesticide."]})
    )
    assert ([section["key"] for section in own["sections"]], own["objective"]) == (
        ["garden"],
        preset["objective"],
    )
    anna = acme.person()
    anna.talk("I grow tomatoes in my garden.")
    assert anna.fact("tomatoes")["section"] == "garden"
    assert "## Their garden" in anna.text()
    assert "Never recommend pesticide." in anna.text()
    assert ok(acme.patch("/v2/pals/guide", {"sections": None, "guardrails": None})) == preset


@pytest.mark.parametrize(
    "change",
    [
        {"role": "pirate"},
        {"memory_mode": "maybe"},
        {"sections": []},
        {"sections": [{"key": "a", "title": "A"}, {"key": "a", "title": "B"}]},
        {"transcript_days": -1},
    ],
)
def test_a_bad_role_is_refused(acme, change):
    assert acme.post("/v2/pals", {"pal_id": "maya", **change}).json()["fields"].keys() == change.keys()


def test_a_pal_id_is_taken_once(acme):
    acme.pal("maya")
    assert acme.post("/v2/pals", {"pal_id": "maya"}).status_code == 409


def test_a_participants_zone_decides_what_yesterday_was(acme, anna):
    details = {"name": "Anna Example", "email": "anna@example.com", "timezone": "Pacific/Auckland"}
    assert acme.get("/v2/participants", participant_tag="nobody").status_code == 404
    ok(acme.put("/v2/participants", details, participant_tag="anna"))
    shown = ok(acme.get("/v2/participants", participant_tag="anna"))
    assert shown == {"participant_tag": "anna", "phone": "", **details}
    anna.talk("I adopted a tortoise yesterday.", at="2024-03-14T20:00:00Z")
    assert anna.event("tortoise")["starts_on"] == "2024-03-14"
