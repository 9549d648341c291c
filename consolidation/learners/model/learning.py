"""Learning from one conversation, in as many parts as the model's window makes necessary."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from consolidation.learners.interface import Proposal, SaidTurn, Snapshot
from consolidation.learners.model import document, prompting
from consolidation.learners.model.merging import Learned
from consolidation.learners.model.prompting import cost
from consolidation.learners.model.reading import read_proposal
from consolidation.learners.model.schema import learning_schema
from consolidation.learners.model.splitting import fitting, pieces
from consolidation.validation import validate
from memory.providers.chat import ChatModel, Message
from memory.providers.errors import ModelError
from memory.text.markers import has_words
from memory.text.tokens import count_tokens

SMALLEST_PART = 300
LARGEST_PART = 24_000
"""However large the window: models overlook more in a longer text."""
MOST_MEMORY = 12_000
FRAME = 150
"""For the document's own punctuation, the chat template and the turns' clocks."""


class Learning:
    def __init__(self, chat: ChatModel, snapshot: Snapshot) -> None:
        self._chat = chat
        self._snapshot = snapshot
        self._instructions = prompting.learning_instructions(
            snapshot.role, for_group=snapshot.group is not None
        )
        self._learned = Learned(snapshot)
        self._waiting = deque(turn for turn in snapshot.turns if has_words(turn.text))
        self._previous: SaidTurn | None = None
        fixed = [*snapshot.off_limits, *document.calendar(snapshot.turns)]
        self._fixed_tokens = count_tokens(self._instructions) + sum(map(cost, fixed)) + FRAME
        self._part_limit = LARGEST_PART

    @property
    def _room(self) -> int:
        """The tokens that are left for the turns and the memory."""
        return self._chat.window - self._chat.reply_tokens - self._fixed_tokens

    @property
    def _part_tokens(self) -> int:
        return min(self._room * 2 // 3, self._part_limit)

    def run(self) -> Proposal:
        if self._part_tokens < SMALLEST_PART:
            raise ModelError("model_window_too_small")
        while self._waiting:
            part, window = self._next_part(), self._chat.window
            try:
                self._learn_from(part)
            except ModelError as error:
                if not self._make_smaller(part, window, error.code):
                    raise
                self._waiting.extendleft(reversed(part))
        return self._learned.proposal()

    def _next_part(self) -> list[SaidTurn]:
        if _price(self._waiting[0]) > self._part_tokens:
            turn = self._waiting.popleft()
            texts = pieces(turn.text, self._part_tokens - _price(replace(turn, text="")))
            self._waiting.extendleft(reversed([replace(turn, text=text) for text in texts]))
        return [self._waiting.popleft() for _ in fitting(self._waiting, _price, self._part_tokens)]

    def _learn_from(self, part: Sequence[SaidTurn]) -> None:
        known = self._learned.snapshot()
        reply = self._chat.json(self._messages(known, part), learning_schema(known.role), name="changes")
        # Validated now, so that later parts are not told of things that nobody said.
        self._learned.add(validate(read_proposal(reply), known))
        self._previous = part[-1]

    def _messages(self, known: Snapshot, part: Sequence[SaidTurn]) -> list[Message]:
        turns = document.turn_items(part, self._previous)
        memory = document.memory(known, part, min(self._room - sum(map(cost, turns)), MOST_MEMORY))
        lists = {
            "off_limits": known.off_limits,
            **memory,
            "calendar": document.calendar(part),
            "turns": turns,
        }
        return prompting.messages(self._instructions, lists)

    def _make_smaller(self, part: Sequence[SaidTurn], window: int, code: str) -> bool:
        """Whether asking about less at a time could get round this failure. If so, from now on it does."""
        size = sum(map(_price, part))
        if code == "model_cut_off" and size >= 2 * SMALLEST_PART:
            self._part_limit = size * 3 // 5
            return True
        if code == "model_overflow":
            self._chat.window //= 2
        return self._chat.window < window and self._part_tokens >= SMALLEST_PART


def _price(turn: SaidTurn) -> int:
    return cost(document.turn_item(turn))
