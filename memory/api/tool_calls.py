"""Running one tool for the conversation that a token stands for, whichever way the call came."""

from collections.abc import Callable
from typing import Any

from django.db import IntegrityError, connection
from django.utils import timezone
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request

from memory import limits
from memory.access.tokens import conversation_for_token
from memory.actions.tools import forget_in_call, remember_in_call
from memory.api.authentication import presented_secret
from memory.api.base import Endpoint, Shape
from memory.api.fields import Text
from memory.errors import Conflict, Missing, Refused
from memory.integrations.tools import lookups
from memory.integrations.tools.lookups import Result
from memory.models import Conversation

PURPOSE = "tools"
CALLS_A_MINUTE = 60

_COUNT = """
INSERT INTO memory_toolusage AS usage (conversation_id, minute, calls)
VALUES (%s, date_trunc('minute', statement_timestamp()), 1)
ON CONFLICT (conversation_id) DO UPDATE SET
    calls = CASE WHEN usage.minute >= excluded.minute THEN usage.calls + 1 ELSE 1 END,
    minute = greatest(usage.minute, excluded.minute)
RETURNING calls
"""


def _optional(max_length: int) -> Text:
    # Models fill in an argument that they have no use for with null or "".
    return Text(max_length, required=False, allow_null=True, allow_blank=True)


class SearchArguments(serializers.Serializer):
    query = Text(limits.QUERY_CHARACTERS)


class AskArguments(serializers.Serializer):
    question = Text(limits.QUERY_CHARACTERS)


class RememberArguments(serializers.Serializer):
    fact = Text(limits.ITEM_CHARACTERS)
    quote = _optional(limits.ITEM_CHARACTERS)
    section = _optional(limits.NAME_CHARACTERS)


class ForgetArguments(serializers.Serializer):
    subject = Text(limits.NAME_CHARACTERS)
    confirmation = _optional(limits.NAME_CHARACTERS)


def _remember(conversation: Conversation, fact: str, **details: str) -> Result:
    kept, cited = remember_in_call(conversation, fact, **details)
    return {"remembered": kept.text, "cited": cited}


def _forget(conversation: Conversation, subject: str, confirmation: str = "") -> Result:
    plan = forget_in_call(conversation, subject, confirmation=confirmation)
    # Counts would tell a PAL that may not read the store what it held.
    if plan is None or lookups.readable_store(conversation) is None:
        return {"done": True}
    return {"done": True, "erased": plan.counts(), "pins_that_stay": len(plan.staying_pins)}


TOOLS: dict[str, tuple[Shape, Callable[..., Result]]] = {
    "memory_context": (serializers.Serializer, lookups.get_context),
    "memory_search": (SearchArguments, lookups.search_memory),
    "memory_ask": (AskArguments, lookups.ask_memory),
    "memory_remember": (RememberArguments, _remember),
    "memory_forget": (ForgetArguments, _forget),
}


class ToolEndpoint(Endpoint):
    """Takes a conversation's token in place of a key."""

    authentication_classes = ()

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    def conversation(self) -> Conversation:
        try:
            conversation = conversation_for_token(presented_secret(self.request), PURPOSE)
        except Missing:
            raise AuthenticationFailed(
                "Send the tools.token of a started conversation as a bearer token."
            ) from None
        if conversation is None:
            raise Missing("conversation")
        return conversation


def call_tool(conversation: Conversation, name: str, arguments: Any) -> Result:
    if name not in TOOLS:
        raise Refused(f"There is no such tool. The tools are {', '.join(TOOLS)}.", code="unknown_tool")
    _admit(conversation)
    if not isinstance(arguments, dict):
        raise Refused("The arguments must be a JSON object.")
    shape, run = TOOLS[name]
    given = shape(data=arguments)
    given.is_valid(raise_exception=True)
    return run(conversation, **{key: value for key, value in given.validated_data.items() if value})


def _admit(conversation: Conversation) -> None:
    now, itself = timezone.now(), Conversation.objects.filter(id=conversation.id)
    if conversation.ended_at and not itself.possibly_open().exists():
        raise Conflict("This conversation has ended, and its tools with it.", code="ended")
    try:
        with connection.cursor() as cursor:
            cursor.execute(_COUNT, [conversation.id])
            (calls,) = cursor.fetchone()
    except IntegrityError:
        raise Missing("conversation") from None
    if calls > CALLS_A_MINUTE:
        raise Throttled(
            60 - now.second, f"This conversation is past its limit of {CALLS_A_MINUTE} tool calls a minute."
        )
    if calls == 1:
        # A call whose transcript comes only at the end gives no other sign of life.
        itself.update(last_activity_at=now)
