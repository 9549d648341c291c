import pytest
from allauth.mfa.models import Authenticator
from django.test import Client

from tests.support.members import (
    PASSWORD,
    add_authenticator,
    add_member,
    authenticator_code,
    client_for,
    is_signed_in,
    new_member,
)

REQUIRE = "/console/settings/security/require"
ADD = "/me/authenticator/add"


def with_password(member):
    client = Client()
    client.post("/sign-in", {"login": member.user.email, "password": PASSWORD})
    return client


def enrol(client):
    secret = client.get(ADD).context["form"].secret
    page = client.post(ADD, {"code": authenticator_code(secret)}, follow=True)
    return secret, page.context["unused_codes"]


def test_an_enrolled_member_needs_a_code_that_works_once(owner):
    secret, _ = enrol(with_password(owner))
    code = authenticator_code(secret, steps_ahead=1)
    first, second = with_password(owner), with_password(owner)
    assert not is_signed_in(first)
    for client in (first, second):
        client.post("/sign-in/second-step", {"code": code})
    assert is_signed_in(first)
    assert not is_signed_in(second)


def test_a_recovery_code_stands_in_for_the_app(owner):
    _, codes = enrol(with_password(owner))
    client = with_password(owner)
    client.post("/sign-in/second-step", {"code": codes[0]})
    assert is_signed_in(client)


def test_the_secret_is_encrypted_at_rest(owner):
    client = with_password(owner)
    secret, _ = enrol(client)
    assert Authenticator.objects.count() == 2
    assert secret not in str([*Authenticator.objects.values(), dict(client.session)])


def test_after_a_change_of_secret_key_the_second_step_says_what_to_do(owner, settings):
    secret = add_authenticator(owner.user)
    settings.SECRET_KEY = "another key altogether"
    client = with_password(owner)
    assert "--reset" in client.post("/sign-in/second-step", {"code": authenticator_code(secret)}).text
    assert not is_signed_in(client)


def test_an_old_session_confirms_its_password_before_enrolling(owner):
    assert client_for(owner).get(ADD).url.startswith("/me/confirm")
    assert with_password(owner).get(ADD).status_code == 200


def test_an_owner_needs_an_authenticator_to_require_one(owner):
    assert client_for(owner).post(REQUIRE, {"required": "yes"}).status_code == 400
    assert is_signed_in(client_for(owner))


def test_a_requirement_holds_members_back_until_they_enrol(owner):
    developer = with_password(add_member(owner.account, "developer", password=PASSWORD))
    add_authenticator(owner.user)
    client_for(owner).post(REQUIRE, {"required": "yes"})

    assert "requires an authenticator app" in developer.get("/console/audit", follow=True).text
    developer.post("/console/settings/keys/new", {"name": "Too soon", "level": "admin"})
    assert not owner.account.keys.exists()
    assert is_signed_in(client_for(new_member("Harbour")))

    enrol(developer)
    assert is_signed_in(developer)
    developer.post("/me/authenticator/remove")
    assert not is_signed_in(developer)
    client_for(owner).post(REQUIRE, {"required": "no"})
    assert is_signed_in(developer)


# allauth sends some of its signals after the commit.
@pytest.mark.django_db(transaction=True)
def test_each_change_to_how_a_member_signs_in_is_audited_in_all_their_accounts(owner):
    elsewhere = new_member("Harbour", email=owner.user.email)
    client, new = with_password(owner), "nine loud kestrels"
    enrol(client)
    client.post("/me/recovery-codes/new")
    client.post("/me/authenticator/remove")
    client.post("/me/password", {"oldpassword": PASSWORD, "password1": new, "password2": new})
    for account in (owner.account, elsewhere.account):
        own = account.audit_entries.filter(actor_id=owner.user_id, target_id=owner.user_id).order_by("id")
        assert [entry.action.removeprefix("member.") for entry in own] == [
            "authenticator_added",
            "recovery_codes_renewed",
            "authenticator_removed",
            "password_changed",
        ]
