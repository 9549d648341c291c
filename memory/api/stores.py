"""Stores, their context and their audit log."""

from typing import Any

from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Power, access_conversation_of, access_store, groups_tagged, stores_visible_to
from memory.actions.approvals import set_learning
from memory.actions.center_links import issue_center_link
from memory.actions.deliveries import record_context
from memory.actions.erasure import erase_store, reset_store
from memory.actions.outreach import set_outreach
from memory.actions.pals import pal_to_write
from memory.actions.stores import create_store, pause_store, resume_store, set_consent
from memory.api.base import AtTime, Endpoint, Paging, documented, page_of, public_url, time_asked
from memory.api.fields import CallTopic, Exact, Flag, PublicId, Several, Tag, Text
from memory.api.shapes import Event, Fact, Pin, events_of, facts_of, follow_ups_among, listed_once
from memory.context.building import DEFAULT_TOKENS, build_context
from memory.db.transactions import atomic
from memory.errors import Refused
from memory.models import Audit, Store
from memory.models import AuditEntry as AuditRow
from memory.models.tenancy import person_with_tag
from memory.shares import SCANS


class NewStore(serializers.Serializer):
    pal_id = PublicId()
    participant_tag = Tag(required=False)
    group_tag = Tag(required=False)
    pinned_memories = Several(child=Exact(limits.PIN_CHARACTERS), max_length=limits.PINS, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("participant_tag" in attrs) == ("group_tag" in attrs):
            raise Refused("Give either participant_tag or group_tag.", field="participant_tag")
        return attrs


class StoreFilter(Paging):
    pal_id = PublicId(required=False)
    participant_tag = Tag(required=False)
    group_tag = Tag(required=False)


class StoreChange(serializers.Serializer):
    paused = Flag(required=False)
    learning = serializers.ChoiceField(
        Store.Learning.values,
        required=False,
        help_text="For a group. `review`: staff approve each item. `off`: pins only.",
    )
    consent = Flag(required=False)
    consent_given_by = Text(required=False, allow_blank=True, help_text='Such as "the person" or "parent".')
    outreach = Flag(
        required=False,
        help_text="Whether the person lets the PAL get in touch first. If they have turned it off in the "
        "memory center, `true` gets a 409.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("consent_given_by") and not attrs.get("consent"):
            raise Refused("consent_given_by goes with consent: true.", field="consent_given_by")
        return attrs


class StoreSummary(serializers.Serializer):
    memory_store_id = serializers.UUIDField(source="id")
    pal_id = serializers.CharField(source="pal.public_id")
    participant_tag = serializers.CharField(source="participant.tag", allow_null=True)
    group_tag = serializers.SerializerMethodField()
    paused = serializers.BooleanField()
    learning = serializers.ChoiceField(Store.Learning.values, help_text="Always `on` for a person.")
    consent = serializers.SerializerMethodField()
    consent_given_by = serializers.CharField(allow_blank=True)
    consented_at = serializers.DateTimeField(allow_null=True)
    outreach = serializers.BooleanField()
    outreach_declined = serializers.BooleanField(help_text="The person turned it off in the memory center.")
    last_conversation_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()

    def get_group_tag(self, store: Store) -> str | None:
        return store.group_tag or None

    def get_consent(self, store: Store) -> bool:
        return store.consented_at is not None


class Learned(serializers.Serializer):
    profile = Fact(many=True)
    timeline = Event(many=True)


class StoreContents(StoreSummary):
    pending_conversations = serializers.IntegerField()
    pinned_memories = Pin(many=True)
    learned = Learned()


class ContextQuery(AtTime):
    max_tokens = serializers.IntegerField(min_value=0, max_value=100_000, default=DEFAULT_TOKENS)
    conversation_id = PublicId(required=False, help_text="Record the delivery under this conversation.")
    group_tags = Several(child=Tag(), max_length=limits.GROUPS, required=False)
    topic = CallTopic()


class Context(serializers.Serializer):
    text = serializers.CharField(allow_blank=True)
    tokens = serializers.IntegerField(help_text="An estimate for the whole text, pins included.")
    follow_ups = Event(many=True)


class AuditQuery(Paging):
    full = serializers.BooleanField(
        default=False, help_text="Also list reads by API key, and changes to the person's details."
    )


class AuditEntry(serializers.Serializer):
    audit_id = serializers.IntegerField(source="id")
    action = serializers.CharField()
    actor = serializers.CharField(source="actor_kind", help_text="key, member, person, platform or system.")
    actor_id = serializers.CharField(allow_blank=True)
    target_id = serializers.CharField(allow_blank=True)
    counts = serializers.DictField(child=serializers.IntegerField())
    at = serializers.DateTimeField()


def contents_of(store: Store) -> dict[str, Any]:
    at = timezone.now().astimezone(store.zone)
    learned = {
        "profile": [] if store.clearing else listed_once(store, facts_of(store, at)),
        "timeline": [] if store.clearing else listed_once(store, events_of(store).without_tracked()),
    }
    waiting = store.runs.unfinished().filter(conversation__isnull=False)
    return {
        **StoreSummary(store).data,
        "pending_conversations": waiting.values("conversation").distinct().count(),
        "pinned_memories": Pin(store.pins.all(), many=True).data,
        "learned": Learned(learned, context={"at": at}).data,
    }


class StoreList(Endpoint):
    @documented("List stores", query=StoreFilter, answers={200: page_of(StoreSummary)})
    def get(self, request: Request) -> Response:
        given = self.query(StoreFilter)
        columns = {"pal_id": "pal__public_id", "group_tag": "group_tag"}
        wanted = {column: given[name] for name, column in columns.items() if name in given}
        if "participant_tag" in given:
            wanted["participant"] = person_with_tag(self.caller.account, given["participant_tag"])
        stores = stores_visible_to(self.caller).filter(**wanted).order_by("-created_at", "id")
        return self.paged(stores, StoreSummary, given)

    @documented("Create a store", body=NewStore, answers={201: StoreContents})
    @atomic
    def post(self, request: Request) -> Response:
        self.caller.require(Power.RUN)
        given = self.body(NewStore)
        store = create_store(
            pal_to_write(self.caller, given["pal_id"]),
            tag=given.get("participant_tag", ""),
            group_tag=given.get("group_tag", ""),
            pins=given.get("pinned_memories", ()),
            actor=self.caller.actor,
        )
        return Response(contents_of(store), 201)


class StoreLearned(Endpoint):
    @documented("Read a store", answers={200: StoreContents})
    def get(self, request: Request, memory_store_id: str) -> Response:
        return Response(contents_of(self.store_to_read(memory_store_id)))


class StoreDetail(StoreLearned):
    @documented(
        "Pause a store, record consent or outreach, or set what a group learns",
        body=StoreChange,
        answers={200: StoreSummary},
    )
    @atomic
    def patch(self, request: Request, memory_store_id: str) -> Response:
        store, actor = access_store(self.caller, memory_store_id, Power.RUN), self.caller.actor
        given = self.body(StoreChange)
        if "consent" in given:
            set_consent(store, given["consent"], given_by=given.get("consent_given_by", ""), actor=actor)
        if "outreach" in given:
            set_outreach(store, given["outreach"], actor=actor)
        if "learning" in given:
            set_learning(store, given["learning"], actor=actor)
        if "paused" in given:
            (pause_store if given["paused"] else resume_store)(store, actor=actor)
        return Response(StoreSummary(store).data)

    @documented("Erase a store", answers={204: None})
    @SCANS.limit
    def delete(self, request: Request, memory_store_id: str) -> Response:
        erase_store(access_store(self.caller, memory_store_id, Power.RUN), actor=self.caller.actor)
        return Response(status=204)


class StoreReset(Endpoint):
    @documented("Erase all but the developer's pins and the person's controls", answers={204: None})
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str) -> Response:
        reset_store(access_store(self.caller, memory_store_id, Power.RUN), actor=self.caller.actor)
        return Response(status=204)


class StoreContext(Endpoint):
    @documented("Read the context that a PAL would be handed", query=ContextQuery, answers={200: Context})
    def get(self, request: Request, memory_store_id: str) -> Response:
        store, given = access_store(self.caller, memory_store_id), self.query(ContextQuery)
        at, conversation, groups = time_asked(given, store), None, []
        if "conversation_id" in given:
            conversation = access_conversation_of(store, given["conversation_id"])
            groups = list(conversation.groups.exclude(id=store.id))
        if given.get("group_tags"):
            groups = list(groups_tagged(store.pal, given["group_tags"]).exclude(id=store.id))
        context = build_context(
            store,
            at,
            max_tokens=given["max_tokens"],
            conversation=conversation,
            groups=groups,
            topic=given.get("topic") or "",
        )
        record_context(context, conversation=conversation, actor=self.caller.actor)
        follow_ups = follow_ups_among(store, context.follow_up_ids)
        return Response({"text": context.text, "tokens": context.tokens, "follow_ups": follow_ups})


class StoreAudit(Endpoint):
    @documented("List a store's audit entries", query=AuditQuery, answers={200: page_of(AuditEntry)})
    def get(self, request: Request, memory_store_id: str) -> Response:
        store, given = access_store(self.caller, memory_store_id), self.query(AuditQuery)
        if given["full"]:
            entries = AuditRow.objects.of_store_and_its_person(store)
        else:
            entries = AuditRow.objects.of_store(store).exclude(action=Audit.STORE_READ)
        return self.paged(entries.newest_first(), AuditEntry, given)


class CenterLink(serializers.Serializer):
    url = serializers.CharField(help_text="It works once. Give it to the person and to nobody else.")
    expires_at = serializers.DateTimeField()


class CenterLinks(Endpoint):
    @documented("Make a link to the person's memory center", answers={201: CenterLink})
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        link = issue_center_link(store, actor=self.caller.actor)
        issued = {"url": public_url(request, link.path), "expires_at": link.expires_at}
        return Response(CenterLink(issued).data, 201)
