"""Connecting a PAL to a platform that has one webhook for each agent, and taking in its calls."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from cryptography.fernet import Fernet, InvalidToken
from django.db import DataError
from django.urls import reverse
from django.utils import timezone

from memory.access.actors import PLATFORM, Actor
from memory.access.ciphers import cipher_for
from memory.actions.audit import record
from memory.actions.conversations import StartRequest, open_conversation
from memory.actions.identifying import identify_conversation
from memory.db.transactions import atomic, reload
from memory.errors import Missing, Refused
from memory.models import Audit, Connection, Conversation, Pal
from memory.text.transcripts import Transcript

SECRET_LENGTHS = range(16, 501)


@dataclass(frozen=True)
class PlatformStatus:
    platform: Connection.Platform
    path: str
    status: str
    """connected, not_connected or secret_unreadable."""
    set_at: datetime | None = None


@atomic
def connect_platform(pal: Pal, platform: str, secret: str, *, actor: Actor) -> Connection:
    """Doing it again replaces the secret."""
    if len(secret) not in SECRET_LENGTHS or not (secret.isascii() and secret.isprintable()):
        raise Refused(
            f"A secret is {SECRET_LENGTHS[0]} to {SECRET_LENGTHS[-1]} ASCII characters.", field="secret"
        )
    values = {"encrypted_secret": _cipher().encrypt(secret.encode()).decode(), "set_at": timezone.now()}
    connection, _ = reload(pal, "PAL").connections.update_or_create(platform=platform, defaults=values)
    record(pal.account, Audit.PAL_CONNECTED, actor=actor, target=pal)
    return connection


@atomic
def disconnect_platform(pal: Pal, platform: str, *, actor: Actor) -> None:
    if pal.connections.filter(platform=platform).delete()[0]:
        record(pal.account, Audit.PAL_DISCONNECTED, actor=actor, target=pal)


@atomic
def take_call(pal: Pal, start_request: StartRequest, transcript: Transcript) -> Conversation:
    """Save a finished call, which may have been started here. With no tag, a new one is anonymous."""
    unnamed = pal.conversations.filter(public_id=start_request.conversation_id, store=None).first()
    if unnamed and start_request.tag:
        identify_conversation(unnamed, start_request.tag, actor=PLATFORM)
    return open_conversation(pal, start_request, transcript, ended=True, actor=PLATFORM)[0]


def platform_named(name: str) -> Connection.Platform:
    if name not in Connection.Platform.values:
        raise Missing(f"platform. A PAL has a URL for each of {', '.join(Connection.Platform.values)}")
    return Connection.Platform(name)


def connection_statuses(pal: Pal) -> list[PlatformStatus]:
    connections = {connection.platform: connection for connection in pal.connections.all()}
    statuses = []
    for platform in Connection.Platform:
        path = reverse("api:pal_callback", args=[platform, pal.account_id.hex, pal.public_id])
        if connection := connections.get(platform):
            status = "connected" if secret_of(connection) else "secret_unreadable"
            statuses.append(PlatformStatus(platform, path, status, connection.set_at))
        else:
            statuses.append(PlatformStatus(platform, path, "not_connected"))
    return statuses


def pal_at(account_id: str, pal_id: str) -> Pal | None:
    """From the parts of a PAL's URL, which is no secret: the signature is what lets a call in."""
    with suppress(ValueError, DataError):
        return (
            Pal.objects.select_related("account").filter(account=UUID(account_id), public_id=pal_id).first()
        )
    return None


def connection_of(pal: Pal | None, platform: Connection.Platform) -> Connection:
    """A PAL that does not exist gets the same answer as one that is not connected."""
    if pal and (connection := pal.connections.filter(platform=platform).first()):
        return connection
    raise Missing("connection. Set this platform's secret for the PAL first")


def secret_of(connection: Connection) -> str | None:
    """None if it was encrypted under another THROUGHLINE_SECRET_KEY."""
    try:
        return _cipher().decrypt(connection.encrypted_secret).decode()
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    # Not the account's key, which is in the same database: Retell's secret is also its API key.
    return cipher_for("memory.connections")
