"""The model's check for off-limits topics."""

from collections import deque
from collections.abc import Sequence

from consolidation.learners.model import prompting
from consolidation.learners.model.learning import FRAME, SMALLEST_PART
from consolidation.learners.model.prompting import cost
from consolidation.learners.model.schema import SCREENING_SCHEMA
from consolidation.learners.model.splitting import fitting, pieces
from memory.providers.chat import ChatModel
from memory.providers.errors import ModelError
from memory.text.markers import has_words
from memory.text.tokens import count_tokens

LARGEST_BATCH = 8000
"""However large the window: a text that the model overlooks is one that gets kept."""
TOO_MUCH = ("model_overflow", "model_truncated", "model_cut_off")

Piece = tuple[int, str]


def touching(chat: ChatModel, topics: Sequence[str], texts: Sequence[str]) -> set[int]:
    if not topics:
        return set()
    room = chat.window - chat.reply_tokens - count_tokens(prompting.prompt("screen")) - FRAME
    room = min(room - sum(map(cost, topics)), LARGEST_BATCH)
    if room < SMALLEST_PART:
        raise ModelError("model_window_too_small")
    found: set[int] = set()
    waiting = deque((index, text) for index, text in enumerate(texts) if has_words(text))
    while waiting:
        batch = _next_batch(waiting, room)
        try:
            found |= _flagged(chat, topics, batch)
        except ModelError as error:
            room = sum(map(_price, batch)) // 2
            if error.code not in TOO_MUCH or room < SMALLEST_PART:
                raise
            waiting.extendleft(reversed(batch))
    return found


def _next_batch(waiting: deque[Piece], room: int) -> list[Piece]:
    if _price(waiting[0]) > room:
        index, text = waiting.popleft()
        waiting.extendleft(reversed([(index, piece) for piece in pieces(text, room - _price((0, "")))]))
    return [waiting.popleft() for _ in fitting(waiting, _price, room)]


def _price(piece: Piece) -> int:
    return cost({"id": 100, "text": piece[1]})


def _flagged(chat: ChatModel, topics: Sequence[str], batch: Sequence[Piece]) -> set[int]:
    items = [{"id": number, "text": text} for number, (_, text) in enumerate(batch, 1)]
    messages = prompting.messages(prompting.prompt("screen"), {"topics": topics, "texts": items})
    flagged = chat.json(messages, SCREENING_SCHEMA, name="off_limits").get("touching")
    indexes = {str(number): index for number, (index, _) in enumerate(batch, 1)}
    # An answer that is partly nonsense cannot vouch for the texts that it leaves out.
    if not isinstance(flagged, list) or any(str(number) not in indexes for number in flagged):
        raise ModelError("model_bad_reply")
    return {indexes[str(number)] for number in flagged}
