"""The caller's own JSON on a conversation. It comes back as it was sent, so it is refused, never cleaned."""

import json
from typing import Any

from memory import limits
from memory.text.cleaning import storable

# The reader of exports takes no whole number past this, and PostgreSQL writes 1e19 out as one.
_LARGEST_NUMBER = 2**63


def size_of(metadata: Any) -> int:
    """In bytes, as JSON without spaces. It must have passed `storable_metadata`."""
    return len(json.dumps(metadata, ensure_ascii=False, separators=(",", ":")).encode())


def storable_metadata(value: Any, depth: int = 0) -> Any:
    """Returns it unchanged. Raises ValueError, with a sentence for whoever sent it."""
    if isinstance(value, dict | list):
        if depth == limits.METADATA_DEPTH:
            raise ValueError(f"This is nested deeper than the limit of {limits.METADATA_DEPTH} levels.")
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            storable_metadata(part, depth + 1)
    elif isinstance(value, str) and storable(value) != value:
        raise ValueError("This holds a NUL character or half of a surrogate pair, which cannot be stored.")
    elif isinstance(value, int | float) and not abs(value) < _LARGEST_NUMBER:
        raise ValueError("This holds a number that is too large to store. Send it as a string.")
    return value
