"""Finding what is new in a transcript of which some turns have been received before."""

from collections import defaultdict, deque
from collections.abc import Sequence


def align(saved: Sequence[str], sent: Sequence[str]) -> list[int | None]:
    """For each sent turn, the index of the saved turn that it repeats. Turns are compared by digest.

    The shared start and end pair up first, so that a missed "yes" in the middle is not taken for a later one.
    """
    pairs: list[int | None] = [None] * len(sent)
    shortest = min(len(saved), len(sent))
    head = 0
    while head < shortest and saved[head] == sent[head]:
        pairs[head] = head
        head += 1
    tail = 0
    while tail < shortest - head and saved[-1 - tail] == sent[-1 - tail]:
        pairs[-1 - tail] = len(saved) - 1 - tail
        tail += 1
    unpaired: defaultdict[str, deque[int]] = defaultdict(deque)
    for index in range(head, len(saved) - tail):
        unpaired[saved[index]].append(index)
    for index in range(head, len(sent) - tail):
        if waiting := unpaired.get(sent[index]):
            pairs[index] = waiting.popleft()
    return pairs
