"""What holds for every page."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.template import Context, Template
from django.test import Client
from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.keys import create_key
from tests.support.members import client_for, new_member

HTMX = {"HX-Request": "true", "HX-Current-URL": "http://testserver/console/settings/members"}
INVITE = "/console/settings/members/invite"


@pytest.fixture
def owner(db):
    return new_member()


def test_a_page_is_never_stored_and_runs_no_inline_script(owner):
    page = client_for(owner).get("/console")
    assert "no-store" in page["Cache-Control"]
    assert "script-src 'self'" in page["Content-Security-Policy"].split("; ")
    assert "unsafe" not in page["Content-Security-Policy"]


def test_the_api_does_none_of_the_pages_work_and_takes_no_console_login(owner):
    answer = client_for(owner).get("/v2/pals")
    assert answer.status_code == 401
    assert not any(
        hasattr(answer.wsgi_request, name) for name in ("session", "htmx", "LANGUAGE_CODE", "_messages")
    )


def test_an_expired_login_sends_htmx_to_sign_in_and_back_to_the_page(db, client):
    answer = client.get(INVITE, headers=HTMX)
    assert answer["HX-Redirect"] == "/sign-in?next=/console/settings/members"
    assert not answer.content


def test_a_dialog_is_a_fragment_for_htmx_and_otherwise_a_page(owner):
    client = client_for(owner)
    fragment, page = client.get(INVITE, headers=HTMX), client.get(INVITE)
    assert "<html" not in fragment.text
    assert "<html" in page.text
    assert "Invite a member" in fragment.text
    assert "HX-Request" in page["Vary"]


def test_a_refusal_under_htmx_opens_in_the_dialog(db):
    answer = client_for(new_member(role="support")).get(INVITE, headers=HTMX)
    assert (answer.status_code, answer["HX-Retarget"]) == (403, "#dialog")
    assert "Your role does not allow this." in answer.text


def test_a_form_from_another_site_is_refused(owner):
    answer = client_for(owner, enforce_csrf_checks=True).post(
        INVITE, {"email": "a@b.example", "role": "owner"}
    )
    assert answer.status_code == 403
    assert "This page is out of date" in answer.text


def test_a_field_is_tied_to_its_error_for_screen_readers(owner):
    page = client_for(owner).post(INVITE, {"email": "not an address", "role": "owner"}).text
    assert 'value="not an address"' in page
    assert 'aria-invalid="true" aria-describedby="id_email_error"' in page
    assert 'id="id_email_error"' in page


@pytest.mark.parametrize(
    ("zone", "shown"), [("Asia/Tokyo", "3 March 2020"), ("../../nowhere", "2 March 2020")]
)
def test_times_are_in_the_readers_zone(owner, zone, shown):
    create_key(owner.account, name="Old", level="read", actor=SYSTEM)
    owner.account.keys.update(created_at=datetime(2020, 3, 2, 20, tzinfo=UTC))
    client = client_for(owner)
    client.cookies["zone"] = zone
    assert f">{shown}</time>" in client.get("/console/settings/keys").text


@pytest.mark.parametrize(
    ("age", "words"),
    [
        (timedelta(seconds=5), "just now"),
        (timedelta(minutes=61), "1 hour ago"),
        (timedelta(days=3), "3 days ago"),
    ],
)
def test_a_recent_time_reads_as_how_long_ago(age, words):
    template = Template('{% load ui %}{{ moment|when:"ago" }}')
    assert f">{words}<" in template.render(Context({"moment": timezone.now() - age}))


def test_a_date_is_the_same_day_in_every_zone():
    with timezone.override("Pacific/Honolulu"):
        shown = Template('{% load ui %}{{ day|when:"day" }}').render(Context({"day": date(2020, 3, 6)}))
    assert shown == '<time datetime="2020-03-06">Friday 6 March 2020</time>'


@pytest.mark.parametrize("number", ["0", "-1", "x", "²", "9" * 30, "9999999"])
def test_any_page_number_gives_a_page(owner, number):
    assert client_for(owner).get("/console/audit", {"page": number}).status_code == 200


def test_a_crash_shows_a_page_of_ours(owner, monkeypatch):
    monkeypatch.setattr("portal.console.overview.activity_charts", None)
    answer = client_for(owner, raise_request_exception=False).get("/console")
    assert answer.status_code == 500
    assert "The fault is on our side" in answer.text


def test_an_unknown_host_gets_a_page_of_ours(db):
    answer = Client().get("/console", headers={"host": "unknown.example"})
    assert answer.status_code == 400
    assert "could not be read" in answer.text
