import re

import pytest
from django.db import connection
from django.test import Client

from config.errors import SetupError
from config.sign_in import MailServer, identity_providers, mail_server
from tests.support.members import PASSWORD, client_for, is_signed_in


def sign_in(client, password=PASSWORD, url="/sign-in"):
    return client.post(url, {"login": "olive@lantern.example", "password": password})


def code_in(message):
    return re.search(r"^[A-Z0-9-]{6,}$", message.body, re.MULTILINE)[0]


def test_only_the_right_password_signs_in(owner, client):
    assert "not correct" in sign_in(client, "a wrong guess").text
    assert not is_signed_in(client)
    sign_in(client)
    assert is_signed_in(client)
    client.post("/sign-out")
    assert not is_signed_in(client)


@pytest.mark.parametrize(
    ("asked", "reached"), [("/console/runs", "/console/runs"), ("//else.example", "/console")]
)
def test_signing_in_leads_back_only_to_this_site(owner, client, asked, reached):
    assert sign_in(client, url=f"/sign-in?next={asked}").url == reached


def test_failed_attempts_are_counted_in_the_database_so_every_process_knows(owner):
    for attempt in range(5):
        sign_in(Client(REMOTE_ADDR=f"192.0.2.{attempt}"), "a wrong guess")
    assert "Too many failed" in sign_in(Client()).text

    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM throughline_cache")
    assert sign_in(Client()).status_code == 302


def test_an_emailed_code_signs_in(owner, client, mail):
    client.post("/sign-in/code", {"email": owner.user.email})
    assert "Incorrect code" in client.post("/sign-in/code/enter", {"code": "WRONGONE"}).text
    client.post("/sign-in/code/enter", {"code": code_in(mail[0])})
    assert is_signed_in(client)


def test_a_stranger_asking_for_a_code_learns_nothing_and_gets_no_mail(owner, client, mail):
    page = client.post("/sign-in/code", {"email": "nobody@lantern.example"}, follow=True)
    assert "If nobody@lantern.example belongs to a member" in page.text
    assert not mail


def test_a_forgotten_password_is_reset_with_a_code(owner, client, mail):
    elsewhere, new = client_for(owner), "nine loud herons"
    client.post("/sign-in/reset", {"email": owner.user.email})
    assert owner.user.email in client.get("/sign-in/reset/code").text
    assert (
        "Choose a new password"
        in client.post("/sign-in/reset/code", {"code": code_in(mail[0])}, follow=True).text
    )
    client.post("/sign-in/reset/new", {"password1": new, "password2": new}, follow=True)
    sign_in(client, new)
    assert is_signed_in(client)
    assert not is_signed_in(elsewhere)
    assert owner.account.audit_entries.get(action="member.password_changed").actor_id == str(owner.user_id)


def test_codes_are_offered_only_with_a_mail_server(client, settings):
    assert "E-mail me a code" not in client.get("/sign-in").text
    assert client.get("/sign-in/code").status_code == 404
    settings.SENDS_MAIL = True
    assert "E-mail me a code" in client.get("/sign-in").text


def test_the_mail_server_is_read_from_one_address(monkeypatch):
    monkeypatch.setenv("THROUGHLINE_SMTP_URL", "smtps://me%40example.com:p%2Fss@mail.example")
    assert mail_server() == MailServer("smtps", "mail.example", 465, "me@example.com", "p/ss")


@pytest.mark.parametrize(
    "url", ["mail.example", "http://mail.example", "smtp://mail.example:port", "smtp://["]
)
def test_a_bad_mail_address_names_its_variable(monkeypatch, url):
    monkeypatch.setenv("THROUGHLINE_SMTP_URL", url)
    with pytest.raises(SetupError, match="THROUGHLINE_SMTP_URL"):
        mail_server()


def test_half_a_provider_names_what_is_needed(monkeypatch):
    monkeypatch.setenv("THROUGHLINE_OIDC_URL", "https://id.example")
    with pytest.raises(SetupError, match="THROUGHLINE_OIDC_CLIENT_ID"):
        identity_providers()
