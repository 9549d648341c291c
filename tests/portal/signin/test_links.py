import io

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils.timezone import now

from memory.access.actors import SYSTEM
from memory.actions.keys import ensure_account
from portal.actions.users import first_owner_link
from portal.models import SignInLink
from tests.support.members import PASSWORD, add_authenticator, client_for, is_signed_in, new_member


@pytest.fixture
def account():
    return ensure_account("Fresh", actor=SYSTEM)


def printed_link(*arguments):
    output = io.StringIO()
    call_command("signinlink", *arguments, stdout=output)
    return output.getvalue().strip().removeprefix("http://127.0.0.1:8000")


def test_a_link_is_spent_by_the_button_and_not_by_a_visit(account, client):
    link = first_owner_link(account)
    assert Client().get(link).status_code == 200
    assert not account.memberships.exists()

    client.post(link)
    assert is_signed_in(client)
    assert account.memberships.get().role == "owner"
    assert Client().post(link).status_code == 410


def test_a_link_is_kept_only_as_a_hash_and_expires(account, client):
    link = first_owner_link(account)
    assert link.rpartition("/")[2] not in str(list(SignInLink.objects.values()))
    SignInLink.objects.update(expires_at=now())
    assert client.post(link).status_code == 410


def test_links_printed_at_two_starts_make_one_owner(account, client):
    first, second = first_owner_link(account), first_owner_link(account)
    client.post(second)
    assert Client().post(first).status_code == 410
    assert account.memberships.count() == 1


def test_links_are_offered_until_the_owner_has_a_way_to_sign_in(account, client):
    client.post(first_owner_link(account))
    client.post(first_owner_link(account))
    unused = first_owner_link(account)
    assert account.memberships.count() == 1

    client.post("/me/set-up", {"email": "Olive@Fresh.example", "password": PASSWORD})
    assert is_signed_in(client)
    assert first_owner_link(account) is None
    assert Client().post(unused).status_code == 410
    later = Client()
    later.post("/sign-in", {"login": "olive@fresh.example", "password": PASSWORD})
    assert is_signed_in(later)


@pytest.mark.parametrize(
    ("email", "password", "cause"),
    [
        ("OLIVE@lantern.example", PASSWORD, "already signs in with that address"),
        ("new@fresh.example", "short", "too short"),
        ("new@fresh.example", "1234567890", "too common"),
    ],
)
def test_setting_up_refuses_a_taken_address_or_a_weak_password(
    account, owner, client, email, password, cause
):
    client.post(first_owner_link(account))
    page = client.post("/me/set-up", {"email": email, "password": password}).text
    assert cause in page
    assert email in page
    assert first_owner_link(account)


def test_setting_up_cannot_replace_a_password(owner):
    client_for(owner).post(
        "/me/set-up", {"email": "other@lantern.example", "password": "another long phrase"}
    )
    owner.user.refresh_from_db()
    assert owner.user.check_password(PASSWORD)


def test_the_command_signs_in_to_the_account_that_it_names(owner, client):
    new_member("Second", email=owner.user.email)
    client.post(printed_link("--account", "Second"))
    assert client.get("/console").context["shell"].membership.account.name == "Second"


def test_a_link_does_not_skip_the_second_step_unless_it_resets(owner, client):
    add_authenticator(owner.user)
    old_session = client_for(owner)
    assert client.post(printed_link("--account", owner.account.name)).url == "/sign-in/second-step"
    assert not is_signed_in(client)

    client.post(printed_link("--account", owner.account.name, "--email", owner.user.email, "--reset"))
    assert "Choose an e-mail address and a password" in client.get("/console").text
    assert not is_signed_in(old_session)


def test_setting_and_resetting_a_password_are_audited(account, client):
    client.post(first_owner_link(account))
    client.post("/me/set-up", {"email": "olive@fresh.example", "password": PASSWORD})
    printed_link("--account", account.name, "--reset")
    entries = account.audit_entries.filter(action__startswith="member.credentials").order_by("id")
    assert [(entry.action, entry.actor_kind) for entry in entries] == [
        ("member.credentials_set", "member"),
        ("member.credentials_reset", "system"),
    ]
    assert {entry.target_id for entry in entries} == {str(account.memberships.get().user_id)}


def test_the_command_names_what_it_cannot_find(owner, account):
    with pytest.raises(CommandError, match="no account of that name"):
        printed_link("--account", "Nowhere")
    with pytest.raises(CommandError, match="Nobody in that account"):
        printed_link("--account", account.name, "--email", owner.user.email)
