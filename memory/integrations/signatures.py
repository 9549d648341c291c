"""Checking that a request comes from the platform that a PAL is connected to."""

import hmac
import re
import time
from collections.abc import Mapping

from memory.actions.connections import secret_of
from memory.errors import Refused
from memory.models import Connection

SECRET_HEADER = "X-Throughline-Secret"

_RETELL = re.compile(r"v=([0-9]{1,16}),d=(\w+)")
_STAMP = re.compile(r"[0-9]{1,16}")
# As the platforms' own SDKs allow. Vapi names no window.
_MINUTES = {"retell": 5, "elevenlabs": 30, "vapi": 5}

Headers = Mapping[str, str]


class BadSignature(Refused):
    status = 401
    code = "bad_signature"


def check_signature(platform: str, secret: str, headers: Headers, body: bytes) -> None:
    if platform == "vapi" and "X-Signature" not in headers:
        _compare(headers.get("X-Vapi-Secret") or _bearer_token(headers), secret)
        return
    stamp, given = _stamp_and_digest(platform, headers)
    if not _STAMP.fullmatch(stamp):
        raise BadSignature("The signature or its timestamp is missing.")
    signed = body + stamp.encode() if platform == "retell" else f"{stamp}.".encode() + body
    _compare(given, hmac.digest(secret.encode(), signed, "sha256").hex())
    seconds = int(stamp) / 1000 if len(stamp) > 11 else int(stamp)
    if abs(time.time() - seconds) > _MINUTES[platform] * 60:
        raise BadSignature(f"The signature's time is more than {_MINUTES[platform]} minutes from ours.")


def check_inbound_request(platform: str, secret: str, headers: Headers, body: bytes) -> None:
    """ElevenLabs does not sign its initiation webhook, and sends only the headers that it was given."""
    if platform != "elevenlabs" or "ElevenLabs-Signature" in headers:
        check_signature(platform, secret, headers, body)
        return
    given = headers.get(SECRET_HEADER) or _bearer_token(headers)
    # The signing secret will do too, since the header's is worked out from it.
    if not (_same(given, _header_secret(secret)) or _same(given, secret)):
        raise BadSignature(f"The {SECRET_HEADER} header is missing, or is not the one that Connect shows.")


def inbound_headers(connection: Connection) -> dict[str, str]:
    """What the developer has to tell the platform to send with an inbound request."""
    secret = secret_of(connection) if connection.platform == "elevenlabs" else None
    return {SECRET_HEADER: _header_secret(secret)} if secret else {}


def _header_secret(secret: str) -> str:
    """It can be shown again, as the signing secret cannot, and is of no use for posting a transcript."""
    return hmac.digest(secret.encode(), b"throughline inbound calls", "sha256").hex()


def _bearer_token(headers: Headers) -> str:
    scheme, _, token = headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _stamp_and_digest(platform: str, headers: Headers) -> tuple[str, str]:
    if platform == "retell":
        found = _RETELL.fullmatch(headers.get("X-Retell-Signature", ""))
        return (found[1], found[2]) if found else ("", "")
    if platform == "elevenlabs":
        pairs = (part.strip().partition("=") for part in headers.get("ElevenLabs-Signature", "").split(","))
        parts = {name: value for name, _, value in pairs}
        return parts.get("t", ""), parts.get("v0", "")
    return headers.get("X-Timestamp", ""), headers["X-Signature"]


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _compare(given: str, expected: str) -> None:
    if not _same(given, expected):
        raise BadSignature("The signature does not match the secret that is set for this PAL.")
