"""What stands in a saved turn where words were taken out."""

import re

from memory.text.spans import Span

SECRET = "[secret]"
NOT_KEPT = "[not kept]"
FORGOTTEN = "[forgotten]"
CORRECTED = "[corrected]"

_ANY = re.compile("|".join(map(re.escape, (SECRET, NOT_KEPT, FORGOTTEN, CORRECTED))))


def find_markers(text: str) -> list[Span]:
    return [Span(*match.span()) for match in _ANY.finditer(text)]


def has_words(text: str) -> bool:
    """Whether anything but markers and punctuation is left."""
    return any(character.isalnum() for character in _ANY.sub("", text))
