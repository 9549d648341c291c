"""Whether calls are coming in, and whether webhooks are going out."""

import json
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from memory.models import CallbackReceipt, WebhookDelivery
from tests.support.api import ok
from tests.support.console import words_of
from tests.support.members import add_member, client_for
from tests.support.payloads import PAYLOADS
from tests.support.traces import in_database

SECRET = "a-secret-of-the-platform"


@pytest.fixture
def console(acme, anna):
    return client_for(add_member(acme.account))


def connect_page(console):
    return words_of(console.get("/console/pals/guide/connect")).replace(" .", ".")


def from_vapi(api, payload, secret=SECRET):
    url = f"/v2/callbacks/vapi/{api.account.id.hex}/guide"
    return Client().post(url, json.dumps(payload), "application/json", headers={"X-Vapi-Secret": secret})


def test_connect_follows_a_platform_from_its_first_refusal_to_its_first_call(acme, console):
    call = PAYLOADS["vapi"]({"participant_tag": "anna"})
    assert connect_page(console).count("No call has arrived") == 3
    assert from_vapi(acme, call).status_code == 404
    assert "was refused: just now. There is no such connection. Set this" in connect_page(console)

    ok(acme.put("/v2/pals/guide/platforms/vapi", {"secret": SECRET}))
    for _ in range(3):
        assert from_vapi(acme, call, "another-secret").status_code == 401
    assert "A request was refused: just now. The signature does not match" in connect_page(console)
    assert CallbackReceipt.objects.count() == 1

    ok(from_vapi(acme, {"message": {"type": "status-update"}}))
    assert "An event arrived, but no finished call" in connect_page(console)

    ok(from_vapi(acme, call))
    page = connect_page(console)
    assert "The last call arrived: just now" in page
    assert "A request was refused" not in page
    assert page.count("No call has arrived") == 2


def test_connect_says_what_was_wrong_with_a_call_and_keeps_none_of_its_words(acme, console):
    ok(acme.put("/v2/pals/guide/platforms/vapi", {"secret": SECRET}))
    assert from_vapi(acme, PAYLOADS["vapi"]({"throughline_memory": "zeppelin"})).status_code == 400
    assert "throughline_memory: Use one of" in connect_page(console)
    assert in_database("zeppelin") == []
    ok(from_vapi(acme, PAYLOADS["vapi"]({})))
    assert "has no participant_tag" in connect_page(console)


def test_connect_shows_the_calls_of_ones_own_runtime(anna, console):
    console.post("/console/playground/guide/start")
    assert "has no conversation yet" in connect_page(console)
    call = anna.start()
    assert "latest conversation, by any route: just now" in connect_page(console)
    Client().post(call.started["callback_url"], "{", "application/json")
    assert "was refused: just now. The body is not valid JSON" in connect_page(console)


def test_the_webhook_log_shows_the_next_try_and_can_bring_it_forward(acme, anna, console):
    webhook = ok(acme.post("/v2/webhooks", {"url": "https://hooks.invalid/"}))
    anna.set(paused=True)
    later = timezone.now() + timedelta(hours=5)
    WebhookDelivery.objects.update(attempts=5, due_at=later, error_code="refused", status_code=500)
    log = f"/console/settings/webhooks/{webhook['webhook_id']}"
    assert f"{later:%H:%M} Send now" in words_of(console.get(log))

    send = f"{log}/deliveries/{WebhookDelivery.objects.get().id}/send"
    assert "being sent now" in console.post(send, follow=True).text
    assert WebhookDelivery.objects.get().due_at <= timezone.now()
    WebhookDelivery.objects.update(state="delivered")
    assert "delivered already" in console.post(send, follow=True).text
    assert WebhookDelivery.objects.get().state == "delivered"
