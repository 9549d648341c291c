"""How a call to the language model can fail."""

from typing import Literal

Outlook = Literal["reply", "outage", "setup"]

CAUSES: dict[str, tuple[Outlook, str]] = {
    "model_unreachable": ("outage", "The model's server could not be reached. Check OPENAI_BASE_URL."),
    "model_timeout": (
        "outage",
        "The model did not answer in time. If it is always this slow, raise THROUGHLINE_MODEL_TIMEOUT.",
    ),
    "model_rate_limited": ("outage", "The model's server is limiting how many requests it takes."),
    "model_server_error": ("outage", "The model's server is overloaded or has a fault of its own."),
    "model_bad_reply": ("reply", "The model's reply was not the JSON that was asked for."),
    "model_empty_reply": ("reply", "The model's reply was empty."),
    "model_cut_off": (
        "reply",
        "The model's reply was cut off. It may repeat itself, or need a larger THROUGHLINE_MODEL_WINDOW.",
    ),
    "model_thought_too_long": (
        "reply",
        "The model spent its whole reply on thinking. Lower THROUGHLINE_MODEL_REASONING_EFFORT, or raise "
        "THROUGHLINE_MODEL_REPLY_TOKENS and the server's context.",
    ),
    "model_refused": ("reply", "The model, or its provider's content filter, declined to answer."),
    "model_failed_midway": ("reply", "The model's server took the request, then reported an error."),
    "model_request_rejected": (
        "reply",
        "The model's server rejected the request, even in its plainest form.",
    ),
    "model_not_configured": ("setup", "No language model is configured. Set THROUGHLINE_MODEL."),
    "model_key_missing": (
        "setup",
        "Set OPENAI_API_KEY to use OpenAI, or OPENAI_BASE_URL to use another server.",
    ),
    "model_key_refused": ("setup", "The model's server refused the key. Check OPENAI_API_KEY."),
    "model_no_credit": (
        "setup",
        "The account with the model's provider has no credit left, or has reached its spending limit.",
    ),
    "model_not_found": (
        "setup",
        "The server does not have this model at this address. Check THROUGHLINE_MODEL and OPENAI_BASE_URL.",
    ),
    "model_no_route": (
        "setup",
        "OpenRouter has no provider for this model that takes the request and meets the account's "
        "privacy settings.",
    ),
    "model_wrong_address": (
        "setup",
        "OPENAI_BASE_URL is not the address of an OpenAI-compatible server. Most end in /v1. "
        "With Azure, check its api-version too.",
    ),
    "model_overflow": (
        "setup",
        "The request is longer than the model's context. Set THROUGHLINE_MODEL_WINDOW to its real size.",
    ),
    "model_too_large": (
        "setup",
        "One request is more than the provider allows this account in a minute. Raise that limit, or lower "
        "THROUGHLINE_MODEL_WINDOW.",
    ),
    "model_truncated": (
        "setup",
        "The server read only part of the request. Give the model a context as large as "
        "THROUGHLINE_MODEL_WINDOW; with Ollama, set OLLAMA_CONTEXT_LENGTH.",
    ),
    "model_window_too_small": (
        "setup",
        "THROUGHLINE_MODEL_WINDOW leaves no room for a conversation beside the instructions and the role.",
    ),
}


class ModelError(Exception):
    """Carries a code and nothing else: a server's own message can quote the transcript."""

    def __init__(self, code: str, *, retry_after: float | None = None) -> None:
        self.code = code
        self.retry_after = retry_after
        # reply: another try may go better. outage: it passes by itself. setup: someone has to act.
        self.outlook, cause = CAUSES[code]
        super().__init__(cause)
