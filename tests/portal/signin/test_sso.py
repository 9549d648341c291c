from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client

from portal.actions.accounts import invite_member
from tests.support.identity_provider import identity_provider
from tests.support.members import PASSWORD, add_authenticator, is_signed_in


@pytest.fixture
def provider(settings, monkeypatch):
    with identity_provider(settings, monkeypatch) as running:
        yield running


def through_provider(client, start="/sign-in/sso", **form):
    there = urlsplit(client.post(start, form).context["destination"])
    connection = HTTPConnection(there.netloc)
    connection.request("GET", f"{there.path}?{there.query}")
    back = connection.getresponse().headers["Location"]
    connection.close()
    return client.get(back, follow=True)


def connect(member):
    client = Client()
    client.post("/sign-in", {"login": member.user.email, "password": PASSWORD})
    assert "Connected." in through_provider(client, "/sign-in/sso?process=connect").text
    return client


def test_a_member_connects_once_and_then_signs_in_through_the_provider(owner, provider, client):
    connect(owner)
    assert through_provider(client).context["shell"].membership == owner


def test_a_provider_that_claims_a_members_address_gets_nobody_in(owner, provider, client):
    provider.claims["email"] = owner.user.email
    assert "You need an invitation" in through_provider(client).text
    assert not is_signed_in(client)
    assert User.objects.count() == 1


def test_an_invited_newcomer_joins_through_the_provider(owner, provider, client):
    link = invite_member(owner, "dev@lantern.example", "support", origin="")
    member = through_provider(client, link, sso="1").context["shell"].membership
    assert (member.account, member.role, member.user.email) == (
        owner.account,
        "support",
        "dev@lantern.example",
    )
    assert through_provider(Client()).context["shell"].membership == member
    assert Client().get(link).status_code == 410
    assert client.get("/me/authenticator/add").status_code == 200


def test_the_provider_does_not_replace_the_second_step(owner, provider, client):
    connect(owner)
    add_authenticator(owner.user)
    assert "One more step" in through_provider(client).text
    assert not is_signed_in(client)


def test_a_token_meant_for_another_service_is_refused(owner, provider, client):
    connect(owner)
    provider.audience = "another-service"
    assert "did not confirm who you are" in through_provider(client).text
    assert not is_signed_in(client)


def test_a_member_can_disconnect(owner, provider, client):
    connected = connect(owner)
    assert "Disconnect single sign-on?" in connected.get("/me/sso").text
    page = connected.post("/me/sso", {"account": owner.user.socialaccount_set.get().pk}, follow=True)
    assert "Connect once" in page.text
    audited = owner.account.audit_entries.filter(action__contains="sso").newest_first()
    assert [entry.action for entry in audited] == ["member.sso_disconnected", "member.sso_connected"]
    assert "You need an invitation" in through_provider(client).text


def test_a_provider_that_is_down_is_named_as_the_cause(settings, monkeypatch, client):
    with identity_provider(settings, monkeypatch):
        pass
    assert "could not be reached" in client.post("/sign-in/sso").text
