import re
import socket

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.utils.timezone import now

from portal.models import CenterCode
from tests.support.api import ok
from tests.support.center import words_of
from tests.support.members import add_member
from tests.support.service import eventually

ADDRESS = "anna@example.com"


@pytest.fixture(autouse=True)
def mail_server(settings):
    settings.SENDS_MAIL = True


def with_address(memory):
    ok(memory.api.put("/v2/participants", {"email": ADDRESS}, participant_tag=memory.tag))
    return memory


def ask(address=ADDRESS, query=""):
    client = Client()
    return client, client.post(f"/center/sign-in{query}", {"email": address}, follow=True)


def code_in(mail):
    return re.search(r"[A-Z]{4}-[A-Z]{4}", mail.body)[0]


def enter(client, **fields):
    return client.post("/center/sign-in/code", fields, follow=True)


def test_a_code_opens_the_center_however_it_is_typed(anna, mailoutbox):
    with_address(anna)
    client, _ = ask("Anna@Example.com")
    assert mailoutbox[0].to == [ADDRESS]
    opened = enter(client, code=code_in(mailoutbox[0]).lower().replace("-", " "))
    assert opened.request["PATH_INFO"] == f"/center/{anna.id}"
    assert not any(model.objects.exists() for model in (User, Session, CenterCode))


def test_an_unknown_address_is_answered_alike_and_gets_no_mail(anna, mailoutbox):
    with_address(anna)
    (known, first), (unknown, second) = ask(), ask("nobody@example.com")
    assert words_of(first) == words_of(second)
    assert len(mailoutbox) == 1
    for _ in range(3):
        assert words_of(enter(known, code="AAAA-AAAA")) == words_of(enter(unknown, code="AAAA-AAAA"))


def test_a_code_allows_three_tries(anna, mailoutbox):
    with_address(anna)
    client, _ = ask()
    assert "not the code" in words_of(enter(client, code="wrong"))
    enter(client, code="wrong")
    enter(client, code="wrong")
    assert "no longer works" in words_of(enter(client, code=code_in(mailoutbox[0])))


def test_a_code_works_only_in_its_browser_and_in_time(anna, mailoutbox):
    with_address(anna)
    client, _ = ask()
    assert "no longer works" in words_of(enter(Client(), code=code_in(mailoutbox[0])))
    CenterCode.objects.update(expires_at=now())
    assert "no longer works" in words_of(enter(client, code=code_in(mailoutbox[0])))


def test_asking_too_often_is_refused(anna, mailoutbox):
    with_address(anna)
    answers = [words_of(ask()[1]) for _ in range(4)]
    assert "Too many codes" in answers[-1]
    assert len(mailoutbox) == 3


def test_one_address_in_two_accounts_gives_a_choice_only_after_the_code(acme, anna, rival, mailoutbox):
    with_address(anna)
    elsewhere = with_address(rival.person("a-17"))
    outsider = acme.person("ben")
    client, asked = ask()
    people = {
        store.id.hex: store.participant_id for api in (acme, rival) for store in api.account.stores.all()
    }
    theirs, not_theirs = (people[memory.id.replace("-", "")] for memory in (elsewhere, outsider))
    assert "Rival" not in words_of(asked) + mailoutbox[0].body + words_of(enter(client, person=theirs))
    choice = words_of(enter(client, code=code_in(mailoutbox[0])))
    assert "Acme" in choice
    assert "Rival" in choice
    assert words_of(enter(client, person=not_theirs)) == choice
    assert enter(client, person=theirs).request["PATH_INFO"] == f"/center/{elsewhere.id}"
    assert client.get(f"/center/{anna.id}").status_code == 404


def test_an_accounts_own_page_opens_only_that_account(acme, anna, rival, mailoutbox):
    with_address(anna)
    with_address(rival.person("a-17"))
    client, _ = ask(query=f"?account={acme.account.id.hex}")
    assert "Acme" in mailoutbox[0].body
    assert enter(client, code=code_in(mailoutbox[0])).request["PATH_INFO"] == f"/center/{anna.id}"


def test_erasing_a_person_kills_their_code_and_leaves_no_address(acme, anna, mailoutbox):
    with_address(anna)
    client, _ = ask()
    ok(acme.delete("/v2/participants", participant_tag="anna"))
    assert "no longer works" in words_of(enter(client, code=code_in(mailoutbox[0])))
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT count(*) FROM {table} row WHERE row::text ILIKE %s", [f"%{ADDRESS}%"])
            assert cursor.fetchone() == (0,), table


def test_a_mail_server_that_is_down_gives_nothing_away(anna, settings, caplog):
    with_address(anna)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = deaf.getsockname()
        assert "Check your e-mail" in words_of(ask()[1])
        eventually(lambda: "did not take" in caplog.text)
    assert ADDRESS not in caplog.text


@pytest.mark.parametrize("page", ["/center/sign-in", "/sign-in/code", "/sign-in/reset"])
def test_the_answer_does_not_wait_for_a_mail_server_that_hangs(anna, settings, page):
    add_member(with_address(anna).api.account, email=ADDRESS)
    settings.EMAIL_BACKEND, settings.EMAIL_TIMEOUT = "django.core.mail.backends.smtp.EmailBackend", 600
    with socket.create_server(("127.0.0.1", 0)) as hanging:
        settings.EMAIL_HOST, settings.EMAIL_PORT = hanging.getsockname()
        hanging.settimeout(60)
        assert Client().post(page, {"email": ADDRESS}).status_code == 302
        sender, _ = hanging.accept()
        # The sender has not hung up: it is still waiting to be greeted.
        with sender, pytest.raises(BlockingIOError):
            sender.recv(1, socket.MSG_DONTWAIT)


def test_with_no_mail_server_the_page_points_to_a_link(anna, settings, mailoutbox):
    settings.SENDS_MAIL = False
    with_address(anna)
    assert "Ask for a link" in words_of(ask()[1])
    assert not mailoutbox
