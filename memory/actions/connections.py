"""Connecting a PAL to a platform that has one webhook for each agent, and taking in its calls."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from cryptography.fernet import Fernet, InvalidToken
from django.db import DataError
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from memory import limits
from memory.access.actors import PLATFORM, Actor
from memory.access.ciphers import cipher_for
from memory.actions.audit import changed_fields, record
from memory.actions.conversations import StartRequest, open_conversation
from memory.actions.identifying import identify_conversation
from memory.db.transactions import atomic, reload
from memory.errors import Missing, OverLimit, Refused
from memory.models import Audit, Connection, Conversation, Pal
from memory.text.transcripts import Transcript

SECRET_LENGTHS = range(16, 501)
SECRET_UNREADABLE = "THROUGHLINE_SECRET_KEY has changed. Set this platform's secret again."

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,99}")
# Ours, and ElevenLabs's.
_RESERVED_NAME = re.compile(r"memory|participant_tag|throughline_.*|system__.*")


@dataclass(frozen=True)
class PlatformStatus:
    platform: Connection.Platform
    path: str
    status: str
    """connected, not_connected or secret_unreadable."""
    connection: Connection | None = None

    @property
    def set_at(self) -> datetime | None:
        return self.connection.set_at if self.connection else None

    @property
    def inbound_path(self) -> str:
        """It names Vapi's assistant, so that a call can be put through while the database is away."""
        assistant_id = self.connection.assistant_id if self.connection else ""
        return f"{self.path}?{urlencode({'assistant_id': assistant_id})}" if assistant_id else self.path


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
def set_up_inbound(pal: Pal, platform: str, *, actor: Actor, **changes: Any) -> Connection:
    """Set any of `inbound`, `assistant_id` and `variables` (as a whole)."""
    connection = pal.connections.select_for_update().filter(platform=platform).first()
    if connection is None:
        raise Refused("Set this platform's secret first.", field="secret")
    changed = changed_fields(connection, changes)
    for field, value in changes.items():
        setattr(connection, field, value)
    _check_assistant(connection)
    _check_variables(connection.variables)
    connection.save(update_fields=list(changes))
    if changed.pop("changed_inbound", 0):
        action = Audit.INBOUND_TURNED_ON if connection.inbound else Audit.INBOUND_TURNED_OFF
        record(pal.account, action, actor=actor, target=pal)
    if changed:
        record(pal.account, Audit.PAL_CHANGED, actor=actor, target=pal, **changed)
    return connection


def _check_assistant(connection: Connection) -> None:
    given, is_vapi = connection.assistant_id, connection.platform == Connection.Platform.VAPI
    if given and not is_vapi:
        raise Refused("Only Vapi takes an assistant's id.", field="assistant_id")
    if is_vapi and connection.inbound and not given:
        raise Refused("Vapi needs the id of the assistant that takes inbound calls.", field="assistant_id")
    if given and not re.fullmatch(limits.ID_PATTERN, given):
        raise Refused("Give the assistant's id alone, as Vapi shows it.", field="assistant_id")


def _check_variables(variables: Mapping[str, object]) -> None:
    if len(variables) > limits.INBOUND_VARIABLES:
        raise OverLimit(f"There can be at most {limits.INBOUND_VARIABLES} variables.", field="variables")
    for name in variables:
        if not _VARIABLE_NAME.fullmatch(name):
            raise Refused(
                "A variable's name is up to 100 letters, digits, _ and -, and starts with a letter or _.",
                field="variables",
            )
        if _RESERVED_NAME.fullmatch(name):
            raise Refused(f"Leave out {name}: Throughline or the platform sets it.", field="variables")


@atomic
def disconnect_platform(pal: Pal, platform: str, *, actor: Actor) -> None:
    if pal.connections.filter(platform=platform).delete()[0]:
        record(pal.account, Audit.PAL_DISCONNECTED, actor=actor, target=pal)


@atomic
def take_call(pal: Pal, start_request: StartRequest, transcript: Transcript) -> Conversation:
    """Save a finished call, which may have been started here. With no tag, a new one is anonymous."""
    # A caller who is known only by their number may have turned out to be someone else.
    open_to_naming = Q(store=None) | Q(inbound_call__identified=False)
    unnamed = pal.conversations.filter(open_to_naming, public_id=start_request.conversation_id).first()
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
            statuses.append(PlatformStatus(platform, path, status, connection))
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
