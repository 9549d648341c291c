"""Reading LongMemEval (Di Wu and others, ICLR 2025), from the official JSON array or from JSON lines.

`has_answer` and the conversations' ids give the answers away, so they must never reach the product.
"""

import json
import lzma
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path


@dataclass(frozen=True)
class Turn:
    role: str
    content: str
    has_answer: bool


@dataclass(frozen=True)
class Conversation:
    id: str
    """Not unique, even within one history."""
    started_at: datetime
    turns: list[Turn]


@dataclass(frozen=True)
class History:
    id: str
    kind: str
    question: str
    asked_at: datetime
    answer: str
    conversations: list[Conversation]

    @property
    def scorable(self):
        """Whether the question has an answer, and that answer is in something the person said."""
        turns = (turn for conversation in self.conversations for turn in conversation.turns)
        return not self.id.endswith("_abs") and any(turn.has_answer and turn.role == "user" for turn in turns)


def read_histories(path):
    """Each question with its history, in the file's order."""
    path = Path(path)
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        is_array = file.read(100).lstrip().startswith("[")
        file.seek(0)
        records = json.load(file) if is_array else (json.loads(line) for line in file if line.strip())
        yield from map(_history, records)


def spread(histories):
    """Every fifth history, then every fifth from the second, and so on: the file is sorted by kind."""
    histories = list(histories)
    return [history for offset in range(5) for history in histories[offset::5]]


def _history(record):
    parts = zip(
        record["haystack_session_ids"], record["haystack_dates"], record["haystack_sessions"], strict=True
    )
    return History(
        id=record["question_id"],
        kind=record["question_type"],
        question=record["question"],
        asked_at=_time(record["question_date"]),
        answer=str(record["answer"]),
        conversations=[
            Conversation(name, _time(when), list(map(_turn, turns))) for name, when, turns in parts
        ],
    )


def _turn(record):
    return Turn(record["role"], record["content"], bool(record.get("has_answer")))


def _time(text):
    day, _weekday, clock = text.split()
    return datetime.strptime(f"{day} {clock}", "%Y/%m/%d %H:%M").replace(tzinfo=UTC)
