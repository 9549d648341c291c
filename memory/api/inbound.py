"""Answering a platform while the phone rings. The call goes through even if memory is slow or fails."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from rest_framework.request import Request
from rest_framework.response import Response

from memory.actions.callback_receipts import note_callback
from memory.actions.connections import SECRET_UNREADABLE, connection_of, pal_at, secret_of
from memory.actions.conversations import Erased
from memory.actions.inbound_calls import conversation_id_for, start_inbound_call
from memory.api.parsing import parse_json
from memory.db.deadlines import run_by
from memory.errors import Missing, Refused
from memory.integrations.inbound import inbound_reply, read_ringing_line
from memory.integrations.signatures import BadSignature, check_inbound_request
from memory.models import CallbackReceipt, Connection
from memory.shares import INBOUND_CALLS
from memory.text.phones import PhoneLine
from memory.threads import arrival

logger = logging.getLogger(__name__)

R = TypeVar("R")
Outcome = CallbackReceipt.Outcome

# Vapi's limit is the shortest: 7.5 seconds, which the network and the call's set-up share with us.
MEMORY_SECONDS = 4.0
# For a request that has spent its time waiting for a thread.
LEAST_SECONDS = 1.0
RECEIPT_SECONDS = 0.5
# Anything larger is a transcript or a recording, and is not parsed before it is authenticated.
LARGEST_REQUEST = 512 * 1024

_ANONYMOUS = {
    "withheld": "It was anonymous, because it came with no phone number.",
    "unknown": "It was anonymous, because nobody has that phone number.",
    "shared": "It was anonymous, because several people have that phone number.",
}
_OFF = "An inbound call asked for the caller's memory, but inbound calls are off."

# Each connection as this process last read it, for when the database cannot say what a reply must hold.
_last_read: dict[tuple[str, ...], Connection] = {}


class NoAssistant(Refused):
    # Vapi then uses the number's fallback destination.
    status = 503
    code = "no_assistant"


def ringing_line(platform: str, body: bytes) -> PhoneLine | None:
    """None for any other event. A body that cannot be read is refused later, as any other would be."""
    try:
        return read_ringing_line(platform, parse_json(body)) if len(body) <= LARGEST_REQUEST else None
    except Refused:
        return None


@dataclass
class InboundRequest:
    request: Request
    body: bytes
    line: PhoneLine
    platform: Connection.Platform
    account_id: str
    pal_id: str
    # Whose Connect page gets the receipt, once that is known.
    receiver: int | None = None

    def __post_init__(self) -> None:
        self.deadline = max(arrival() + MEMORY_SECONDS, monotonic() + LEAST_SECONDS)
        self.address = (self.platform, self.account_id, self.pal_id)
        self.conversation_id = conversation_id_for(self.line)

    def answer(self) -> Response:
        try:
            return Response(self._reply())
        except (Missing, BadSignature) as refusal:
            self._note(Outcome.REFUSED, refusal.message)
            raise

    def _reply(self) -> dict[str, Any]:
        try:
            connection = self._in_time(self._read_connection)
        except Missing:
            _last_read.pop(self.address, None)
            raise
        except Exception as error:
            return self._without_memory(_last_read.get(self.address), _cause_of(error))
        _last_read[self.platform, connection.pal.account_id.hex, self.pal_id] = connection
        if (secret := secret_of(connection)) is None:
            return self._without_memory(connection, SECRET_UNREADABLE)
        check_inbound_request(self.platform, secret, self.request.headers, self.body)
        return self._with_memory(connection) if connection.inbound else self._while_off(connection)

    def _read_connection(self) -> Connection:
        pal = pal_at(self.account_id, self.pal_id)
        self.receiver = pal.id if pal else None
        return connection_of(pal, self.platform)

    def _with_memory(self, connection: Connection) -> dict[str, Any]:
        try:
            call = self._in_time(partial(start_inbound_call, connection.pal, self.line, self.conversation_id))
        except Exception as error:
            return self._without_memory(connection, _cause_of(error))
        self._note(Outcome.ANSWERED, _ANONYMOUS.get(call.anonymous_because, ""))
        return self._worded(
            connection, memory=call.context, tag=call.tag, conversation_id=call.conversation_id
        )

    def _while_off(self, connection: Connection) -> dict[str, Any]:
        self._note(Outcome.IGNORED, _OFF)
        reply = self._worded(connection)
        return reply if "assistantId" in reply else {"status": "ignored"} | reply

    def _without_memory(self, connection: Connection | None, cause: str) -> dict[str, Any]:
        """Its report is still saved, under the id given here."""
        self._note(Outcome.NO_CONTEXT, cause)
        connection = connection or Connection()
        if not self._is_authentic(connection):
            names_only = dict.fromkeys(connection.variables, "")
            connection = Connection(assistant_id=connection.assistant_id, variables=names_only)
        if reply := self._worded(connection, conversation_id=self.conversation_id):
            return reply
        raise NoAssistant(f"{cause} No assistant is known that could take the call.")

    def _is_authentic(self, connection: Connection) -> bool:
        if (secret := secret_of(connection)) is None:
            return False
        try:
            check_inbound_request(self.platform, secret, self.request.headers, self.body)
        except BadSignature:
            return False
        return True

    def _worded(self, connection: Connection, **values: str) -> dict[str, Any]:
        assistant_id = connection.assistant_id or self.request.query_params.get("assistant_id", "")
        return inbound_reply(self.platform, assistant_id, connection.variables, **values)

    def _in_time(self, work: Callable[[], R]) -> R:
        return run_by(self.deadline, work, INBOUND_CALLS)

    def _note(self, outcome: CallbackReceipt.Outcome, detail: str) -> None:
        if self.receiver is None:
            return
        note = partial(note_callback, self.receiver, self.platform, outcome, detail)
        try:
            run_by(monotonic() + RECEIPT_SECONDS, note, INBOUND_CALLS)
        except Exception:
            logger.warning("An inbound call could not be noted for the Connect page.")


def _cause_of(error: Exception) -> str:
    """A sentence for the Connect page. It is logged too, since the page's database may be what failed."""
    expected = isinstance(error, TimeoutError | Refused | Erased)
    if isinstance(error, TimeoutError):
        cause = f"Memory did not answer within {MEMORY_SECONDS:.0f} seconds."
    elif isinstance(error, Erased):
        cause = "The call's id is that of an erased conversation."
    else:
        cause = error.message if isinstance(error, Refused) else "Memory failed. The log has the error."
    logger.warning("An inbound call got no context. %s", cause, exc_info=None if expected else error)
    return cause
