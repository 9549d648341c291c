"""The learner that asks a language model. Its prompts are the files in prompts/."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from consolidation.learners.interface import Checkpoint, Proposal, SaidTurn, Snapshot
from consolidation.learners.model import prompting
from consolidation.learners.model.merging import MergedParts
from consolidation.learners.model.prompting import cost, fitting, pieces
from consolidation.learners.model.replies import SCREENING_SCHEMA, learning_schema, read_proposal
from consolidation.validation import validate
from memory.providers.chat import ChatMessage, ChatModel, Usage
from memory.providers.errors import ModelError
from memory.text.markers import has_words
from memory.text.token_count import count_tokens

SMALLEST_PART = 300
LARGEST_PART = 24_000
"""A cap even in a large window, because models overlook more in a longer text."""
MOST_MEMORY_TOKENS = 12_000
OVERHEAD_TOKENS = 150
"""For the JSON's own punctuation, the chat template and the turns' clocks."""

LARGEST_BATCH = 8000
"""A cap even in a large window, because an off-limits text that the model overlooks gets kept."""
TOO_LONG_ERRORS = ("model_overflow", "model_truncated", "model_cut_off", "model_too_large")

Piece = tuple[int, str]


class ModelLearner:
    judges_meaning = True

    def __init__(self, checkpoint: Checkpoint | None = None) -> None:
        self._checkpoint = checkpoint
        self.usage = Usage()
        self._chat = ChatModel(self.usage)
        self.name = self._chat.name

    def propose(self, snapshot: Snapshot) -> Proposal:
        if not any(has_words(turn.text) for turn in snapshot.turns):
            return Proposal()
        return _LearningInParts(self._chat, snapshot, self._checkpoint).run()

    def touching(self, topics: Sequence[str], texts: Sequence[str]) -> set[int]:
        return _texts_on_topics(self._chat, topics, texts)


@dataclass
class Progress:
    parts: list[Proposal] = field(default_factory=list)
    """What each part so far taught, validated."""
    characters: int = 0
    """How much of the turns' text those parts held. A part may end inside a long turn."""
    part_limit: int = LARGEST_PART


_PROGRESS = TypeAdapter(Progress)


class _LearningInParts:
    """Learns from one conversation, in as many parts as the model's window makes necessary."""

    def __init__(self, chat: ChatModel, snapshot: Snapshot, checkpoint: Checkpoint | None) -> None:
        self._chat = chat
        self._checkpoint = checkpoint
        self._snapshot = snapshot
        self._instructions = prompting.learning_instructions(
            snapshot.role, for_group=snapshot.group is not None
        )
        self._learned = MergedParts(snapshot)
        self._waiting = deque(turn for turn in snapshot.turns if has_words(turn.text))
        self._previous: SaidTurn | None = None
        fixed = [*snapshot.off_limits, *prompting.calendar(snapshot.turns)]
        self._fixed_tokens = count_tokens(self._instructions) + sum(map(cost, fixed)) + OVERHEAD_TOKENS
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
        if _turn_tokens(self._waiting[0]) > self._part_tokens:
            turn = self._waiting.popleft()
            texts = pieces(turn.text, self._part_tokens - _turn_tokens(replace(turn, text="")))
            self._waiting.extendleft(reversed([replace(turn, text=text) for text in texts]))
        return [self._waiting.popleft() for _ in fitting(self._waiting, _turn_tokens, self._part_tokens)]

    def _learn_from(self, part: Sequence[SaidTurn]) -> None:
        known = self._learned.snapshot()
        schema = learning_schema(known.role, with_attempts=known.keeps_attempts)
        reply = self._chat.json(self._messages(known, part), schema, name="changes")
        # Validated now, so that later parts are not told of things that nobody said.
        taught = validate(read_proposal(reply, known.role), known)
        self._learned.add(taught)
        self._previous = part[-1]
        self._progress.parts.append(replace(taught, refusals=[]))
        self._progress.characters += sum(len(turn.text) for turn in part)
        if self._checkpoint and self._waiting:
            self._checkpoint.save(self._snapshot, _PROGRESS.dump_python(self._progress, mode="json"))

    def _messages(self, known: Snapshot, part: Sequence[SaidTurn]) -> list[ChatMessage]:
        turns = prompting.turn_items(part, self._previous)
        room = min(self._room - sum(map(cost, turns)), MOST_MEMORY_TOKENS)
        skills = prompting.skill_items(known.skills, part, room // 5)
        series = fitting((each.name for each in known.series), cost, room // 10)
        memory = prompting.memory_items(known, part, room - sum(map(cost, [*skills, *series])))
        lists = {
            "off_limits": known.off_limits,
            **memory,
            **({"skills": skills} if known.keeps_attempts else {}),
            **({"measures": series} if series else {}),
            "calendar": prompting.calendar(part),
            "turns": turns,
        }
        return prompting.chat_messages(self._instructions, lists)

    def _make_smaller(self, part: Sequence[SaidTurn], window: int, code: str) -> bool:
        """Whether asking about less at a time could get round this failure. If so, from now on it does."""
        size = sum(map(_turn_tokens, part))
        if code == "model_cut_off" and size >= 2 * SMALLEST_PART:
            self._progress.part_limit = size * 3 // 5
            return True
        if code == "model_overflow":
            self._chat.window //= 2
        return self._chat.window < window and self._part_tokens >= SMALLEST_PART


def _turn_tokens(turn: SaidTurn) -> int:
    return cost(prompting.turn_item(turn))


def _texts_on_topics(chat: ChatModel, topics: Sequence[str], texts: Sequence[str]) -> set[int]:
    if not topics:
        return set()
    room = _screening_room(chat, topics)
    if room < SMALLEST_PART:
        raise ModelError("model_window_too_small")
    found: set[int] = set()
    waiting = deque((index, text) for index, text in enumerate(texts) if has_words(text))
    while waiting:
        batch = _next_batch(waiting, room)
        try:
            found |= _flagged(chat, topics, batch)
        except ModelError as error:
            if error.code == "model_too_large":
                # The reply's limit may be what was too large, and it has shrunk with the window.
                room = min(room, _screening_room(chat, topics))
            else:
                room = sum(map(_piece_tokens, batch)) // 2
            if error.code not in TOO_LONG_ERRORS or room < SMALLEST_PART:
                raise
            waiting.extendleft(reversed(batch))
    return found


def _screening_room(chat: ChatModel, topics: Sequence[str]) -> int:
    room = chat.window - chat.reply_tokens - count_tokens(prompting.prompt("screen")) - OVERHEAD_TOKENS
    return min(room - sum(map(cost, topics)), LARGEST_BATCH)


def _next_batch(waiting: deque[Piece], room: int) -> list[Piece]:
    if _piece_tokens(waiting[0]) > room:
        index, text = waiting.popleft()
        waiting.extendleft(
            reversed([(index, piece) for piece in pieces(text, room - _piece_tokens((0, "")))])
        )
    return [waiting.popleft() for _ in fitting(waiting, _piece_tokens, room)]


def _piece_tokens(piece: Piece) -> int:
    return cost({"id": 100, "text": piece[1]})


def _flagged(chat: ChatModel, topics: Sequence[str], batch: Sequence[Piece]) -> set[int]:
    items = [{"id": number, "text": text} for number, (_, text) in enumerate(batch, 1)]
    messages = prompting.chat_messages(prompting.prompt("screen"), {"topics": topics, "texts": items})
    flagged = chat.json(messages, SCREENING_SCHEMA, name="off_limits").get("touching")
    indexes = {str(number): index for number, (index, _) in enumerate(batch, 1)}
    # A reply that names an unknown id cannot be trusted about the texts that it did not flag.
    if not isinstance(flagged, list) or any(str(number) not in indexes for number in flagged):
        raise ModelError("model_bad_reply")
    return {indexes[str(number)] for number in flagged}
