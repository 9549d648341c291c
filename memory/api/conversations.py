"""Conversations."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Power, access_conversation, groups_tagged
from memory.actions import conversations
from memory.actions.conversations import StartRequest, report_outcome
from memory.actions.deliveries import deliver_context, deliver_context_on_topic
from memory.actions.erasure import erase_conversation
from memory.actions.identifying import identify_conversation
from memory.actions.pals import pal_to_write
from memory.actions.stores import groups_of
from memory.api.base import Endpoint, Paging, documented, one_page, page_of
from memory.api.callbacks import callback_url
from memory.api.conversation_filter import ConversationFilter, conversations_matching
from memory.api.fields import (
    CallTopic,
    Count,
    Flag,
    Messages,
    Metadata,
    Moment,
    PublicId,
    Several,
    Tag,
    Zone,
    in_zone,
)
from memory.api.knowledge import Attachments, attach_given, attachments_of, warnings_field
from memory.api.tools import Toolkit, toolkit_of
from memory.context.building import DEFAULT_TOKENS
from memory.db.transactions import atomic
from memory.errors import Missing, Refused
from memory.language.timezones import zone_named
from memory.models import ConsolidationRun, Pal, Store
from memory.models import Conversation as ConversationRow
from memory.models.tenancy import person_with_tag
from memory.shares import SCANS

_WHY_NOT = "paused, no_consent, held_out, memory_off, read_only, erased, restored, anonymous or empty."
_MAY_HAVE_FAILED = (ConversationRow.Status.PENDING, ConversationRow.Status.FAILED)


class NewConversation(Attachments):
    pal_id = PublicId()
    participant_tag = Tag(required=False, allow_null=True)
    participant_tags = Several(child=Tag(), max_length=limits.GROUPS, required=False, help_text="One tag.")
    memory_stores = Several(
        child=Tag(),
        max_length=limits.GROUPS + 1,
        required=False,
        help_text="One person's tag, and existing groups'.",
    )
    anonymous = Flag(required=False, help_text="Nothing is served or learned until the caller is identified.")
    group_tags = Several(child=Tag(), max_length=limits.GROUPS, required=False)
    conversation_id = PublicId(required=False, allow_null=True)
    started_at = Moment(required=False, allow_null=True)
    timezone = Zone(required=False, allow_null=True)
    memory = serializers.ChoiceField(ConversationRow.Memory.values, required=False)
    messages = Messages(required=False, allow_null=True)
    ended = Flag(required=False)
    max_tokens = Count(
        min_value=0, max_value=100_000, default=DEFAULT_TOKENS, help_text="The context's budget."
    )
    topic = CallTopic()
    metadata = Metadata(
        required=False, allow_null=True, help_text="Up to 2 kB of your own JSON. No model is given it."
    )


def start_request_of(given: dict[str, Any], pal: Pal) -> StartRequest:
    legacy = given.get("memory_stores", [])
    known = groups_tagged(pal, legacy).values_list("group_tag", flat=True) if legacy else []
    groups = {*given.get("group_tags", ()), *known}
    tags = {given.get("participant_tag"), *given.get("participant_tags", ()), *set(legacy) - groups} - {None}
    if len(tags) > 1:
        raise Refused(
            "A conversation has one participant. Name groups in group_tags, or create their stores first.",
            field="memory_stores" if legacy else "participant_tags",
        )
    if bool(tags) == given.get("anonymous", False):
        raise Refused("Give either participant_tag or anonymous: true.", field="participant_tag")
    tag, zone = next(iter(tags), ""), given.get("timezone") or ""
    started_at = given.get("started_at")
    if started_at and started_at.tzinfo is None:
        person = pal.account.participants.filter(id=person_with_tag(pal.account, tag))
        own = person.values_list("timezone", flat=True)
        started_at = in_zone(started_at, zone_named(zone or own.first() or ""))
    return StartRequest(
        tag=tag,
        group_tags=sorted(groups),
        conversation_id=given.get("conversation_id") or "",
        started_at=started_at,
        timezone=zone,
        memory=given.get("memory", ConversationRow.Memory.ON),
        metadata=given.get("metadata"),
        topic=given.get("topic") or "",
    )


class Conversation(Attachments):
    conversation_id = serializers.CharField()
    pal_id = serializers.CharField(allow_null=True)
    participant_tag = serializers.CharField(allow_null=True)
    memory_store_id = serializers.UUIDField(allow_null=True)
    group_store_ids = serializers.ListField(child=serializers.UUIDField())
    status = serializers.ChoiceField([*ConversationRow.Status.values, "deleted"])
    not_saved_because = serializers.CharField(
        allow_null=True, help_text=f"Why turns are not kept: {_WHY_NOT}"
    )
    error_code = serializers.CharField(allow_null=True, help_text="Why learning last failed.")
    turn_count = serializers.IntegerField()
    next_position = serializers.IntegerField()
    started_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)
    metadata = serializers.JSONField(allow_null=True)


class StartedConversation(Conversation):
    conversational_context = serializers.CharField(allow_blank=True)
    callback_url = serializers.CharField(allow_null=True)
    tools = Toolkit(allow_null=True)
    warnings = warnings_field()


class NewMessages(serializers.Serializer):
    messages = Messages()
    position = Count(
        min_value=0,
        max_value=limits.MESSAGES,
        required=False,
        help_text="That of the first. Makes a retry safe.",
    )


class Ending(serializers.Serializer):
    messages = Messages(required=False, allow_null=True, help_text="The whole transcript.")


class Identity(serializers.Serializer):
    participant_tag = Tag()
    topic = CallTopic()


class Turn(serializers.Serializer):
    position = serializers.IntegerField()
    role = serializers.CharField()
    content = serializers.CharField(source="served_text", allow_blank=True)
    said_at = serializers.DateTimeField()
    expired = serializers.BooleanField()


def state_of(conversation: ConversationRow) -> dict[str, Any]:
    error_code = None
    if conversation.status in _MAY_HAVE_FAILED:
        error_code = conversation.runs.exclude(error_code="").values_list("error_code", flat=True).first()
    return _state(conversation, groups_of(conversation), error_code)


def states_of(page: Sequence[ConversationRow]) -> list[dict[str, Any]]:
    """As `state_of`, in the same few queries however many there are."""
    groups = Prefetch("groups", Store.objects.order_by("group_tag"))
    prefetch_related_objects(page, "pal", "store__participant", groups)
    unsettled = [each for each in page if each.status in _MAY_HAVE_FAILED]
    failures = ConsolidationRun.objects.filter(conversation__in=unsettled).exclude(error_code="")
    error_codes = dict(failures.order_by("-pk").values_list("conversation", "error_code"))
    return [_state(each, each.groups.all(), error_codes.get(each.id)) for each in page]


def _state(conversation: ConversationRow, groups: Iterable[Store], error_code: str | None) -> dict[str, Any]:
    reason = conversation.sealed_because or None
    if reason is None and conversation.status == ConversationRow.Status.NOT_SAVED:
        reason = "empty" if conversation.store_id else "anonymous"
    person = conversation.store and conversation.store.participant
    return {
        "conversation_id": conversation.public_id,
        "pal_id": conversation.pal.public_id,
        "participant_tag": person.tag if person else None,
        "memory_store_id": conversation.store_id,
        "group_store_ids": [group.id for group in groups],
        "status": conversation.status,
        "not_saved_because": reason,
        "error_code": error_code,
        "turn_count": conversation.turn_count,
        "next_position": conversation.next_position,
        "started_at": conversation.started_at,
        "ended_at": conversation.ended_at,
        "metadata": conversation.metadata,
        **attachments_of(conversation),
    }


def _deleted(conversation_id: str, status: int) -> Response:
    if status == 204:
        return Response(status=status)
    nothing = dict.fromkeys(name for name in StartedConversation().fields if name != "warnings")
    known = {"conversation_id": conversation_id, "status": "deleted", "conversational_context": ""}
    return Response(nothing | known | {"group_store_ids": [], "turn_count": 0, "next_position": 0}, status)


class ConversationEndpoint(Endpoint):
    def unless_erased(
        self,
        conversation_id: str,
        power: Power,
        act: Callable[[ConversationRow], Response],
        status: int = 200,
    ) -> Response:
        """Act on the conversation, in one transaction."""
        answer = atomic(lambda: act(access_conversation(self.caller, conversation_id, power)))
        return self.or_deleted(conversation_id, power, answer, status)

    def or_deleted(
        self, conversation_id: str, power: Power, answer: Callable[[], Response], status: int = 200
    ) -> Response:
        """An erased conversation answers `deleted`, so that a runtime stops retrying."""
        try:
            return answer()
        except Missing:
            if not conversations.is_erased(self.caller.account, conversation_id):
                raise
        self.caller.require(power)
        return _deleted(conversation_id, status)

    def started(self, conversation: ConversationRow, text: str, status: int, **more: Any) -> Response:
        extra = {
            "conversational_context": text,
            "callback_url": callback_url(self.request, conversation, self.caller.actor.id),
            "tools": toolkit_of(self.request, conversation, self.caller.actor.id),
        }
        return Response(state_of(conversation) | extra | more, status)


class ConversationList(ConversationEndpoint):
    @documented(
        "List conversations, the latest start first",
        query=ConversationFilter,
        answers={200: page_of(Conversation)},
    )
    def get(self, request: Request) -> Response:
        given = self.query(ConversationFilter)
        page, total = one_page(conversations_matching(self.caller, given), given)
        return Response({"data": states_of(page), "total_count": total})

    @documented(
        "Start a conversation, or hand over a finished one",
        body=NewConversation,
        answers={200: StartedConversation, 201: StartedConversation},
    )
    def post(self, request: Request) -> Response:
        self.caller.require(Power.RUN)
        given = self.body(NewConversation)
        try:
            return (
                self._start_on_topic(given)
                if given.get("topic") and not given.get("ended")
                else self._start(given)
            )
        except conversations.Erased:
            return _deleted(given["conversation_id"], 200)

    @atomic
    def _start(self, given: dict[str, Any]) -> Response:
        (conversation, status, warnings), text = self._open(given), ""
        if not given.get("ended"):
            text = deliver_context(conversation, max_tokens=given["max_tokens"], actor=self.caller.actor).text
        return self.started(conversation, text, status, **warnings)

    def _start_on_topic(self, given: dict[str, Any]) -> Response:
        """The topic is searched for once the store's lock has been let go."""
        conversation, status, warnings = self._open(given)

        def answer() -> Response:
            context = deliver_context_on_topic(
                conversation, given["topic"], max_tokens=given["max_tokens"], actor=self.caller.actor
            )
            return self.started(conversation, context.text, status, **warnings)

        return self.or_deleted(conversation.public_id, Power.RUN, answer)

    @atomic
    def _open(self, given: dict[str, Any]) -> tuple[ConversationRow, int, dict[str, Any]]:
        actor, ended = self.caller.actor, given.get("ended", False)
        pal = pal_to_write(self.caller, given["pal_id"])
        conversation, created = conversations.open_conversation(
            pal, start_request_of(given, pal), given.get("messages"), ended=ended, actor=actor
        )
        return conversation, 201 if created else 200, attach_given(conversation, given, self.caller)


class ConversationDetail(ConversationEndpoint):
    @documented("Read a conversation's status", answers={200: Conversation})
    def get(self, request: Request, conversation_id: str) -> Response:
        return self.unless_erased(conversation_id, Power.READ, lambda found: Response(state_of(found)))

    @documented("Erase a conversation, and all that rests on it alone", answers={204: None})
    @SCANS.limit
    def delete(self, request: Request, conversation_id: str) -> Response:
        def erase(conversation: ConversationRow) -> Response:
            erase_conversation(conversation, actor=self.caller.actor)
            return Response(status=204)

        return self.unless_erased(conversation_id, Power.RUN, erase, 204)


class ConversationMessages(ConversationEndpoint):
    @documented("List a conversation's saved turns", query=Paging, answers={200: page_of(Turn)})
    def get(self, request: Request, conversation_id: str) -> Response:
        return self.paged(self.conversation_to_read(conversation_id).turns.all(), Turn, self.query(Paging))

    @documented("Append messages", body=NewMessages, answers={200: Conversation})
    def post(self, request: Request, conversation_id: str) -> Response:
        def append(conversation: ConversationRow) -> Response:
            given = self.body(NewMessages)
            conversations.append_messages(
                conversation, given["messages"], position=given.get("position"), actor=self.caller.actor
            )
            return Response(state_of(conversation))

        return self.unless_erased(conversation_id, Power.RUN, append)


class ConversationIdentify(ConversationEndpoint):
    @documented("Say who the caller is", body=Identity, answers={200: StartedConversation})
    def post(self, request: Request, conversation_id: str) -> Response:
        def answer() -> Response:
            conversation, topic = self._identify(conversation_id)
            context = deliver_context_on_topic(conversation, topic, actor=self.caller.actor)
            return self.started(conversation, context.text, 200)

        return self.or_deleted(conversation_id, Power.RUN, answer)

    @atomic
    def _identify(self, conversation_id: str) -> tuple[ConversationRow, str]:
        """With the topic for its context."""
        conversation, given = (
            access_conversation(self.caller, conversation_id, Power.RUN),
            self.body(Identity),
        )
        kept = identify_conversation(conversation, given["participant_tag"], actor=self.caller.actor)
        return conversation, given.get("topic") or kept


class ConversationEnd(ConversationEndpoint):
    @documented("End a conversation, so that it is learned from", body=Ending, answers={202: Conversation})
    def post(self, request: Request, conversation_id: str) -> Response:
        def end(conversation: ConversationRow) -> Response:
            conversations.end_conversation(
                conversation, self.body(Ending).get("messages"), actor=self.caller.actor
            )
            return Response(state_of(conversation), 202)

        return self.unless_erased(conversation_id, Power.RUN, end, 202)


class ConversationReprocess(Endpoint):
    @documented("Learn from a conversation again", answers={202: Conversation})
    @atomic
    def post(self, request: Request, conversation_id: str) -> Response:
        conversation = access_conversation(self.caller, conversation_id, Power.RUN)
        conversations.reprocess_conversation(conversation, actor=self.caller.actor)
        return Response(state_of(conversation), 202)


class Outcome(serializers.Serializer):
    completed = Flag(required=False, allow_null=True, help_text="Whether it reached what it was for.")
    rating = Count(min_value=0, max_value=10, required=False, allow_null=True, help_text="Keep to one scale.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs:
            raise serializers.ValidationError("Give completed, rating or both.")
        return attrs


class ConversationOutcome(Endpoint):
    @documented("Report how a conversation went", body=Outcome, answers={200: Outcome})
    def post(self, request: Request, conversation_id: str) -> Response:
        conversation = access_conversation(self.caller, conversation_id, Power.RUN)
        report_outcome(conversation, **self.body(Outcome), actor=self.caller.actor)
        return Response(Outcome(conversation).data)
