"""Asking the language model for the lines of a call's running summary."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from consolidation.learners.interface import KnownPin, Proposal, SaidTurn, SummaryLine
from consolidation.learners.model import OVERHEAD_TOKENS, SMALLEST_PART, prompting
from consolidation.learners.model.replies import WINDOW_SCHEMA, renamed
from memory.providers.chat import ChatModel
from memory.providers.errors import ModelError
from memory.text.token_count import count_tokens

# Small, so that the reply comes soon and the model overlooks little.
LARGEST_PART = 3000


@dataclass(frozen=True)
class RunningLine(SummaryLine):
    replaces: Sequence[str] = ()
    """The refs of the earlier lines that it corrects or settles."""


_LINE = TypeAdapter(RunningLine)


def part_tokens(chat: ChatModel) -> int:
    """How much of the turns to send at a time. The earlier lines get half as much again."""
    room = chat.window - chat.reply_tokens - count_tokens(prompting.prompt("window")) - 2 * OVERHEAD_TOKENS
    if room < 2 * SMALLEST_PART:
        raise ModelError("model_window_too_small")
    return min(room * 2 // 3, 2 * chat.reply_tokens, LARGEST_PART)


def turn_tokens(turn: SaidTurn) -> int:
    return prompting.cost(prompting.turn_item(turn))


def propose_lines(
    chat: ChatModel, turns: Sequence[SaidTurn], previous: SaidTurn | None, earlier: Sequence[KnownPin]
) -> Proposal:
    """Its `summary` holds them, unchecked. `earlier` are the lines so far, the most salient first."""
    notes = [{"ref": line.ref, "text": line.text} for line in earlier]
    lists = {
        "notes": prompting.fitting(notes, prompting.cost, part_tokens(chat) // 2),
        "new_turns": prompting.turn_items(turns, previous),
    }
    reply = chat.json(prompting.chat_messages(prompting.prompt("window"), lists), WINDOW_SCHEMA, name="notes")
    if not isinstance(reply.get("lines"), list):
        raise ModelError("model_bad_reply")
    proposal = Proposal()
    for item in reply["lines"]:
        try:
            proposal.summary.append(_LINE.validate_python(renamed(item)))
        except ValidationError:
            proposal.refuse(item, "malformed")
    return proposal
