"""Record what this release stores, for later releases to open.

    python -m tests.releases.record [VERSION]

It writes a folder named after the version, by default the project's:
a backup, an export, and the API's answers about them.
Never change a released version's folder.
"""

import json
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.service import CHECKOUT, Service, eventually

FRIDAY = "2026-03-06T09:00:00Z"
ANNA = {"name": "Anna", "timezone": "Europe/Oslo"}
TALKS = {
    "2025-01-06": "I work at the bakery. I'm allergic to walnuts. I play the viola.",
    "2025-06-02": "I left the bakery, I work at the library now. I collect teapots.",
    "2025-11-03": "My sister Zoë lives in Porto. 我周末喜欢做陶艺",
    "2026-01-12": "I adopted a tortoise yesterday.",
    "2026-02-09": "Off the record, I am buying a zeppelin.",
    "2026-02-16": "We finished chapter 4.",
    "2026-03-02": "I have a board meeting on Thursday.",
}


def ask(service, method, path, body=None):
    response = service.request(method, path, body)
    assert response.ok, response.text
    return response.json() if response.content else None


def settle(service):
    busy = (
        "SELECT 1 FROM memory_conversation WHERE status = 'pending' "
        "UNION ALL SELECT 1 FROM memory_store WHERE needs_upkeep "
        "UNION ALL SELECT 1 FROM memory_document WHERE status NOT IN ('ready', 'error')"
    )
    eventually(lambda: not service.sql(busy), 120, "the workers to finish")


def hand_over(service, day):
    said = [{"role": "user", "content": TALKS[day]}, {"role": "assistant", "content": "I see."}]
    call = {"pal_id": "guide", "participant_tag": "anna", "group_tags": ["book-club"], "ended": True}
    call |= {"conversation_id": day, "started_at": f"{day}T16:00:00Z", "messages": said}
    call |= {"metadata": {"channel": "phone"}}
    return ask(service, "POST", "/v2/conversations", call)


def lesson():
    """An export with an item of each basis and form, since which of them a learner makes will vary."""
    at, call = "2024-11-04T16:00:00Z", {"conversation_id": "lesson"}
    items = {
        "My knee gets cranky downhill.": {"text": "“My knee gets cranky downhill.”", "form": "quote"},
        "Yes, the evening class.": {"text": "Attends the evening class", "basis": "agreed"},
        "2/5": {"text": "Adds numerators and denominators", "basis": "observed"},
        "Maybe 7?": {"text": "Guesses at times tables", "basis": "observed"},
    }
    times = dict.fromkeys(
        ("started_at", "ended_at", "received_at", "said_at", "confirmed_at", "valid_from"), at
    )
    turns, facts = [], []
    for position, (words, item) in enumerate(items.items()):
        place = call | {"position": position}
        turns.append(times | place | {"role": "user", "text": words, "learned": True})
        learned = {"ref": f"f{position}", "origin": "learned", "salience": 0.5, "section": "background"}
        facts.append(times | call | learned | item | {"sources": [place | {"start": 0, "end": len(words)}]})
    return {
        "format": "throughline.store",
        "version": 2,
        "store": {"pal_id": "guide", "participant": {"tag": "anna"}, "name_withheld": True},
        "conversations": [times | call | {"next_position": len(turns)}],
        "turns": turns,
        "facts": facts,
    }


def fill(service):
    """Something of each kind that a store holds. Gives the store's path."""
    # With no retention period, so that the record reads the same in any year.
    ask(service, "POST", "/v2/pals", {"pal_id": "guide", "transcript_days": None})
    ask(service, "PUT", "/v2/participants?participant_tag=anna", {"name": "Anna"})
    ask(service, "POST", "/v2/memory-stores/import", lesson())
    (store_id,) = {hand_over(service, day)["memory_store_id"] for day in TALKS}
    store = f"/v2/memory-stores/{store_id}"
    settle(service)
    facts = ask(service, "GET", f"{store}/profile")["data"]
    words = ("viola", "teapots", "numerators", "Guesses")
    viola, teapots, right, wrong = (next(f["fact_id"] for f in facts if word in f["text"]) for word in words)
    ask(service, "POST", f"{store}/profile/{right}/confirm")
    ask(service, "POST", f"{store}/profile/{wrong}/reject")
    ask(service, "PATCH", f"{store}/profile/{viola}", {"text": "Plays the violin", "reason": "wrong"})
    ask(service, "DELETE", f"{store}/profile/{teapots}")
    ask(service, "DELETE", "/v2/conversations/2026-01-12")
    ask(service, "POST", f"{store}/pinned", {"memory": "On the family plan.", "key": "plan"})
    ask(service, "POST", f"{store}/off-limits", {"topic": "politics", "label": "the news"})
    ask(service, "POST", "/v2/pals/guide/pinned", {"memory": "Closed on Sundays.", "hidden": True})
    ask(service, "POST", "/v2/memory-stores", {"pal_id": "guide", "participant_tag": "guest-7"})
    ask(service, "POST", "/v2/participants/merge", {"from_tag": "guest-7", "into_tag": "anna"})
    ask(service, "PUT", "/v2/participants?participant_tag=anna", ANNA)
    ask(service, "POST", "/v2/memory-stores", {"pal_id": "guide", "participant_tag": "ben"})
    ask(service, "PUT", "/v2/participants?participant_tag=anna", ANNA | {"phone": "+447700900123"})
    ask(service, "PATCH", store, {"outreach": True})
    for day, weight, outcome in (("2026-01-05", 71.5, "struggled"), ("2026-02-02", 70, "managed")):
        at = f"{day}T09:00:00Z"
        ask(service, "POST", f"{store}/measures", {"name": "Weight", "value": weight, "unit": "kg", "at": at})
        ask(service, "POST", f"{store}/skills", {"name": "Long division", "outcome": outcome, "at": at})
    hours = {"document_name": "Opening hours", "text": "The reading room closes at six.", "tags": ["library"]}
    ask(service, "POST", "/v2/documents", hours)
    ask(service, "PATCH", "/v2/pals/guide", {"document_tags": ["library"]})
    settle(service)
    return store


def main():
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    folder = Path(__file__).with_name(sys.argv[1] if sys.argv[1:] else version)
    folder.mkdir()
    with TemporaryDirectory() as scratch, Service(scratch) as service:
        store = fill(service)
        routes = ["profile?history=true", f"timeline?at={FRIDAY}", "pinned", "off-limits", "audit"]
        routes += ["measures", f"skills?at={FRIDAY}"]
        paths = [
            *("/v2/pals", "/v2/memory-stores", "/v2/participants?participant_tag=anna"),
            *("/v2/pals/guide/pinned", "/v2/participants?participant_tag=guest-7", "/v2/documents"),
            *(f"{store}/{route}" for route in routes),
            *(f"/v2/conversations/{day}" for day in TALKS),
            *(f"/v2/conversations/{day}/messages" for day in TALKS if day != "2026-01-12"),
        ]
        answers = {"key": service.key, "store": store, "answers": {p: ask(service, "GET", p) for p in paths}}
        assert service.manage("backup", folder / "database.backup").returncode == 0
        for name, document in (("answers", answers), ("export", ask(service, "GET", f"{store}/export"))):
            (folder / f"{name}.json").write_text(json.dumps(document, ensure_ascii=False, indent=1) + "\n")


if __name__ == "__main__":
    main()
