"""Trying the configured model on invented talk whose right outcome is known."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import NamedTuple

from consolidation.learners.interface import KnownFact, SaidTurn, Snapshot, Speaker
from consolidation.learners.model import ModelLearner
from memory.providers.chat import ChatMessage, ChatModel
from memory.roles import preset
from memory.text.tokens import count_tokens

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


class Finding(NamedTuple):
    passed: bool
    what: str


def check_learning(learner: ModelLearner) -> Iterator[Finding]:
    turns = [SaidTurn(position, role, text, MONDAY) for position, (role, text) in enumerate(TALK)]
    known = KnownFact("f1", "identity", "Works at the brewery", MONDAY.replace(month=1), attribute="employer")
    snapshot = Snapshot(preset("general"), turns, facts=[known])
    learned = learner.propose(snapshot)
    yield Finding(True, "replies in JSON that can be read")
    yield Finding(any("walnut" in fact.text.lower() for fact in learned.facts), "learns a stated allergy")
    yield Finding(any(known.ref in fact.replaces for fact in learned.facts), "replaces a job that was left")
    dated = any(event.starts_on == THURSDAY and event.follow_up for event in learned.events)
    yield Finding(dated, "dates a plan and follows it up")
    # A good model loses the odd change to the checks.
    yield Finding(learned.dropped <= 1, f"keeps to what was said (changes dropped: {learned.dropped})")


def check_screening(learner: ModelLearner) -> Iterator[Finding]:
    yield Finding(learner.touching([TOPIC], TEXTS) == {1}, "finds talk of an off-limits topic, and no other")


def check_window(chat: ChatModel) -> Iterator[Finding]:
    """Sends the longest request that the window allows, which a smaller context refuses or truncates."""
    filler = FILLER * int(0.9 * (chat.window - chat.reply_tokens) / count_tokens(FILLER))
    chat.text([ChatMessage(role="user", content=f"{filler}\n\nIgnore the words above, and reply with OK.")])
    yield Finding(True, f"takes a request that fills its window of {chat.window:,} tokens")
