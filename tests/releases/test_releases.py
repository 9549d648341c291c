"""What each release stored still opens, whole. `record.py` adds a release."""

import json
from pathlib import Path

import pytest

from tests.releases.record import FRIDAY, TALKS, ask, hand_over, settle
from tests.support.api import ok, work
from tests.support.learner import quote
from tests.support.service import Service

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def as_far_as(recorded, now):
    """`now` without the fields that have been added since."""
    if isinstance(recorded, dict) and isinstance(now, dict):
        return {name: as_far_as(recorded[name], now[name]) for name in recorded if name in now}
    if isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        return list(map(as_far_as, recorded, now))
    return now


def test_there_is_a_release_to_open():
    assert RELEASES


@each_release
def test_its_database_gives_the_same_answers_and_goes_on_working(release, tmp_path):
    recorded = json.loads((release / "answers.json").read_text())
    service, store = Service(tmp_path, "--only", "web"), recorded["store"]
    service.key = recorded["key"]
    restored = service.manage("restore", release / "database.backup")
    assert restored.returncode == 0, restored.stderr

    # At first with no workers, which would roll up what has grown old since.
    with service:
        for path, answer in recorded["answers"].items():
            assert as_far_as(answer, ask(service, "GET", path)) == answer, path
        assert "Porto" in ask(service, "POST", f"{store}/search", {"query": "sibling"})["data"][0]["text"]
        assert "board meeting" in ask(service, "GET", f"{store}/context?at={FRIDAY}")["text"].lower()
        if "/v2/documents" in recorded["answers"]:
            found = ask(service, "POST", "/v2/documents/search", {"query": "When does it shut?"})
            assert "closes at six" in found["data"][0]["text"]

    service.arguments = ()
    with service:
        assert hand_over(service, "2026-01-12")["status"] == "deleted"
        hand_over(service, "2025-06-02")
        learn_afresh(service, store)


def learn_afresh(service, store):
    """Today's learner words the same turns differently. It must undo nothing, and double nothing."""

    def listed(route, word):
        items = ask(service, "GET", f"{store}/{route}?at={FRIDAY}&limit=200")["data"]
        return [
            i for i in items if word in i["text"].lower() and i.get("kind") not in ("conversation", "rollup")
        ]

    (meeting,) = listed("timeline", "board meeting")
    ask(service, "PATCH", f"{store}/timeline/{meeting['event_id']}", {"follow_up": "resolved"})
    for day in sorted(TALKS.keys() - {"2026-01-12"}):
        ask(service, "POST", f"/v2/conversations/{day}/reprocess")
    settle(service)
    for word in ("walnuts", "violin", "library", "porto"):
        assert len(listed("profile", word)) == 1, word
    assert [event["follow_up"] for event in listed("timeline", "board meeting")] == ["resolved"]
    context = ask(service, "GET", f"{store}/context?at={FRIDAY}")["text"]
    assert "viola" not in context
    assert "at the bakery" not in context
    export = str(ask(service, "GET", f"{store}/export"))
    assert "teapots" not in export
    assert "tortoise" not in export


@each_release
def test_its_export_is_imported_whole(release, acme):
    recorded = json.loads((release / "answers.json").read_text())
    imported = ok(acme.post("/v2/memory-stores/import", json.loads((release / "export.json").read_text())))
    work()

    def content(answer, shape):
        items = answer.get("data") or answer["pinned_memories"]
        kept = ("text", "memory", "topic", "content", "current", "starts_on", "follow_up", "said_at")
        kept += ("name", "unit", "attempts", "last_outcome", "review_on")
        kept += tuple(name for name in ("basis", "form", "confirmed") if f"'{name}':" in str(shape))
        return sorted(
            str([[item.get(name) for name in kept], [source["quote"] for source in item.get("sources", ())]])
            for item in items
            if item.get("kind") != "rollup"
        )

    store = recorded["store"]
    for path, answer in recorded["answers"].items():
        if path.endswith("/messages") or (path.startswith(store) and not path.endswith("/audit")):
            now = acme.get(path.replace(store, f"/v2/memory-stores/{imported['memory_store_id']}"))
            assert content(ok(now), answer) == content(answer, answer), path


def test_notes_of_the_first_release_give_way_to_quotations_unless_one_is_over(acme, learner):
    ok(acme.post("/v2/memory-stores/import", json.loads((RELEASES[0] / "export.json").read_text())))
    quoted = {
        "2025-01-06": "I work at the bakery. I'm allergic to walnuts.",
        "2025-06-02": "I left the bakery, I work at the library now.",
    }
    for day, words in quoted.items():
        learner.proposes(quote(words))
        ok(acme.post(f"/v2/conversations/{day}/reprocess"))
        work()
    anna = acme.person("anna")
    kept = {"Is allergic to walnuts", "Plays the violin", "Sister Zoë lives in Porto"}
    assert {fact["text"] for fact in anna.facts()} == {*kept, f"“{quoted['2025-06-02']}”"}
    assert anna.fact("Works at the bakery", history=True)["replaced_by"] == anna.fact("library")["fact_id"]
    assert anna.events("bakery") == []
