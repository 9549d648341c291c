"""What each provider does differently, in the words of its documentation or of its real responses."""

import json

import pytest

from consolidation.learners.model import ModelLearner
from memory.providers.address import Address
from memory.providers.chat import ChatModel
from memory.providers.errors import ModelError
from memory.text.token_count import count_tokens
from tests.support.model_server import completion, failure, minimal, screened
from tests.support.snapshots import snapshot

MESSAGES = [{"role": "system", "content": "Reply in JSON."}, {"role": "user", "content": "I keep axolotls."}]
OK = {"ok": True}
LONG_TALK = ["I keep bees.", *["P: " + "Clouds form when damp air rises and cools. " * 12] * 150]

NO_ENDPOINTS = failure(404, "No endpoints found that can handle the requested parameters.", code=404)
TOO_LARGE = failure(
    429,
    "Request too large for gpt-4o in organization org-1 on tokens per min (TPM): Limit 6000, Requested 9000.",
    type="tokens",
    code="rate_limit_exceeded",
)
ALL_THOUGHT = completion(None, finish_reason="length")


def ask():
    return ChatModel().json(MESSAGES, {"type": "object"})


def code_of(call=ask, *arguments):
    with pytest.raises(ModelError) as raised:
        call(*arguments)
    return raised.value.code


def passed_on(message, status=400, **metadata):
    """A provider's error, as OpenRouter wraps it."""
    raw = json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": message}})
    return failure(status, "Provider returned error", code=400, metadata={"raw": raw, **metadata})


def format_of(request):
    return request.body.get("response_format", {}).get("type")


def limit_of(request):
    return request.body.get("max_tokens") or request.body["max_completion_tokens"]


@pytest.mark.parametrize(
    "refusal",
    [
        NO_ENDPOINTS,
        failure(400, "Bad request."),
        passed_on("`temperature` is deprecated for this model."),
        passed_on("Unsupported parameter: 'temperature'", status=200),
    ],
)
def test_a_model_that_takes_no_temperature_keeps_its_schema(model, refusal):
    model.default = lambda request: refusal if "temperature" in request.body else OK
    assert ask() == ask() == OK
    assert [format_of(request) for request in model.requests] == ["json_schema"] * 3


def test_a_wrong_guess_at_what_was_refused_is_not_remembered(model):
    model.default = lambda request: NO_ENDPOINTS if format_of(request) == "json_schema" else OK
    ask()
    model.requests.clear()
    ask()
    [request] = model.requests
    assert (format_of(request), request.body["temperature"]) == ("json_object", 0)


def test_a_server_that_refuses_two_things_unnamed_loses_only_those(model):
    model.default = lambda request: failure(400) if {"store", "temperature"} & set(request.body) else OK
    assert ask() == ask() == OK
    model.requests.clear()
    ask()
    assert [format_of(request) for request in model.requests] == ["json_schema"]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (passed_on("prompt is too long: 250000 tokens > 200000 maximum"), "model_overflow"),
        (passed_on("Your credit balance is too low to access the API."), "model_no_credit"),
        (
            failure(400, "Provider returned error", metadata={"raw": "API key not valid."}),
            "model_key_refused",
        ),
        (failure(403, "Flagged.", metadata={"flagged_input": "my credit balance"}), "model_refused"),
        (failure(402, metadata={"limit_source": "openrouter_in_flight_budget"}), "model_rate_limited"),
        (failure(402, metadata={"limit_source": "openrouter_credits"}), "model_no_credit"),
        (failure(404, "No endpoints found matching your data policy."), "model_no_route"),
        (failure(404, "No endpoints found for some/model."), "model_not_found"),
        (failure(400, "You have reached your specified API usage limits."), "model_no_credit"),
        (failure(400, "You have reached your specified workspace API usage limits."), "model_no_credit"),
        (TOO_LARGE, "model_too_large"),
        (failure(413, "Request too large for model `llama` on tokens per minute (TPM)"), "model_too_large"),
        (failure(429, "Rate limit reached for gpt-4o on tokens per min (TPM)."), "model_rate_limited"),
        (failure(404, "Resource not found", code="404"), "model_wrong_address"),
        (failure(400, "Model o3 is enabled only for api versions 2024-12-01-preview"), "model_wrong_address"),
        (failure(404, "The API deployment does not exist.", code="DeploymentNotFound"), "model_not_found"),
    ],
)
def test_a_providers_own_words_give_the_cause_in_one_request(model, reply, code):
    model.default = reply
    assert (code_of(), len(model.requests)) == (code, 1)


def test_learning_and_screening_shrink_to_what_the_account_may_send_in_a_minute(model):
    def limited(request):
        if count_tokens(request.text) + limit_of(request) > 8000:
            return TOO_LARGE
        return screened(request, "overdraft") if request.kind == "screening" else minimal

    model.default = limited
    assert ModelLearner().propose(snapshot(*LONG_TALK)).summary
    assert ModelLearner().touching(["money"], ["Hello.", "My overdraft grew."]) == {1}


def test_a_limit_that_no_request_fits_is_named_and_not_waited_for(model):
    model.default = TOO_LARGE
    assert code_of(ModelLearner().propose, snapshot("I keep bees.")) == "model_too_large"
    assert code_of(ModelLearner().touching, ["money"], ["Hello."]) == "model_too_large"
    assert ModelError("model_too_large").outlook == "setup"
    assert len(model.requests) < 12


def test_openais_reasoning_models_get_the_advised_room_from_the_first_reply(model):
    older_name = failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    model.default = lambda request: older_name if "max_tokens" in request.body else OK
    ask()
    assert model.requests[1].body["max_completion_tokens"] >= 25_000


@pytest.mark.parametrize("reply", [ALL_THOUGHT, completion("<think>Let me see", finish_reason="length")])
def test_a_model_that_only_thought_is_asked_again_with_more_room_and_keeps_it(model, reply):
    model.default = lambda request: OK if limit_of(request) >= 25_000 else reply
    assert ask() == ask() == OK
    assert len(model.requests) == 3


def test_a_model_that_reports_its_thinking_gets_more_room_before_it_runs_out(model):
    reply = completion("{}")
    reply.body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 900}
    model.default = reply
    assert ask() == ask() == {}
    assert [limit_of(request) >= 25_000 for request in model.requests] == [False, True]


def test_a_model_that_never_stops_thinking_is_not_asked_about_smaller_parts(model):
    model.default = ALL_THOUGHT
    for calls in (2, 1):
        learner = ModelLearner()
        assert code_of(learner.propose, snapshot(*LONG_TALK)) == "model_thought_too_long"
        assert learner.usage.calls == calls


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        failure(400, "This model's maximum context length is 16384 tokens."),
        TOO_LARGE,
    ],
)
def test_a_server_with_no_room_for_long_thinking_gets_the_usual_limit(model, settings, refusal):
    settings.MODEL_REASONING_EFFORT = "low"
    model.default = lambda request: refusal if limit_of(request) > 8192 else OK
    assert ask() == ask() == OK
    assert [request.body["max_tokens"] > 8192 for request in model.requests] == [True, False, False]


def test_the_reasoning_effort_is_sent_only_when_set_and_until_it_is_refused(model, settings):
    model.default = OK
    ask()
    settings.MODEL_REASONING_EFFORT = "low"
    ask()
    model.reply(failure(400, "Unrecognized request argument supplied: reasoning_effort"))
    ask()
    assert [request.body.get("reasoning_effort") for request in model.requests] == [None, "low", "low", None]
    assert format_of(model.requests[-1]) == "json_schema"


@pytest.mark.parametrize(
    ("given", "version"),
    [
        ("/chat/completions?api-version=2025-01-01-preview", "2025-01-01-preview"),
        ("/?api-version=2025-01-01-preview", "2025-01-01-preview"),
        ("", "2024-10-21"),
    ],
)
def test_an_azure_deployments_url_works_as_it_is_handed_out(model, settings, given, version):
    settings.OPENAI_BASE_URL = model.url.replace("/v1", f"/openai/deployments/mine{given}")
    settings.OPENAI_API_KEY = "azure-key"
    model.reply(OK)
    assert ask() == OK
    [request] = model.requests
    assert request.path == f"/openai/deployments/mine/chat/completions?api-version={version}"
    assert request.headers["api-key"] == "azure-key"


@pytest.mark.parametrize("path", ["", "/", "/openai/v1/", "/openai/responses?api-version=2025-04-01-preview"])
def test_an_azure_resource_is_reached_through_its_v1_routes(path):
    address = Address.parse(f"https://mine.openai.azure.com{path}")
    assert (address.base_url, address.query) == ("https://mine.openai.azure.com/openai/v1", {})


def test_any_servers_whole_route_and_query_may_be_given(model, settings):
    settings.OPENAI_BASE_URL = f"{model.url}/chat/completions?team=memory"
    ChatModel().text(MESSAGES)
    assert model.requests[0].path == "/v1/chat/completions?team=memory"
