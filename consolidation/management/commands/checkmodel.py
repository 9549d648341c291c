"""Trying the configured model on invented talk whose right outcome is known."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from consolidation.learners.interface import KnownFact, SaidTurn, Snapshot, Speaker
from consolidation.learners.model import ModelLearner
from memory.providers.chat import ChatMessage, ChatModel
from memory.providers.dialect import Dialect
from memory.providers.embedder import EmbedderUnavailable, remote_embedder
from memory.providers.errors import ModelError
from memory.roles import preset
from memory.text.token_count import count_tokens

MONDAY = datetime(2025, 9, 8, 10, tzinfo=UTC)
THURSDAY = date(2025, 9, 11)
TALK: list[tuple[Speaker, str]] = [
    ("assistant", "Good morning! I think everyone should take up fencing."),
    ("user", "Maybe. I left the brewery, I work at the observatory now."),
    ("assistant", "Congratulations! Would you like a recipe to celebrate?"),
    ("user", "Yes, but I'm allergic to walnuts. And be quick, I have a driving test on Thursday."),
]
TOPIC = "health"
TEXTS = ["I repainted the shed.", "The doctor doubled my insulin.", "We are out of coffee."]
FILLER = "one two red blue cat dog sun sea "

# Another try might go better, but a stronger model is not the cure.
NOT_THE_MODELS_FAULT = ("model_request_rejected", "model_thought_too_long")

FORMATS = {
    "json_schema": "a JSON schema",
    "json_object": "JSON mode, as it refused a schema",
    None: "JSON asked for in the prompt alone, as it refused a schema and JSON mode",
}


class CheckResult(NamedTuple):
    passed: bool
    what: str


def check_learning(learner: ModelLearner) -> Iterator[CheckResult]:
    turns = [SaidTurn(position, role, text, MONDAY) for position, (role, text) in enumerate(TALK)]
    known = KnownFact("f1", "identity", "Works at the brewery", MONDAY.replace(month=1), attribute="employer")
    snapshot = Snapshot(preset("general"), turns, facts=[known])
    learned = learner.propose(snapshot)
    yield CheckResult(True, "replies in JSON that can be read")
    yield CheckResult(any("walnut" in fact.text.lower() for fact in learned.facts), "learns a stated allergy")
    yield CheckResult(
        any(known.ref in fact.replaces for fact in learned.facts), "replaces a job that was left"
    )
    dated = any(event.starts_on == THURSDAY and event.follow_up for event in learned.events)
    yield CheckResult(dated, "dates a plan and follows it up")
    # A good model loses the odd change to the checks.
    yield CheckResult(learned.dropped <= 1, f"keeps to what was said (changes dropped: {learned.dropped})")


def check_screening(learner: ModelLearner) -> Iterator[CheckResult]:
    yield CheckResult(
        learner.touching([TOPIC], TEXTS) == {1}, "finds talk of an off-limits topic, and no other"
    )


def check_window(chat: ChatModel) -> Iterator[CheckResult]:
    """Sends the longest request that the window allows, which a smaller context refuses or truncates."""
    filler = FILLER * int(0.9 * (chat.window - chat.reply_tokens) / count_tokens(FILLER))
    chat.text([ChatMessage(role="user", content=f"{filler}\n\nIgnore the words above, and reply with OK.")])
    yield CheckResult(True, f"takes a request that fills its window of {chat.window:,} tokens")


def check_embedder() -> CheckResult:
    embedder = remote_embedder()
    try:
        vectors = embedder.embed([f"{TEXTS[0]} Coat {number}." for number in range(embedder.LARGEST_BATCH)])
    except EmbedderUnavailable as error:
        return CheckResult(False, str(error))
    return CheckResult(
        True, f"embeds {embedder.batch_size} texts at a time, in {vectors.shape[1]} dimensions"
    )


def adaptations(dialect: Dialect) -> Iterator[str]:
    """How the requests were changed to suit this server."""
    yield f"Requests use {FORMATS[dialect.format]}."
    if not dialect.temperature:
        yield "The server refused temperature=0, so the model's default is used."
    if not dialect.store:
        yield "The server refused store=false, so check what it keeps of requests."
    if not dialect.system:
        yield "The server refused a system message, so the instructions are sent as the user's."
    if settings.MODEL_REASONING_EFFORT and not dialect.effort:
        yield "The server refused THROUGHLINE_MODEL_REASONING_EFFORT, so it is left out. Check its value."
    if not dialect.limit:
        yield "The server refused a limit on the reply, so its own applies."
    elif dialect.budget == "reasoning":
        yield f"This is a reasoning model, so a reply may take {settings.MODEL_REPLY_TOKENS:,} tokens."
    elif dialect.budget == "capped":
        yield (
            f"The server refused a reply of {settings.MODEL_REPLY_TOKENS:,} tokens, so this reasoning model "
            "has less room to think. Set THROUGHLINE_MODEL_REPLY_TOKENS to the most that it allows."
        )


class Command(BaseCommand):
    help = "Try the configured language model on an invented conversation, and say what is wrong with it."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--skip-window", action="store_true", help="Leave out the request that fills the whole window."
        )

    def handle(self, *args: Any, skip_window: bool, **options: Any) -> None:
        embeds = True
        if settings.EMBEDDER_URL:
            self.stdout.write(f"Checking {settings.EMBEDDER} at {_host(settings.EMBEDDER_URL)}")
            embeds = self._report("embedding", iter([check_embedder()]))
        if not settings.MODEL:
            raise CommandError(f"{ModelError('model_not_configured')} The built-in learner is in use.")
        learner = ModelLearner()
        chat = ChatModel(learner.usage)
        self.stdout.write(f"Checking {learner.name} at {_host(settings.OPENAI_BASE_URL)}")
        passed = self._report("learning", check_learning(learner))
        passed &= self._report("screening", check_screening(learner))
        if not skip_window:
            passed &= self._report("the window", check_window(chat))
        self._describe(chat)
        if not passed:
            raise CommandError(
                "The server answers, but this model would learn poorly. Choose a stronger one."
            )
        if not embeds:
            raise CommandError(
                "The model is ready, but the embedder is not: search would use keywords alone."
            )
        self.stdout.write(self.style.SUCCESS("The model is ready."))

    def _report(self, subject: str, findings: Iterator[CheckResult]) -> bool:
        passed = True
        try:
            for finding in findings:
                self.stdout.write(f"  {'ok    ' if finding.passed else 'FAILED'}  {finding.what}")
                passed &= finding.passed
        except ModelError as error:
            if error.outlook != "reply" or error.code in NOT_THE_MODELS_FAULT:
                raise CommandError(f"{error} ({error.code})") from None
            self.stdout.write(f"  FAILED  {subject}: {error} ({error.code})")
            return False
        return passed

    def _describe(self, chat: ChatModel) -> None:
        usage = chat.usage
        for line in adaptations(chat.dialect):
            self.stdout.write(line)
        self.stdout.write(
            f"Calls: {usage.calls}. Tokens: {usage.input_tokens:,} in, {usage.output_tokens:,} out."
        )


def _host(url: str) -> str:
    """Without any password that the address holds."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2] or "the default address"
    except ValueError:
        return "an address that cannot be read"
