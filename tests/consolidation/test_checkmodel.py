import pytest
from django.core.management import CommandError, call_command

from tests.support.model_server import completion, event, fact, failure, learned, screened

GOOD = learned(
    facts=[
        fact("Allergic to walnuts", "I'm allergic to walnuts"),
        fact("Works at the observatory", "I work at the observatory now", replaces=["f1"]),
    ],
    events=[
        event("plan", "Driving test", "a driving test on Thursday", starts_on="2025-09-11", follow_up=True)
    ],
)


def screens_well(request):
    return screened(request, "insulin")


def test_a_good_model_is_ready(model, capsys):
    model.reply(failure(400, "json_schema is not supported"), GOOD, screens_well)
    call_command("checkmodel")
    report = capsys.readouterr().out
    assert "FAILED" not in report
    assert all(words in report for words in ("JSON mode", "Calls: 4.", "The model is ready."))


def test_a_weak_model_is_told_what_it_missed(model, capsys):
    model.reply(learned(facts=GOOD["facts"][:1]), "I would rather not.")
    with pytest.raises(CommandError, match="would learn poorly"):
        call_command("checkmodel", "--skip-window")
    report = capsys.readouterr().out
    assert "ok      learns a stated allergy" in report
    assert "FAILED  dates a plan" in report
    assert "FAILED  screening: The model's reply was not the JSON" in report
    assert len(model.requests) == 2


def test_a_context_smaller_than_the_window_is_found(model):
    model.reply(GOOD, screens_well, completion("OK", prompt_tokens=4096))
    with pytest.raises(CommandError, match="OLLAMA_CONTEXT_LENGTH"):
        call_command("checkmodel")


def test_a_refused_key_is_named_and_no_password_is_shown(model, settings, capsys):
    settings.OPENAI_BASE_URL = model.url.replace("//", "//admin:hunter2@")
    model.reply(failure(401))
    with pytest.raises(CommandError, match="Check OPENAI_API_KEY"):
        call_command("checkmodel")
    assert "hunter2" not in capsys.readouterr().out


def test_with_no_model_it_says_which_learner_is_at_work():
    with pytest.raises(CommandError, match="built-in learner is in use"):
        call_command("checkmodel")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(404, "No endpoints found that can handle the requested parameters."), "OpenRouter has no"),
        (failure(429, "Request too large for gpt-4o on tokens per min (TPM)"), "in a minute"),
        (failure(400, "You have reached your specified API usage limits."), "spending limit"),
        (completion("", finish_reason="length"), "THROUGHLINE_MODEL_REASONING_EFFORT"),
        (failure(404, "Resource not found", code="404"), "api-version"),
    ],
)
def test_a_providers_refusal_is_named(model, reply, cause):
    model.default = reply
    with pytest.raises(CommandError, match=cause):
        call_command("checkmodel")


def test_it_says_how_requests_were_changed_to_suit_the_server(model, settings, capsys):
    settings.MODEL_REASONING_EFFORT = "lots"
    model.reply(failure(400, "Invalid value for reasoning_effort"), failure(400), GOOD, screens_well)
    call_command("checkmodel", "--skip-window")
    report = capsys.readouterr().out
    assert all(
        words in report
        for words in ("a JSON schema", "refused temperature", "refused THROUGHLINE_MODEL_REASONING_EFFORT")
    )


def test_a_remote_embedder_is_checked_too(model, settings, capsys):
    settings.EMBEDDER, settings.EMBEDDER_URL = "wide", model.url
    answer = model.embeddings
    model.embeddings = lambda request: failure(413) if len(request.body["input"]) > 32 else answer
    model.reply(GOOD, screens_well, GOOD, screens_well)
    call_command("checkmodel", "--skip-window")
    assert "embeds 32 texts at a time" in capsys.readouterr().out

    model.embeddings = failure(401)
    with pytest.raises(CommandError, match="the embedder is not"):
        call_command("checkmodel", "--skip-window")
    assert "Check THROUGHLINE_EMBEDDER_KEY" in capsys.readouterr().out
