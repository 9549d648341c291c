import json

import standardwebhooks
from django.utils import timezone

from memory.documents.worker import load_documents
from memory.integrations.document_callbacks import send_callbacks
from memory.integrations.outgoing import WAITS
from memory.models import DocumentCallback
from tests.support.api import ok
from tests.support.documents import add, upload
from tests.support.site import answer, redirect


def heard(site):
    DocumentCallback.objects.update(due_at=timezone.now())
    site.posted.clear()
    send_callbacks()
    return [json.loads(body)["status"] for body, _ in site.posted]


def test_each_status_arrives_once_in_order_and_signed(acme, site):
    document = add(acme, text="We open at nine.", callback_url=site.url)
    load_documents()
    assert heard(site) == ["started", "processing", "ready"]
    verifier = standardwebhooks.Webhook(document["callback_secret"])
    assert {verifier.verify(*each)["document_id"] for each in site.posted} == {document["document_id"]}
    assert heard(site) == []


def test_an_error_arrives_with_its_code_and_advice(acme, site):
    ok(upload(acme, b"", callback_url=site.url))
    load_documents()
    assert heard(site)[-1] == "error"
    last = json.loads(site.posted[-1][0])
    assert (last["error_message"], "empty" in last["error_advice"]) == ("file_empty", True)


def test_the_latest_status_is_tried_again_and_never_waits_for_an_older_one(acme, site):
    site.pages["/"] = answer(500)
    add(acme, text="We open at nine.", callback_url=site.url)
    assert (send_callbacks(), send_callbacks()) == (1, 0)
    load_documents()
    assert send_callbacks() == 2
    first_id = site.posted[-1][1]["webhook-id"]
    del site.pages["/"]
    assert heard(site) == ["ready"]
    assert site.posted[0][1]["webhook-id"] == first_id


def test_a_redirect_is_not_followed_and_is_given_up_in_the_end(acme, site):
    site.pages["/"] = redirect("/elsewhere")
    add(acme, text="We open at nine.", callback_url=site.url)
    assert [len(heard(site)) for _ in range(len(WAITS) + 2)] == [1] * (len(WAITS) + 1) + [0]
    assert site.asked == []


def test_the_address_is_checked_again_at_each_attempt(acme, site, settings):
    add(acme, text="We open at nine.", callback_url=site.url)
    settings.DOCUMENTS_ALLOW_PRIVATE = False
    assert (heard(site), DocumentCallback.objects.count()) == ([], 0)
