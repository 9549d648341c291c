"""Who saw or changed this person's memory? The rows and the CSV say, by name."""

import codecs
import csv
import html
import io
import re

import pytest

from memory.access.actors import SYSTEM
from memory.actions.conversations import StartRequest, open_conversation
from memory.actions.imports import begin_import
from memory.models import Participant
from portal.actions.accounts import change_role, invite_member, remove_member, withdraw_invitation
from tests.support.api import ok
from tests.support.center import Visitor
from tests.support.console import Staff, words_of
from tests.support.members import add_member, client_for

AUDIT = "/console/audit"


@pytest.fixture
def owner(acme):
    return add_member(acme.account, email="olive@acme.example")


@pytest.fixture
def console(owner):
    return client_for(owner)


@pytest.fixture
def jose(acme):
    return described(acme, "u-1", "José García", "jose@correo.example")


def described(api, tag, name, email=""):
    ok(api.put("/v2/participants", {"name": name, "email": email}, participant_tag=tag))
    return api.person(tag)


def lines(client, **filters):
    return client.get(AUDIT, filters).context["lines"]


def row(client, action):
    """The latest such entry's row: its words, and where its links lead."""
    markup = client.get(AUDIT, {"action": action}).text.partition("<tbody>")[2].partition("</tr>")[0]
    words = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
    return words, re.findall(r'href="([^"]*)"', markup)


def exported(client, **typed):
    content = client.post(f"{AUDIT}.csv", typed).getvalue()
    assert content.startswith(codecs.BOM_UTF8)
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_persons_entries_are_found_by_name_address_or_tag(acme, jose, console):
    acme.person("u-1", "tutor").pin("A note")
    described(acme, "u-10", "José Garcíandia", "tio.jose@correo.example")
    his = ["pin.added", "store.created", "store.created", "participant.changed"]
    person_id = Participant.objects.get(tag="u-1").id
    for words in ("José García", "jose garcia", "JOSE@correo.example", "u-1", person_id):
        found = lines(console, store=words)
        assert [line.entry.action for line in found] == his, words
        assert {line.person.tag for line in found} == {"u-1"}
    both = console.get(AUDIT, {"store": "arci"})
    assert {line.person.tag for line in both.context["lines"]} == {"u-1", "u-10"}
    assert "José García ( u-1 )" in words_of(both)
    assert "Nobody matches" in words_of(console.get(AUDIT, {"store": "zebedee"}))


def test_a_group_and_a_member_are_found_by_what_the_table_shows(acme, owner, console):
    club = acme.group("Chess club")
    console.get(f"/console/stores/{club.id}")
    assert [line.entry.action for line in lines(console, store="chess")] == ["store.viewed", "store.created"]
    assert [line.entry.action for line in lines(console, store=owner.user.email)] == ["store.viewed"]


def test_words_that_fit_too_many_are_refused_and_not_cut_short(acme, console, monkeypatch):
    monkeypatch.setattr("portal.console.audit_filter.MOST_MATCHES", 2)
    for number in range(3):
        acme.person(f"user-{number}")
    assert "More than 2 people" in words_of(console.get(AUDIT, {"store": "user"}))
    refused = console.post(f"{AUDIT}.csv", {"store": "user"})
    assert (refused.status_code, 'value="user"' in refused.text) == (400, True)


def test_a_filter_gets_an_address_that_names_nobody_and_pages(jose, console):
    for number in range(26):
        ok(jose.api.delete(f"{jose.url}/pinned/{jose.pin(f'Note {number}')['memory_id']}"))
    address = console.post(
        AUDIT, {"store": "garcia", "action": "changes"}, headers={"Accept": "text/html"}
    ).url
    assert "garcia" not in address
    onward = html.unescape(re.search(r'rel="next" href="([^"]*)"', console.get(address).text)[1])
    assert [line.entry.action for line in console.get(AUDIT + onward).context["lines"]] == [
        *("pin.removed", "pin.added", "store.created", "participant.changed")
    ]


def test_one_export_says_who_saw_their_memory(acme, jose, console):
    Staff(jose, "support", "sam@acme.example").with_reason("Ticket 12")
    jose.facts()
    acme.person("ben").facts()
    console.cookies["zone"] = "Asia/Tokyo"
    rows = exported(console, store="garcia", action="looks")
    assert [(row["what"], row["actor"], row["actor_role"], row["reason"]) for row in rows] == [
        ("Store read through the API", "tests", "Admin key", ""),
        ("Store viewed", "sam@acme.example", "Support", "Ticket 12"),
    ]
    assert {
        (row["person_or_group"], row["tag"], row["email"], row["pal"], row["time_zone"]) for row in rows
    } == {("José García", "u-1", "jose@correo.example", "guide", "Asia/Tokyo")}
    assert (int(rows[0]["local_time"][11:13]) - int(rows[0]["time"][11:13])) % 24 == 9


def test_a_change_of_details_says_which_and_shows_under_the_person(acme, jose, console):
    ok(acme.put("/v2/participants", {"name": "Pepe", "email": "jose@correo.example"}, participant_tag="u-1"))
    assert row(console, "participant.changed")[0].startswith(
        "Person's details changed Changed: name tests Admin key Pepe"
    )
    assert "Person's details changed" in Staff(jose).read("/audit")


def test_rows_name_the_member_the_role_and_the_address(acme, owner, console):
    leaver = add_member(acme.account, "support", "lee@acme.example")
    client_for(leaver).get(f"{AUDIT}.csv")
    change_role(leaver, "developer", by=owner.user)
    remove_member(leaver, by=owner.user)
    invite_member(owner, "new@acme.example", "support", origin="")
    withdraw_invitation(acme.account.invitations.get(), by=owner.user)
    assert "lee@acme.example Role: developer olive@acme.example Owner" in row(console, "member.changed")[0]
    assert "new@acme.example Role: support" in row(console, "member.invited")[0]
    assert "new@acme.example" in row(console, "invitation.withdrawn")[0]
    assert f'<option value="member:{leaver.user_id}">lee@acme.example' in console.get(AUDIT).text
    (theirs,) = lines(console, actor=f"member:{leaver.user_id}")
    assert (theirs.actor, theirs.actor_role) == ("lee@acme.example", "No longer a member")


def test_every_target_is_named_and_its_link_opens(acme, jose, console, settings):
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    jose.talk("I live in Leeds.")
    jose.correct("Leeds", "Lives in York", "changed")
    ok(acme.post(f"{jose.url}/timeline", {"kind": "thread", "text": "Wants a bicycle"}))
    jose.pin("Offer the discount")
    jose.off_limits("beekeeping")
    ok(acme.post("/v2/pals/guide/pinned", {"memory": "Closed on Sundays"}))
    ok(acme.patch("/v2/pals/guide", {"name": "Guide"}))
    webhook = ok(acme.post("/v2/webhooks", {"url": "http://127.0.0.1/secret-path"}))
    named = [line for line in lines(console) if line.entry.target_id and not line.entry.names_a_person]
    assert {line.entry.action.partition(".")[0] for line in named} >= {
        *("conversation", "fact", "event", "pin", "pal_pin", "topic", "pal", "key", "webhook")
    }
    for url in {line.target.url for line in named}:
        assert console.get(url.partition("#")[0]).status_code == 200
    ok(acme.delete(f"/v2/webhooks/{webhook['webhook_id']}"))
    assert row(console, "webhook.removed")[0].startswith("Webhook removed 127.0.0.1 tests")


def test_an_import_and_a_choice_read_as_what_they_are(acme, jose, console):
    job = begin_import(acme.account.pals.get())
    console.post(f"/console/settings/imports/{job.id}/stop")
    assert row(console, "import.started")[1] == [f"/console/settings/imports/{job.id}"]
    assert "into guide olive@acme.example" in row(console, "import.stopped")[0]
    open_conversation(acme.account.pals.get(), StartRequest("u-1"), ended=True, bulk=True, actor=SYSTEM)
    acme.group("club").set(learning="review")
    assert row(console, "conversation.imported")[0].startswith("Conversation imported Conversation of")
    assert not lines(console, action="conversation.started")
    assert row(console, "store.learning_changed")[0].startswith("Learning changed Staff approve what is")


def test_remembered_words_show_only_during_a_visit_and_never_to_support_or_in_a_file(jose, console, traces):
    pin_id = jose.pin("Offer the Quillon discount")["memory_id"]
    words, links = row(console, "pin.added")
    assert "Quillon" not in words
    assert f"/console/stores/{jose.id}/pins#pin-{pin_id}" in links
    console.get(f"/console/stores/{jose.id}")
    assert "Offer the Quillon discount" in row(console, "pin.added")[0]
    assert "Quillon" not in Staff(jose, "support").with_reason().client.get(AUDIT).text
    (line,) = exported(console, action="pin.added")
    assert line["link"].endswith(f"#pin-{pin_id}")
    assert "Quillon" not in str(line)
    ok(jose.api.delete(f"{jose.url}/pinned/{pin_id}"))
    assert "No longer kept" in row(console, "pin.added")[0]
    assert traces.of("Quillon") == []


def test_an_erased_store_stays_under_its_person_until_they_are_erased(acme, jose, console, traces):
    jose.pin("A note")
    ok(acme.delete(jose.url))
    found = lines(console, store="garcia")
    assert [line.entry.action for line in found][:3] == ["store.erased", "pin.added", "store.created"]
    assert {line.person.tag for line in found} == {"u-1"}
    ok(acme.delete("/v2/participants", participant_tag="u-1"))
    assert "Erased person" in row(console, "participant.erased")[0]
    shown = console.get(AUDIT).text + str(exported(console))
    assert not [word for word in ("García", "correo", "u-1") if word in re.sub(r"[\w-]{30,}", "", shown)]
    assert traces.of("garc") == traces.of("correo") == []


def test_after_a_merge_both_tags_entries_are_the_merged_persons(acme, jose, console):
    described(acme, "guest-7", "Guest").pin("A note")
    ok(acme.post("/v2/participants/merge", {"from_tag": "guest-7", "into_tag": "u-1"}))
    for words in ("garcia", "guest-7"):
        found = lines(console, store=words)
        actions = [line.entry.action for line in found]
        assert {"participant.merged", "store.merged", "pin.added"} <= set(actions)
        assert actions.count("participant.changed") == actions.count("store.created") == 2
        assert {line.person.tag for line in found} == {"u-1"}
        assert all(line.target.url for line in found if line.target)


def test_a_change_to_what_they_told_a_group_is_among_the_persons_entries(acme, jose, console):
    group = acme.group("3b")
    jose.talk("We're studying volcanoes.", group_tags=["3b"])
    group.correct("volcanoes", "The class is studying glaciers", "wrong")
    group.forget("glaciers")
    assert [line.action for line in lines(console, store="José García", action="changes")[:2]] == [
        "Shared item forgotten",
        "Shared item corrected",
    ]
    assert "something that you shared with a group forgotten" in Visitor(jose).read("/controls/history")
