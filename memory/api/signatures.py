"""Checking that a platform sent a payload, in the way that each one signs."""

import hmac
import re
import time
from collections.abc import Mapping

from memory.errors import Refused

Headers = Mapping[str, str]

_RETELL = re.compile(r"v=([0-9]{1,16}),d=(\w+)")
_STAMP = re.compile(r"[0-9]{1,16}")
# As the platforms' own SDKs allow. Vapi names no window.
_MINUTES = {"retell": 5, "elevenlabs": 30, "vapi": 5}


class BadSignature(Refused):
    status = 401
    code = "bad_signature"


def check_signature(platform: str, secret: str, headers: Headers, body: bytes) -> None:
    if platform == "vapi" and "X-Signature" not in headers:
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        given = headers.get("X-Vapi-Secret") or (token if scheme.lower() == "bearer" else "")
        _compare(given, secret)
        return
    stamp, given = _stamp_and_digest(platform, headers)
    if not _STAMP.fullmatch(stamp):
        raise BadSignature("The signature or its timestamp is missing.")
    signed = body + stamp.encode() if platform == "retell" else f"{stamp}.".encode() + body
    _compare(given, hmac.digest(secret.encode(), signed, "sha256").hex())
    seconds = int(stamp) / 1000 if len(stamp) > 11 else int(stamp)
    if abs(time.time() - seconds) > _MINUTES[platform] * 60:
        raise BadSignature(f"The signature's time is more than {_MINUTES[platform]} minutes from ours.")


def _stamp_and_digest(platform: str, headers: Headers) -> tuple[str, str]:
    if platform == "retell":
        found = _RETELL.fullmatch(headers.get("X-Retell-Signature", ""))
        return (found[1], found[2]) if found else ("", "")
    if platform == "elevenlabs":
        pairs = (part.strip().partition("=") for part in headers.get("ElevenLabs-Signature", "").split(","))
        parts = {name: value for name, _, value in pairs}
        return parts.get("t", ""), parts.get("v0", "")
    return headers.get("X-Timestamp", ""), headers["X-Signature"]


def _compare(given: str, expected: str) -> None:
    if not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        raise BadSignature("The signature does not match the secret that is set for this PAL.")
