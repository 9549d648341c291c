"""What every reader of an outside format produces, and finding which of its turns are already saved."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher

# Matching in order is quadratic at best. Past this, repeats of a turn simply pair up first with first.
_MOST_COMPARISONS = 40_000


@dataclass(frozen=True)
class Message:
    index: int
    """Its place among the messages as they were sent, dropped ones counted."""
    role: str
    """"user" or "assistant"."""
    text: str
    said_at: datetime | None = None


@dataclass(frozen=True)
class Transcript:
    messages: Sequence[Message] = ()
    length: int = 0
    """How many messages were sent, dropped ones counted."""


def align(saved: Sequence[str], sent: Sequence[str]) -> list[int | None]:
    """For each sent turn, the index of the saved turn that it repeats. Turns are compared by digest."""
    pairs: list[int | None] = [None] * len(sent)
    head = 0
    while head < min(len(saved), len(sent)) and saved[head] == sent[head]:
        pairs[head] = head
        head += 1
    # In order first, so that a missed "yes" in the middle is not taken for a later one.
    if (len(saved) - head) * (len(sent) - head) <= _MOST_COMPARISONS:
        for old, new, size in SequenceMatcher(None, saved[head:], sent[head:], False).get_matching_blocks():
            pairs[head + new : head + new + size] = range(head + old, head + old + size)
    unpaired: defaultdict[str, deque[int]] = defaultdict(deque)
    for index in sorted(set(range(len(saved))).difference(pairs)):
        unpaired[saved[index]].append(index)
    for index, digest in enumerate(sent):
        if pairs[index] is None and (waiting := unpaired.get(digest)):
            pairs[index] = waiting.popleft()
    return pairs
