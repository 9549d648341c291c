"""What the detectors share: the lines of a conversation."""

from collections.abc import Iterable, Mapping, Sequence

from memory.text.spans import Span, merge

DialogueLine = tuple[str, str]
"""A role, "user" or "assistant", and what was said."""

USER = "user"


def replies_to(lines: Sequence[DialogueLine], index: int) -> range:
    """The PAL's lines between this line and the person's next."""
    end = index + 1
    while end < len(lines) and lines[end][0] != USER:
        end += 1
    return range(index + 1, end)


def merged_by_line(found: Mapping[int, Iterable[Span]]) -> dict[int, list[Span]]:
    """Merged spans by line, in order, without the lines that have none."""
    return {index: spans for index in sorted(found) if (spans := merge(found[index]))}
