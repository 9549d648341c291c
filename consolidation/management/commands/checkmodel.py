from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from consolidation.learners.model import ModelLearner, checkup
from memory.providers.chat import ChatModel
from memory.providers.errors import ModelError

FORMATS = {
    "json_schema": "a JSON schema",
    "json_object": "JSON mode, as it refused a schema",
    None: "JSON asked for in the prompt alone, as it refused a schema and JSON mode",
}


class Command(BaseCommand):
    help = "Try the configured language model on an invented conversation, and say what is wrong with it."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--skip-window", action="store_true", help="Leave out the request that fills the whole window."
        )

    def handle(self, *args: Any, skip_window: bool, **options: Any) -> None:
        if not settings.MODEL:
            raise CommandError(f"{ModelError('model_not_configured')} The built-in learner is in use.")
        learner = ModelLearner()
        chat = ChatModel(learner.usage)
        self.stdout.write(f"Checking {learner.name} at {_host()}")
        passed = self._report("learning", checkup.check_learning(learner))
        passed &= self._report("screening", checkup.check_screening(learner))
        if not skip_window:
            passed &= self._report("the window", checkup.check_window(chat))
        self._describe(chat)
        if not passed:
            raise CommandError(
                "The server answers, but this model would learn poorly. Choose a stronger one."
            )
        self.stdout.write(self.style.SUCCESS("The model is ready."))

    def _report(self, subject: str, findings: Iterator[checkup.Finding]) -> bool:
        passed = True
        try:
            for finding in findings:
                self.stdout.write(f"  {'ok    ' if finding.passed else 'FAILED'}  {finding.what}")
                passed &= finding.passed
        except ModelError as error:
            if error.outlook != "reply" or error.code == "model_request_rejected":
                raise CommandError(f"{error} ({error.code})") from None
            self.stdout.write(f"  FAILED  {subject}: {error} ({error.code})")
            return False
        return passed

    def _describe(self, chat: ChatModel) -> None:
        dialect, usage = chat.dialect, chat.usage
        self.stdout.write(f"Requests use {FORMATS[dialect.format]}.")
        if not dialect.store:
            self.stdout.write("The server refused store=false, so check what it keeps of requests.")
        self.stdout.write(
            f"Calls: {usage.calls}. Tokens: {usage.input_tokens:,} in, {usage.output_tokens:,} out."
        )


def _host() -> str:
    """Without any password that the address holds."""
    try:
        return urlsplit(settings.OPENAI_BASE_URL).netloc.rpartition("@")[2] or "the default address"
    except ValueError:
        return "an address that cannot be read"
