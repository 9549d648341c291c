import re
import socket

import pytest
from allauth.account.models import EmailAddress
from django.test import Client
from django.utils.timezone import now

from portal.models import Invitation
from tests.support.members import PASSWORD, add_member, client_for, is_signed_in, new_member

INVITE = "/console/settings/members/invite"


def link_in(text):
    return re.search(r"/join/[\w-]+", text)[0]


def invite(owner, email="dev@lantern.example", role="developer"):
    return client_for(owner).post(INVITE, {"email": email, "role": role})


def test_an_invited_member_gets_in_with_no_mail_server(owner, client, mailoutbox):
    link = link_in(invite(owner, role="support").text)
    client.post(link, {"password": PASSWORD})
    assert is_signed_in(client)
    assert owner.account.memberships.get(user__email="dev@lantern.example").role == "support"
    assert not EmailAddress.objects.get(email="dev@lantern.example").verified
    assert Client().post(link, {"password": PASSWORD}).status_code == 410
    assert not mailoutbox


def test_with_a_mail_server_only_the_invited_address_sees_the_link(owner, client, mail):
    assert "/join/" not in invite(owner).text
    assert mail[0].to == ["dev@lantern.example"]
    client.post(link_in(mail[0].body), {"password": PASSWORD})
    assert EmailAddress.objects.get(email="dev@lantern.example").verified


def test_an_accounts_name_cannot_add_a_mail_header(mail):
    invite(new_member("Lantern\nBcc: other@lantern.example & Co"))
    assert mail[0].subject == "Join Lantern Bcc: other@lantern.example & Co on Throughline"
    assert "& Co" in mail[0].body


def test_an_invitation_that_cannot_be_mailed_says_so_and_is_not_kept(owner, mail, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = deaf.getsockname()
        assert "did not take the invitation" in invite(owner).text
    assert not Invitation.objects.exists()


def test_an_invitation_cannot_take_over_an_existing_user(owner, client):
    known = new_member("Harbour", email="dev@lantern.example", password=PASSWORD)
    link = link_in(invite(owner).text)
    for stranger in (client, client_for(owner)):
        stranger.post(link, {"password": "a password of my own"})
    known.user.refresh_from_db()
    assert known.user.check_password(PASSWORD)
    assert not is_signed_in(client)
    assert known.user.memberships.count() == 1

    themselves = client_for(known)
    themselves.post(link)
    assert themselves.get("/console").context["shell"].membership.account == owner.account


@pytest.mark.parametrize("ending", ["withdrawn", "expired", "replaced", "inviter removed", "inviter demoted"])
def test_an_invitation_stops_working(owner, client, ending):
    link = link_in(invite(owner).text)
    other = client_for(add_member(owner.account))
    endings = {
        "withdrawn": lambda: other.post(
            f"/console/settings/invitations/{Invitation.objects.get().id}/withdraw"
        ),
        "expired": lambda: Invitation.objects.update(expires_at=now()),
        "replaced": lambda: invite(owner, "DEV@lantern.example"),
        "inviter removed": lambda: other.post(f"/console/settings/members/{owner.id}/remove"),
        "inviter demoted": lambda: other.post(
            f"/console/settings/members/{owner.id}/role", {"role": "support"}
        ),
    }
    assert client.get(link).status_code == 200
    endings[ending]()
    assert client.post(link, {"password": PASSWORD}).status_code == 410
