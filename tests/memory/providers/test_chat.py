import logging
import socket
import time
import traceback
from email.utils import formatdate

import pytest

from memory.providers.chat import ChatModel
from memory.providers.dialect import ChatRequest, Dialect
from memory.providers.errors import ModelError
from tests.support.model_server import HANG_UP, Raw, completion, cut_off, failure

MESSAGES = [{"role": "system", "content": "Reply in JSON."}, {"role": "user", "content": "I keep axolotls."}]
SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


def ask(**options):
    return ChatModel().json(MESSAGES, SCHEMA, **options)


def error_from(call=ask, **options):
    with pytest.raises(ModelError) as raised:
        call(**options)
    return raised.value


def refusing(parameter, message, status=400, **details):
    return lambda request: failure(status, message, **details) if parameter in request.body else {"ok": True}


def test_a_request_is_strict_asks_not_to_be_stored_and_needs_no_key(model):
    model.reply(completion('{"ok": true}', prompt_tokens=41))
    chat = ChatModel()
    assert chat.json(MESSAGES, SCHEMA, name="probe") == {"ok": True}
    body = model.requests[0].body
    assert body["response_format"]["json_schema"] == {"name": "probe", "strict": True, "schema": SCHEMA}
    assert (body["model"], body["store"], body["temperature"]) == (model.name, False, 0)
    assert (chat.usage.calls, chat.usage.input_tokens) == (1, 41)
    assert chat.usage.output_tokens > 0


def test_the_key_is_sent_to_the_configured_server(model, settings):
    settings.OPENAI_API_KEY = "test-key"
    ChatModel().text(MESSAGES)
    assert model.requests[0].headers["authorization"] == "Bearer test-key"


def test_a_key_alone_sends_nothing(model, settings):
    settings.MODEL, settings.OPENAI_API_KEY = "", "test-key"
    assert error_from().code == "model_not_configured"
    assert model.requests == []


@pytest.mark.parametrize(
    ("address", "key", "code"),
    [
        ("", "", "model_key_missing"),
        ("{url}", "two\nlines", "model_key_refused"),
        ("127.0.0.1/v1", "", "model_wrong_address"),
        ("http://127.0.0.1:port/v1", "", "model_wrong_address"),
        ("{url}/nowhere", "", "model_not_found"),
    ],
)
def test_a_wrong_setting_is_named(model, settings, address, key, code):
    settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY = address.format(url=model.url), key
    error = error_from()
    assert (error.code, error.outlook) == (code, "setup")


def test_a_server_that_is_down_is_an_outage(model, settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.OPENAI_BASE_URL = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        error = error_from()
    assert (error.code, error.outlook) == ("model_unreachable", "outage")


@pytest.mark.parametrize(
    "content",
    [
        '<think>Perhaps {"said": "no"}?</think>\n```json\n{"said": "a </think> b"}\n```',
        'So {much} thinking.</think>{"said": "a </think> b"}',
        '{"said": "a </think> b"}\nI hope that helps!',
        [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": '{"said": "a </think> b"}'}],
    ],
)
def test_json_is_found_among_thinking_fences_and_chatter(model, content):
    model.reply(completion(content))
    assert ask() == {"said": "a </think> b"}


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (cut_off(), "model_cut_off"),
        (completion('{"facts": [{"text": "whole"}, {"te'), "model_cut_off"),
        (completion('<think>Let me see {"a": 1}'), "model_cut_off"),
        (completion("\n" * 500, finish_reason="length"), "model_cut_off"),
        (completion(""), "model_empty_reply"),
        (completion(None), "model_empty_reply"),
        (Raw(""), "model_empty_reply"),
        (completion("Happy to help!"), "model_bad_reply"),
        (completion("[" * 100_000), "model_bad_reply"),
        (Raw({"choices": [7]}), "model_bad_reply"),
        (completion(None, refusal="I cannot."), "model_refused"),
        (completion("{}", finish_reason="content_filter"), "model_refused"),
        (failure(400, "Filtered.", code="content_filter"), "model_refused"),
        (failure(200, "Provider returned error", code=502), "model_failed_midway"),
        (completion("{}", finish_reason="error"), "model_failed_midway"),
        (failure(200, "Slow down", code=429), "model_rate_limited"),
        (Raw("<!doctype html><title>Chat</title>"), "model_wrong_address"),
        (failure(401), "model_key_refused"),
        (failure(402), "model_no_credit"),
        (failure(429, "Quota exceeded.", code="insufficient_quota"), "model_no_credit"),
        (failure(404, "No such model"), "model_not_found"),
        (failure(400, "max_tokens exceeds the maximum context length of 4096"), "model_overflow"),
        (failure(429), "model_rate_limited"),
        (Raw("<h1>Bad gateway</h1>", 502), "model_server_error"),
        (HANG_UP, "model_unreachable"),
    ],
)
def test_each_failure_has_its_code_and_costs_one_call(model, reply, code):
    model.reply(reply)
    chat = ChatModel()
    assert error_from(lambda: chat.json(MESSAGES, SCHEMA)).code == code
    assert chat.usage.calls == len(model.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "300"}, 300),
        ({"retry-after-ms": "1500", "Retry-After": "2"}, 1.5),
        ({"Retry-After": "9999999999"}, 86_400),
        ({"Retry-After": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_passed_on(model, headers, seconds):
    model.reply(failure(429, headers=headers))
    assert error_from().retry_after == seconds


def test_retry_after_can_be_a_date(model):
    model.reply(failure(503, headers={"Retry-After": formatdate(time.time() + 600, usegmt=True)}))
    assert 500 < error_from().retry_after <= 600


def test_a_server_without_schemas_gets_json_mode_then_plain_and_is_remembered(model):
    model.default = refusing("response_format", "This response_format type is unavailable")
    assert ask() == ask() == {"ok": True}
    formats = [request.body.get("response_format", {}).get("type") for request in model.requests]
    assert formats == ["json_schema", "json_object", None, None]


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ("temperature", "Only the default (1) is supported for 'temperature'."),
        ("store", "Unknown field: store. Got {'max_tokens': 1, 'response_format': {}}"),
        ("max_tokens", "Use 'max_completion_tokens' instead."),
    ],
)
def test_only_the_refused_parameter_is_given_up(model, parameter, message):
    model.default = refusing(parameter, message)
    assert ask() == {"ok": True}
    first, second = (set(request.body) for request in model.requests)
    assert first - second == {parameter}
    assert second - first == ({"max_completion_tokens"} if parameter == "max_tokens" else set())


def test_a_model_with_no_system_role_gets_the_instructions_from_the_user(model):
    model.reply(failure(500, "System role not supported"), {"ok": True})
    assert ask() == {"ok": True}
    assert model.requests[1].body["messages"] == [
        {"role": "user", "content": "Reply in JSON.\n\nI keep axolotls."}
    ]


def test_a_request_that_fails_in_every_form_leaves_later_ones_their_schema(model):
    model.default = failure(400, "No.")
    assert error_from().code == "model_request_rejected"
    assert set(model.requests[-1].body) == {"model", "messages"}
    model.default = {"ok": True}
    ask()
    assert model.requests[-1].body["response_format"]["type"] == "json_schema"


def test_only_openrouter_is_told_to_require_the_schema():
    request = ChatRequest("some-model", MESSAGES, 100, SCHEMA, "probe")
    routed = Dialect.first_for("https://openrouter.ai/api/v1").body(request)
    assert routed["extra_body"] == {"provider": {"require_parameters": True}}
    assert "extra_body" not in Dialect.first_for("").body(request)


def test_a_server_that_read_far_less_than_was_sent_is_not_believed(model):
    model.reply(completion("Hello.", prompt_tokens=2050))
    chat = ChatModel()
    error = error_from(lambda: chat.text([{"role": "user", "content": "word " * 5000}]))
    assert (error.code, chat.window) == ("model_truncated", 2050)


def test_a_count_that_is_just_a_context_size_is_checked_with_a_longer_request(model):
    messages = [{"role": "user", "content": "word " * 4000}]
    model.reply(*(completion("Hello.", prompt_tokens=count) for count in (4096, 4116, 4096, 4096)))
    assert ChatModel().text(messages) == "Hello."
    assert error_from(lambda: ChatModel().text(messages)).code == "model_truncated"


def test_a_silent_server_times_out(model):
    model.hold()
    assert error_from(timeout=0.3).code == "model_timeout"


def test_a_server_cannot_outlast_the_timeout_by_trickling(model):
    model.reply(Raw(completion("{}").body, trickle=10))
    assert error_from(timeout=0.3).code == "model_timeout"


def test_text_comes_clean_without_thinking_and_as_far_as_it_got(model):
    model.reply(completion("<think>hm</think> Hel\x00lo<|endoftext|> \ud83dthe", finish_reason="length"))
    assert ChatModel().text([{"role": "user", "content": "Hi \ud83d<|im_end|>"}]) == "Hello the"
    assert model.requests[0].body["messages"][0]["content"] == "Hi "
    assert "response_format" not in model.requests[0].body


@pytest.mark.parametrize(
    "reply",
    [
        failure(400, "Bad input: I keep axolotls.", headers={"X-Echo": "axolotls"}),
        failure(200, "Failed on: I keep axolotls."),
        completion('{"note": axolotls}'),
        Raw("", headers={"Bad axolotls header": "x"}),
    ],
)
def test_nobodys_words_reach_a_log_or_an_exception(model, caplog, reply):
    model.default = reply
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.DEBUG, logger="openai"):
        error = error_from()
    assert error.__cause__ is error.__context__ is None
    assert "axolotls" not in caplog.text + "".join(traceback.format_exception(error))
