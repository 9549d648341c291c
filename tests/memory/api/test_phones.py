"""A person's phone number, wherever their details go."""

import io
import json
from zipfile import ZipFile

import pytest

from memory.models import AuditEntry, Participant
from memory.text.phones import caller_number
from tests.support.api import ok
from tests.support.center import Visitor
from tests.support.console import words_of
from tests.support.members import add_member, client_for
from tests.support.traces import in_database

NUMBER, OTHER = "+14155550123", "+447700900456"


def put(api, tag="anna", **details):
    return api.put("/v2/participants", details, participant_tag=tag)


def phone_of(api, tag="anna"):
    return ok(api.get("/v2/participants", participant_tag=tag))["phone"]


@pytest.mark.parametrize("nothing", [None, ""])
def test_a_number_stays_when_it_is_left_out_and_goes_when_it_is_cleared(acme, nothing):
    assert ok(put(acme, phone="+1 (415) 555-0123"))["phone"] == NUMBER
    assert ok(put(acme, name="Anna"))["phone"] == NUMBER
    ok(put(acme, phone=nothing))
    assert (phone_of(acme), in_database(NUMBER[1:])) == ("", [])
    assert sum("changed_phone" in entry.counts for entry in AuditEntry.objects.all()) == 2


@pytest.mark.parametrize(
    "wrong",
    ["4155550123", "+1415", "+1800FLOWERS", "+0155550123", "call +14155550123", "+" + "1" * 30, 4155550123],
)
def test_anything_but_a_whole_number_is_refused_and_changes_nothing(acme, wrong):
    ok(put(acme, name="Anna", phone=NUMBER))
    refusal = put(acme, name="Bo", phone=wrong)
    assert (refusal.status_code, list(refusal.json()["fields"])) == (400, ["phone"])
    assert Participant.objects.values_list("name", "phone").get() == ("Anna", NUMBER)


@pytest.mark.parametrize(
    ("caller", "called", "number"),
    [
        ("+14155550123", None, NUMBER),
        (" +1 415-555-0123 ", None, NUMBER),
        ("14155550123", None, NUMBER),
        (14155550123, None, NUMBER),
        ("(415) 555-0123", "+12125550100", NUMBER),
        ("4155550123", "sip:12125550100@trunk.example", NUMBER),
        ("0014155550123", "+442079460000", NUMBER),
        ("07700 900456", "+442079460000", OTHER),
        ("447700900456", "+12125550100", OTHER),
        ("011447700900456", "+12125550100", OTHER),
        ("tel:+1-415-555-0123;ext=4", None, NUMBER),
        ("sip:+14155550123@trunk.example:5060;user=phone", None, NUMBER),
        ('"Anna 2125550100" <SIPS:%2B14155550123@trunk.example>;tag=1', None, NUMBER),
        ("+14155550123@trunk.example", None, NUMBER),
        ("4155550123", None, ""),
        ("5550123", "+14155550100", ""),
        ("sip:1001@pbx.example", "+12125550100", ""),
        ("sip:anna@14155550123.example", "+12125550100", ""),
        ('"+14155550123" <sip:anonymous@anonymous.invalid>', None, ""),
        ("client:14155550123", None, ""),
        ("anonymous", "+12125550100", ""),
        ("+266696687", None, ""),
        (None, None, ""),
        ({"number": NUMBER}, [], ""),
    ],
)
def test_a_callers_number_is_read_however_the_network_spells_it(caller, called, number):
    assert caller_number(caller, called) == number


def test_a_number_outlasts_a_store_travels_in_its_export_and_goes_with_the_person(acme, rival, anna, traces):
    ok(put(acme, phone=NUMBER))
    export = ok(acme.get(f"{anna.url}/export"))
    ok(acme.delete(anna.url))
    assert phone_of(acme) == NUMBER

    ok(rival.post("/v2/memory-stores/import", export))
    assert phone_of(rival) == NUMBER
    for api in (acme, rival):
        ok(api.delete("/v2/participants", participant_tag="anna"))
    assert traces.of(NUMBER[1:]) == []


def test_a_limited_key_cannot_give_a_number_to_someone_whom_another_pal_knows(acme, anna):
    limited, export = acme.with_key("admin", ["coach"]), ok(acme.get(f"{anna.url}/export"))
    assert put(limited, phone=NUMBER).status_code == 403
    export["store"]["participant"] |= {"phone": NUMBER, "email": "not-anna@example.com"}
    ok(limited.post("/v2/memory-stores/import", export, pal_id="coach"))
    assert in_database(NUMBER[1:], "not-anna") == []


@pytest.mark.parametrize(("own", "kept", "dropped"), [("", OTHER, {}), (NUMBER, NUMBER, {"phone": OTHER})])
def test_a_merge_keeps_the_persons_own_number_or_else_the_other_tags(acme, own, kept, dropped):
    ok(put(acme, phone=own))
    ok(put(acme, "guest", phone=OTHER))
    tags = {"from_tag": "guest", "into_tag": "anna"}
    assert ok(acme.get("/v2/participants/preview-merge", **tags))["dropped_details"] == dropped
    ok(acme.post("/v2/participants/merge", tags))
    assert list(Participant.objects.exclude(phone="").values_list("tag", "phone")) == [("anna", kept)]


def test_staff_set_find_and_download_a_number_and_the_person_sees_it(acme, anna):
    ok(put(acme, name="Anna"))
    console, page = client_for(add_member(acme.account)), f"/console/people/{Participant.objects.get().id}"
    assert "country code and the number" in words_of(console.post(f"{page}/phone", {"phone": "555 0123"}))
    assert NUMBER in words_of(console.post(f"{page}/phone", {"phone": "+1 415 555 0123"}, follow=True))
    assert Participant.objects.get().name == "Anna"
    assert "Anna" in words_of(console.post("/console/people", {"q": "+1 415-555-0123"}, follow=True))
    archive = ZipFile(io.BytesIO(console.post(f"{page}/download").content))
    assert json.loads(archive.read("person.json"))["phone"] == NUMBER
    assert NUMBER in Visitor(anna).read()

    assert "calls from it are anonymous" not in words_of(console.get(page))
    ok(put(acme, "ben", phone=NUMBER))
    assert "calls from it are anonymous" in words_of(console.get(page))
    console.post(f"{page}/phone", {"phone": ""})
    assert phone_of(acme) == ""
