import json

import pytest
from django.utils import timezone

from memory.integrations.webhooks import send_due
from memory.models import WebhookDelivery
from tests.support.api import ok
from tests.support.model_server import failure
from tests.support.receiver import heard, log_of, receiving


@pytest.fixture
def receiver(acme, settings):
    with receiving(acme, settings) as server:
        yield server


def test_each_change_arrives_signed_and_holds_ids_only(anna, rival, receiver):
    call = anna.talk("I collect teapots. I live in Leeds.")
    rival.person().talk("I speak Welsh.")
    (first,) = heard(receiver)
    assert first["data"] == {
        "action": "conversation.consolidated",
        "memory_store_id": anna.id,
        "conversation_id": call.id,
    }
    fact = anna.correct("Leeds", "Lives in York", "wrong")
    anna.forget("teapots")
    anna.set(paused=True)
    ok(anna.api.delete(anna.url))
    messages = heard(receiver)
    assert [message["type"] for message in messages] == [
        "consolidated",
        "corrected",
        "forgotten",
        "paused",
        "erased",
    ]
    assert messages[1]["data"]["fact_id"] == fact["fact_id"]
    assert not any(word in json.dumps(messages) for word in ("teapot", "Leeds", "York", "anna"))
    assert call.id not in str(ok(anna.api.get(f"{receiver.url}/deliveries")))


def test_a_failed_run_is_announced(anna, receiver, model):
    model.default = failure(401)
    call = anna.talk("I keep bees.")
    assert [(message["type"], message["data"]["conversation_id"]) for message in heard(receiver)] == [
        ("failed", call.id)
    ]


def test_a_webhook_gets_only_the_events_it_asked_for(acme, anna, receiver):
    ok(acme.post("/v2/webhooks", {"url": receiver.webhook["url"], "events": ["erased"]}))
    ok(acme.delete(receiver.url))
    anna.set(paused=True)
    assert not WebhookDelivery.objects.exists()
    ok(acme.delete(anna.url))
    assert WebhookDelivery.objects.get().event == "erased"


@pytest.mark.parametrize(("status", "error"), [(500, "refused"), (307, "redirect")])
def test_a_failure_backs_off_gives_up_and_can_be_sent_again(acme, anna, receiver, status, error):
    receiver.status = status
    anna.set(paused=True)
    waits = []
    for attempt in range(1, 9):
        assert len(heard(receiver)) == len(heard(receiver)) == attempt
        waits.append(round((WebhookDelivery.objects.get().due_at - timezone.now()).total_seconds(), -1))
        WebhookDelivery.objects.update(due_at=timezone.now())
    assert waits[0] < waits[1] < waits[2]
    assert log_of(acme, receiver) == [("failed", 8, error)]
    receiver.status = 200
    ok(acme.post(f"{receiver.url}/resend"))
    assert len(heard(receiver)) == 9
    assert len({headers["webhook-id"] for _, headers in receiver.received}) == 1
    assert log_of(acme, receiver) == [("delivered", 1, "")]


def test_a_receiver_that_is_down_is_tried_later(acme, anna, receiver):
    receiver.shutdown()
    receiver.server_close()
    anna.set(paused=True)
    send_due()
    assert log_of(acme, receiver) == [("pending", 1, "unreachable")]


def test_loopback_is_refused_when_added_and_again_when_sent(acme, anna, receiver, settings):
    settings.WEBHOOKS_ALLOW_PRIVATE = False
    assert acme.post("/v2/webhooks", {"url": receiver.webhook["url"]}).json()["code"] == "private_target"
    anna.set(paused=True)
    assert heard(receiver) == []
    assert log_of(acme, receiver) == [("failed", 1, "private_target")]


def test_the_secret_is_shown_once_and_only_an_unlimited_admin_manages_webhooks(acme, receiver):
    assert "secret" not in ok(acme.get("/v2/webhooks"))["data"][0]
    for key in (acme.with_key("runtime"), acme.with_key("admin", ["guide"])):
        assert key.post("/v2/webhooks", {"url": receiver.webhook["url"]}).status_code == 403
