import re

import pytest
from django.contrib.auth.models import User

from memory.access.actors import SYSTEM
from memory.access.tokens import sha256_of
from memory.actions.keys import create_key
from memory.actions.pals import create_pal
from memory.actions.stores import ensure_store
from memory.models import Account, AuditEntry, Store
from portal.actions.accounts import invite_member
from tests.support.members import add_member, client_for, count_queries, is_signed_in, new_member

NEW_KEY = "/console/settings/keys/new"
DELETE = "/console/settings/account/delete"


@pytest.fixture
def owner(db):
    return new_member()


def test_a_key_is_shown_once_with_the_level_and_pals_that_were_chosen(owner):
    create_pal(owner.account, "tutor", actor=SYSTEM)
    client = client_for(owner)
    page = client.post(NEW_KEY, {"name": "Runtime", "level": "read", "pals": ["tutor"]}).text
    secret = re.search(r"tl_\w+", page)[0]
    key = owner.account.keys.get(digest=sha256_of(secret))
    assert (key.level, key.pal_ids) == ("read", ["tutor"])
    assert secret not in client.get("/console/settings/keys").text


def test_a_key_cannot_name_another_accounts_pal(owner):
    create_pal(owner.account, "tutor", actor=SYSTEM)
    create_pal(new_member("Harbour").account, "nurse", actor=SYSTEM)
    page = client_for(owner).post(NEW_KEY, {"name": "Runtime", "level": "read", "pals": ["nurse"]})
    assert "Select a valid choice" in page.text
    assert not owner.account.keys.exists()


def test_a_change_of_role_and_a_removal_hold_at_once(owner):
    member = add_member(owner.account, "developer")
    theirs, url = client_for(member), f"/console/settings/members/{member.id}"
    assert theirs.get(NEW_KEY).status_code == 200
    client_for(owner).post(f"{url}/role", {"role": "support"})
    assert theirs.get(NEW_KEY).status_code == 403
    client_for(owner).post(f"{url}/remove")
    assert "You are not in any account" in theirs.get("/console").text
    lines = client_for(owner).get("/console/audit").context["lines"]
    assert [(line.action, line.target.name) for line in lines[:2]] == [
        ("Member removed", member.user.email),
        ("Role changed", member.user.email),
    ]


@pytest.mark.parametrize("step", ["role", "remove"])
def test_the_last_owner_cannot_leave(owner, step):
    client, url = client_for(owner), f"/console/settings/members/{owner.id}/{step}"
    assert "An account needs an owner" in client.post(url, {"role": "support"}).text
    add_member(owner.account, email="second@lantern.example")
    assert client.post(url, {"role": "support"}).status_code == 302


def test_a_member_switches_only_between_their_own_accounts(owner):
    second, foreign = new_member("Harbour", "support", email=owner.user.email), new_member("Rival")
    client = client_for(owner)
    assert client.post("/console/switch", {"account": foreign.account_id}).status_code == 404
    assert client.get(NEW_KEY).status_code == 200
    client.post("/console/switch", {"account": second.account_id})
    assert client.get(NEW_KEY).status_code == 403


def test_a_form_left_open_before_a_switch_does_not_post_to_the_new_account(owner):
    second = new_member("Harbour", email=owner.user.email)
    client = client_for(owner, enforce_csrf_checks=True)
    token = {"csrfmiddlewaretoken": str(client.get(NEW_KEY).context["csrf_token"])}
    assert client.post("/console/switch", token | {"account": second.account_id}).status_code == 302
    assert client.post(NEW_KEY, token | {"name": "Stale", "level": "admin"}).status_code == 403


def test_deleting_an_account_takes_its_name_and_leaves_nothing_of_it(owner):
    ensure_store(create_pal(owner.account, "tutor", actor=SYSTEM), tag="anna", actor=SYSTEM)
    invite_member(owner, "new@lantern.example", "support", origin="")
    shared = new_member("Harbour")
    add_member(owner.account, "support", email=shared.user.email)
    client = client_for(owner)
    assert "not this account" in client.post(DELETE, {"name": "Harbour"}).text
    assert Store.objects.exists()

    client.post(DELETE, {"name": owner.account.name})
    assert not is_signed_in(client)
    assert list(Account.objects.all()) == [shared.account]
    assert list(User.objects.all()) == [shared.user]
    assert not Store.objects.exists()
    assert not AuditEntry.objects.filter(account_id=owner.account_id).exists()


@pytest.mark.parametrize("url", ["/console/settings/keys", "/console/settings/members"])
def test_a_longer_list_takes_no_more_queries(owner, url):
    def grow(numbers):
        for number in numbers:
            create_key(owner.account, name=str(number), level="read", actor=SYSTEM)
            add_member(owner.account, "support", email=f"member{number}@lantern.example")
            invite_member(owner, f"invited{number}@lantern.example", "support", origin="")
        return count_queries(client_for(owner), url)

    assert grow([0]) == grow(range(1, 8))
