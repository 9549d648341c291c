"""How a call to the language model can fail."""

from typing import Literal

Outlook = Literal["reply", "outage", "setup"]

CAUSES: dict[str, tuple[Outlook, str]] = {
    "model_unreachable": ("outage", "The model's server could not be reached. Check OPENAI_BASE_URL."),
    "model_bad_reply": ("reply", "The model's reply was not the JSON that was asked for."),
}


class ModelError(Exception):
    """Carries a code and nothing else: a server's own message can quote the transcript."""

    def __init__(self, code: str, *, retry_after: float | None = None) -> None:
        self.code = code
        self.retry_after = retry_after
        # reply: another try may go better. outage: it passes by itself. setup: someone has to act.
        self.outlook, cause = CAUSES[code]
        super().__init__(cause)
