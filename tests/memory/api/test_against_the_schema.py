"""Requests made up from the OpenAPI document get no 500, and answers that the document describes."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.api import MONDAY, ok

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = 12


@pytest.fixture
def real_ids(acme, anna):
    """So that a request gets past the 404. No worker runs, so nothing is sent to the webhook."""
    anna.talk("I keep bees. I have a board meeting on Thursday.", "P: Good luck!", at=MONDAY)
    call = anna.start("I play the oboe.")
    return {
        "memory_store_id": anna.id,
        "conversation_id": call.id,
        "pal_id": anna.pal,
        "participant_tag": anna.tag,
        "memory_id": anna.pin("Likes tea.")["memory_id"],
        "fact_id": anna.fact("bees")["fact_id"],
        "item_id": anna.fact("bees")["fact_id"],
        "event_id": anna.event("board")["event_id"],
        "topic_id": anna.off_limits("politics")["id"],
        "webhook_id": ok(acme.post("/v2/webhooks", {"url": "https://hooks.invalid/"}))["webhook_id"],
        "document_id": ok(acme.post("/v2/documents", {"text": "We sell honey."}))["document_id"],
        "token": call.started["callback_url"].rpartition("/")[2],
        "platform": "retell",
        "name": "memory_search",
        "tools": call.started["tools"]["token"],
    }


@pytest.fixture
def schema(real_ids):
    # As Django's own test client does: the test's transaction has to outlast each request.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/v2/schema", get_wsgi_application())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def try_operation(operation, mode, key, real_ids):
    statuses = set()

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(mode), st.sampled_from([True, True, True, False]))
    def send(case, with_real_ids):
        for part in (case.path_parameters, case.query, case.body) if with_real_ids else ():
            if isinstance(part, dict):
                part.update({name: real_ids[name] for name in real_ids if name in part})
        with transaction.atomic():
            statuses.add(case.call_and_validate(headers={"x-api-key": key}, checks=CHECKS).status_code)
            transaction.set_rollback(True)

    send()
    return statuses


# Where a route takes nothing but ids, all that can be wrong with a request is its key.
@pytest.mark.parametrize(("mode", "share"), [(GenerationMode.POSITIVE, 0.9), (GenerationMode.NEGATIVE, 0.5)])
def test_no_request_gets_a_500_or_an_answer_outside_the_schema(schema, acme, real_ids, mode, share):
    statuses = {}
    for operation in (result.ok() for result in schema.get_all_operations()):
        key = real_ids["tools"] if operation.path.startswith(("/v2/tools", "/v2/mcp")) else acme.secret
        statuses[operation.label] = try_operation(operation, mode, key, real_ids)

    reached = [label for label, seen in statuses.items() if seen - {401, 404}]
    assert len(reached) >= share * len(statuses) > 30, statuses.keys() - reached
