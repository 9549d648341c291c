"""Telling a heading by its looks, where a file does not mark it as one."""

import re

CALLOUTS = {"note", "tip", "warning", "caution", "important", "admonition", "callout", "alert"}
"""The titles of boxes in the text. What follows the box is not under them."""

LARGER = 1.12
"""Type this many times the size of the body's stands out by size alone."""

_CAPTION = re.compile(r"(?:table|figure|fig\.|example|listing) [A-Z]?\.?\d", re.IGNORECASE)
_LONGEST = 150
_BELOW_MARKED_LEVELS = 1000


def reads_as_heading(text: str) -> bool:
    text = text.strip()
    return (
        1 < len(text) <= _LONGEST
        and sum(map(str.isalpha, text)) > 1
        and not text.endswith((".", ",", ";", "。"))
        and text.lower().rstrip(":") not in CALLOUTS
        and not _CAPTION.match(text)
    )


def level_of_size(size: float, body_size: float, is_bold: bool) -> float | None:
    """The larger the type, the higher the level. All are below those that the file marks."""
    if size >= body_size * LARGER or (is_bold and size >= body_size - 0.3):
        return _BELOW_MARKED_LEVELS - round(size * 2) / 2
    return None
