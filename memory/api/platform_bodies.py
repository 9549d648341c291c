"""Reading what a platform posts, which may come in chunks and may be a whole recording."""

import re
from collections.abc import Callable
from functools import partial

from rest_framework.request import Request

from memory import limits
from memory.api.parsing import refuse_large_body
from memory.errors import Refused, TooLarge
from memory.shares import LARGE_BODIES

LARGEST_RECORDING = 500 * 1024**2
_PIECE = 64 * 1024
_RECORDING = re.compile(rb'"type"\s*:\s*"post_call_audio"|"full_audio"\s*:')


def read_body(request: Request) -> bytes | None:
    """None for a recording past the limit on a body.

    ElevenLabs sends recordings to the transcripts' webhook, and disables one that keeps refusing them.
    """
    chunked = "chunked" in request.headers.get("Transfer-Encoding", "").lower()
    if request.META.get("CONTENT_LENGTH") or not chunked:
        return _read(request._request.read)
    if not request.META.get("wsgi.input_terminated"):
        raise Refused("Send the body with a Content-Length header, not in chunks.", code="length_required")
    # Django reads nothing without a length, but gunicorn puts the chunks together. They may be many.
    with LARGE_BODIES.place():
        return _read(request.META["wsgi.input"].read)


def _read(read: Callable[[int], bytes]) -> bytes | None:
    body, size, recording = bytearray(), 0, False
    try:
        for piece in iter(partial(read, _PIECE), b""):
            size += len(piece)
            if size <= limits.BODY_BYTES:
                body += piece
            elif not (recording := recording or bool(_RECORDING.search(body, 0, _PIECE))):
                refuse_large_body(size)
            elif size > LARGEST_RECORDING:
                raise TooLarge(f"The recording is past the limit of {LARGEST_RECORDING // 1024**2} MB.")
    except OSError:
        raise Refused("The body broke off before its end.") from None
    # A recording is read to its end all the same, or its sender would see a broken connection.
    return None if recording else bytes(body)
