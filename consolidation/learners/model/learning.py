"""Learning from one conversation, in as many parts as the model's window makes necessary."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from consolidation.learners.interface import Checkpoint, Proposal, SaidTurn, Snapshot
from consolidation.learners.model import document, prompting
from consolidation.learners.model.merging import Learned
from consolidation.learners.model.prompting import cost
from consolidation.learners.model.reply_parser import read_proposal
from consolidation.learners.model.schema import learning_schema
from consolidation.learners.model.splitting import fitting, pieces
from consolidation.validation import validate
from memory.providers.chat import ChatMessage, ChatModel
from memory.providers.errors import ModelError
from memory.text.markers import has_words
from memory.text.tokens import count_tokens

SMALLEST_PART = 300
LARGEST_PART = 24_000
"""However large the window: models overlook more in a longer text."""
MOST_MEMORY = 12_000
FRAME = 150
"""For the document's own punctuation, the chat template and the turns' clocks."""


@dataclass
class Progress:
    parts: list[Proposal] = field(default_factory=list)
    """What each part so far taught, validated."""
    characters: int = 0
    """How much of the turns' text those parts held. A part may end inside a long turn."""
    part_limit: int = LARGEST_PART


_PROGRESS = TypeAdapter(Progress)


class Learning:
    def __init__(self, chat: ChatModel, snapshot: Snapshot, checkpoint: Checkpoint | None) -> None:
        self._chat = chat
        self._checkpoint = checkpoint
        self._snapshot = snapshot
        self._instructions = prompting.learning_instructions(
            snapshot.role, for_group=snapshot.group is not None
        )
        self._learned = Learned(snapshot)
        self._waiting = deque(turn for turn in snapshot.turns if has_words(turn.text))
        self._previous: SaidTurn | None = None
        fixed = [*snapshot.off_limits, *document.calendar(snapshot.turns)]
        self._fixed_tokens = count_tokens(self._instructions) + sum(map(cost, fixed)) + FRAME
        self._progress = Progress()

    @property
    def _room(self) -> int:
        """The tokens that are left for the turns and the memory."""
        return self._chat.window - self._chat.reply_tokens - self._fixed_tokens

    @property
    def _part_tokens(self) -> int:
        return min(self._room * 2 // 3, self._progress.part_limit)

    def run(self) -> Proposal:
        if self._part_tokens < SMALLEST_PART:
            raise ModelError("model_window_too_small")
        self._resume()
        while self._waiting:
            part, window = self._next_part(), self._chat.window
            try:
                self._learn_from(part)
            except ModelError as error:
                if not self._make_smaller(part, window, error.code):
                    raise
                self._waiting.extendleft(reversed(part))
        return self._learned.proposal()

    def _resume(self) -> None:
        if self._checkpoint and (saved := self._checkpoint.load(self._snapshot)):
            self._progress = _PROGRESS.validate_python(saved)
        for taught in self._progress.parts:
            self._learned.add(taught)
        read = self._progress.characters
        while read > 0:
            turn = self._waiting.popleft()
            self._previous = replace(turn, text=turn.text[:read])
            if rest := turn.text[read:]:
                self._waiting.appendleft(replace(turn, text=rest))
            read -= len(turn.text)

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
        taught = validate(read_proposal(reply, known.role), known)
        self._learned.add(taught)
        self._previous = part[-1]
        self._progress.parts.append(replace(taught, refusals=[]))
        self._progress.characters += sum(len(turn.text) for turn in part)
        if self._checkpoint and self._waiting:
            self._checkpoint.save(self._snapshot, _PROGRESS.dump_python(self._progress, mode="json"))

    def _messages(self, known: Snapshot, part: Sequence[SaidTurn]) -> list[ChatMessage]:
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
            self._progress.part_limit = size * 3 // 5
            return True
        if code == "model_overflow":
            self._chat.window //= 2
        return self._chat.window < window and self._part_tokens >= SMALLEST_PART


def _price(turn: SaidTurn) -> int:
    return cost(document.turn_item(turn))
