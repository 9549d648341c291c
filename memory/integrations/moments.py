"""The times that runtimes put on messages."""

from datetime import UTC, datetime
from typing import Any

_YEARS = range(1900, 2200)
# A smaller number is an offset into the call, and a greater one counts milliseconds.
_LEAST_SECONDS, _MOST_SECONDS = 10**8, 10**11


def moment_of(value: Any) -> datetime | None:
    """From ISO 8601, or seconds or milliseconds since 1970. None for anything else."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
        elif isinstance(value, int | float) and value >= _LEAST_SECONDS:
            moment = datetime.fromtimestamp(value if value < _MOST_SECONDS else value / 1000, UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC) if moment.year in _YEARS else None


def moment_after(start: datetime | None, seconds: Any) -> datetime | None:
    if start is None or not isinstance(seconds, int | float) or not 0 <= seconds < _LEAST_SECONDS:
        return None
    return moment_of(start.timestamp() + seconds)
