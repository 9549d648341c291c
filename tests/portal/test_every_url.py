"""Every portal URL, as everyone who might ask for it.

The lists here are the exceptions. A new URL must be private, and closed to support, unless one names it.
"""

from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
from django.test import Client

from memory.models import Store
from portal.actions.accounts import invite_member
from portal.models import Branding
from tests.support.api import ok
from tests.support.knowledge import indexed
from tests.support.members import add_member, client_for
from tests.support.routes import routes, walk

PUBLIC = {
    *("home", "brand:logo", "brand:accent", "signin:link", "signin:invitation"),
    *("account_login", "account_logout", "account_inactive", "account_request_login_code"),
    *("account_reset_password", "openid_connect_login", "openid_connect_callback", "mfa_index"),
    *("account_confirm_login_code", "account_confirm_password_reset_code", "account_complete_password_reset"),
    *("center:link", "center:sign_in", "center:code", "center:away", "center:sign_out"),
}
OWNERS_ONLY = {
    *("member_invite", "member_role", "member_remove", "invitation_withdraw"),
    *("mfa_require", "account", "account_delete"),
}
SUPPORT_OPENS = {
    *("overview", "runs", "audit", "audit_export", "settings", "members", "security", "mfa_needed"),
    *("stores", "pals", "pal", "store", "store_reason", "store_audit", "store_search", "context"),
    *("people", "person", "person_reason"),
    *("fact", "timeline", "over_time", "event", "pins", "pal_pins", "deliveries", "approvals", "flag"),
    *("conversations", "conversation", "turn", "conversation_deliveries", "conversation_passages"),
    *("knowledge", "knowledge_progress", "knowledge_try", "document", "passage", "pal_knowledge"),
}
SUPPORT_POSTS = {"switch", "context", "stores", "store_search", "store_reason", "store_pause", "store_resume"}
SUPPORT_POSTS |= {"audit", "audit_export", "people", "person_reason", "person_pause", "flag", "knowledge_try"}

REMEMBERED = ["Quillon", "Tromsdal", "Call me Zinnia"]
TOPIC = "beekeeping"
NAMES = ["anna-tag", "acme-guide", "invited@acme.example", "Acme handbook"]

EVERY = list(routes())
CONSOLE = [route for route in EVERY if route.area == "console"]
CENTER = [route for route in EVERY if route.area == "center" and route.name not in PUBLIC]


@dataclass
class Person:
    """Someone with one of everything that a URL can name, signed in to the memory center."""

    client: Client
    in_console: dict
    in_center: dict


def furnish(api, tag, pal):
    memory = api.person(tag, pal)
    call = memory.talk("My dog is called Quillon.", "I have a job interview in Tromsdal tomorrow.")
    memory.start()
    store = Store.objects.get(id=memory.id)
    store.runs.update(state="failed", error_code="model_key_refused")
    inviter = add_member(api.account, email=f"{tag}-owner@{pal}.example")
    invite_member(inviter, f"invited@{api.account.name}.example", "support", origin="")
    Branding.objects.update_or_create(account=api.account, defaults={"logo": b"png", "logo_version": "v1"})
    webhook = api.account.webhooks.create(url="https://hooks.example", events=[])
    document = indexed(api, "We open at nine.", "Acme handbook", embed=False)
    ids = {
        "document_id": document.id,
        "digest": document.passages.get().digest,
        "store_id": store.id,
        "person_id": store.participant_id,
        "other_id": api.account.participants.create(tag=f"{tag}-as-a-guest").id,
        "pal_id": pal,
        "fact_id": memory.fact("Quillon")["fact_id"],
        "item_id": memory.event("Tromsdal")["event_id"],
        "event_id": memory.event("Tromsdal")["event_id"],
        "pin_id": memory.pin("Call me Zinnia")["memory_id"],
        "pal_pin_id": ok(api.post(f"/v2/pals/{pal}/pinned", {"memory": "Closed on Mondays"}))["memory_id"],
        "topic_id": store.topics.create(topic=TOPIC).id,
        "conversation_id": call.id,
        "position": 0,
        "platform": "retell",
        "run_id": store.runs.first().id,
        "key_id": api.key.id,
        "webhook_id": webhook.id,
        "delivery_id": webhook.deliveries.create(event="paused", data={}, state="failed").id,
        "import_id": api.account.imports.create(pal=store.pal).id,
        "membership_id": inviter.id,
        "invitation_id": api.account.invitations.get().id,
        "account_id": api.account.id,
        "version": "v1",
        "colour": "0a7d55",
        "provider_id": "sso",
        "token": "never-issued",
    }
    client = Client()
    client.post(urlsplit(ok(api.post(f"{memory.url}/center-links"))["url"]).path)
    their_own = {
        "conversation_id": store.conversations.get(public_id=call.id).id,
        "pin_id": store.pins.create(text="Call me Zinnia, please", author="person").id,
    }
    return Person(client, ids, ids | their_own)


@pytest.fixture
def anna(acme, settings):
    settings.SENDS_MAIL = True
    return furnish(acme, "anna-tag", "acme-guide")


def member(api, role):
    return client_for(add_member(api.account, role))


def practising(api, role):
    """A member with a call going in the playground, whose other URLs need one."""
    client = member(api, role)
    client.post("/console/playground/acme-guide/start")
    return client


def short(answer):
    return answer.route.name.removeprefix("console:")


def sent_to_sign_in(answer):
    return answer.location in ("/sign-in", "/center/sign-in")


def showing(answers, words):
    return [(answer, word) for answer in answers for word in words if word in answer.text]


def writing(answers):
    return [(answer, answer.tables_written) for answer in answers if answer.tables_written]


def assert_let_in(answers):
    # The switch's 404 is for the account that an empty form leaves out.
    missing = [answer for answer in answers if answer.status == 404 and short(answer) != "switch"]
    assert not missing
    assert not [answer for answer in answers if answer.status == 403 or sent_to_sign_in(answer)]
    assert not [answer for answer in answers if "no-store" not in answer.headers["Cache-Control"]]


def assert_finds_nothing(answers):
    assert not [answer for answer in answers if answer.status != 404]
    assert not showing(answers, [*REMEMBERED, TOPIC])


def test_the_lists_name_only_urls_that_exist():
    assert {route.name for route in EVERY} >= PUBLIC
    assert {
        route.name.removeprefix("console:") for route in CONSOLE
    } >= OWNERS_ONLY | SUPPORT_OPENS | SUPPORT_POSTS


def test_an_anonymous_visitor_is_sent_to_sign_in(anna):
    others = [route for route in EVERY if route not in CENTER]
    answers = walk(Client(), others, anna.in_console) + walk(Client(), CENTER, anna.in_center)
    assert not [
        answer for answer in answers if answer.route.name not in PUBLIC and not sent_to_sign_in(answer)
    ]
    assert not showing(answers, [*REMEMBERED, TOPIC, *NAMES])
    assert not writing(answers)


def test_the_person_opens_all_of_the_center_and_none_of_the_console(anna):
    answers = walk(anna.client, CENTER, anna.in_center)
    assert_let_in(answers)
    assert {word for _, word in showing(answers, [*REMEMBERED, TOPIC])} == {*REMEMBERED, TOPIC}
    reads = [answer for answer in answers if answer.method == "GET" and "download" not in answer.route.name]
    # A preview of forgetting keeps the refs that it offered.
    assert {short(answer): tables for answer, tables in writing(reads)} == {
        "center:fact_forget": {"memory_relatedlist"},
        "center:event_forget": {"memory_relatedlist"},
    }
    assert all(map(sent_to_sign_in, walk(anna.client, CONSOLE, anna.in_console)))


def test_another_person_finds_nothing_of_hers(acme, anna):
    ben = furnish(acme, "ben-tag", "acme-guide")
    answers = walk(ben.client, [route for route in CENTER if route.arguments], anna.in_center)
    her_items_in_his_store = anna.in_center | {"store_id": ben.in_center["store_id"]}
    answers += walk(
        ben.client, [route for route in CENTER if len(route.arguments) > 1], her_items_in_his_store
    )
    assert_finds_nothing(answers)
    assert not writing(answers)


def test_another_accounts_owner_finds_nothing_of_this_one(anna, rival):
    owner = member(rival, "owner")
    answers = walk(owner, [route for route in CONSOLE if route.arguments], anna.in_console)
    assert_finds_nothing(answers)
    assert not writing(answers)
    lists = walk(owner, [route for route in CONSOLE if not route.arguments], {})
    assert not showing(lists, [*REMEMBERED, TOPIC, *NAMES])

    her_items_in_their_store = anna.in_console | {"store_id": rival.person("anna-tag").id}
    assert_finds_nothing(
        walk(owner, [route for route in CONSOLE if len(route.arguments) > 1], her_items_in_their_store)
    )


def test_an_owner_opens_all_of_the_console_and_none_of_the_center(acme, anna):
    owner = practising(acme, "owner")
    answers = walk(owner, CONSOLE, anna.in_console)
    assert_let_in(answers)
    assert {word for _, word in showing(answers, [*REMEMBERED, *NAMES])} == {*REMEMBERED, *NAMES}
    assert all(map(sent_to_sign_in, walk(owner, CENTER, anna.in_center)))


def test_a_developer_is_refused_only_members_and_the_account(acme, anna):
    answers = walk(practising(acme, "developer"), CONSOLE, anna.in_console)
    assert_let_in([answer for answer in answers if short(answer) not in OWNERS_ONLY])
    refused = [answer for answer in answers if short(answer) in OWNERS_ONLY]
    assert not [answer for answer in refused if answer.status != 403]
    assert not writing(refused)


def test_support_sees_nothing_remembered_before_giving_a_reason(acme, anna):
    assert not showing(walk(member(acme, "support"), CONSOLE, anna.in_console), [*REMEMBERED, TOPIC])


def test_support_with_a_reason_reads_and_pauses_and_does_nothing_else(acme, anna):
    support = member(acme, "support")
    support.post(f"/console/stores/{anna.in_console['store_id']}/reason", {"reason": "A ticket"})
    answers = walk(support, CONSOLE, anna.in_console)
    allowed = [
        each for each in answers if short(each) in (SUPPORT_OPENS if each.method == "GET" else SUPPORT_POSTS)
    ]
    assert_let_in([answer for answer in allowed if short(answer) != "store_resume"])
    assert not [answer for answer in answers if answer not in allowed and answer.status != 403]
    assert {short(answer) for answer, _ in writing(answers)} == {
        "store_pause",
        "person_pause",
        "audit_export",
    }
    assert {word for _, word in showing(answers, [*REMEMBERED, TOPIC])} == set(REMEMBERED)
