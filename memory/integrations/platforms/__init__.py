"""The end-of-call payloads of voice and video platforms."""

from typing import Any

from memory.integrations.platforms import elevenlabs, retell, tavus, vapi
from memory.integrations.platforms.call import Call

__all__ = ["Call", "read_call"]


def read_call(payload: Any) -> Call | None:
    """The call that a platform reports as ended, or None for any other event."""
    calls = (platform.read(payload) for platform in (tavus, vapi, retell, elevenlabs))
    return next(filter(None, calls), None)
