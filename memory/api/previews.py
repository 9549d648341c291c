"""What a delete would take, asked for before it is done."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access import gates
from memory.actions.erasure import count_contents
from memory.actions.forgetting import preview_item
from memory.actions.topics import TopicChoices, preview_topic
from memory.api.base import Endpoint, documented
from memory.api.fields import Several, Text
from memory.api.people import WhichParticipant
from memory.forgetting import planning
from memory.forgetting.plan import Plan
from memory.forgetting.side_effects import expected_totals, left_in_history, totals_of
from memory.models import Store
from memory.shares import SCANS


class Going(serializers.Serializer):
    id = serializers.UUIDField()
    text = serializers.CharField()


class WordsGoing(serializers.Serializer):
    conversation_id = serializers.CharField()
    position = serializers.IntegerField()
    role = serializers.CharField()
    text = serializers.CharField()


class FactGoing(Going):
    safety = serializers.BooleanField(
        source="is_for_safety",
        help_text="It guards the person's safety, as an allergy does. Warn before it goes.",
    )


class RelatedEntry(serializers.Serializer):
    ref = serializers.CharField(help_text="For `also`.")
    kind = serializers.CharField(help_text="`fact`, `event`, `words` (of a turn) or `summary_sentence`.")
    text = serializers.CharField()


class TotalsGoing(serializers.Serializer):
    memories = serializers.IntegerField(help_text="Facts and events.")
    summary_sentences = serializers.IntegerField(source="sentences")
    words = serializers.IntegerField(source="passages")


class Preview(serializers.Serializer):
    facts = FactGoing(many=True)
    events = Going(many=True)
    summary_sentences = serializers.ListField(child=serializers.CharField())
    words = WordsGoing(many=True, help_text="Parts of saved turns. The rest of each turn stays.")
    staying_pins = Going(many=True, help_text="Pins on the same subject. Forgetting never changes a pin.")
    staying_history = Going(
        many=True, help_text="Replaced or ended by what goes. It stays history, and is not current again."
    )
    totals = TotalsGoing(help_text="All that goes, with what lies in members' own stores and is not listed.")
    related = RelatedEntry(
        many=True, help_text="Probably about the same thing. It stays unless it is chosen."
    )


class PreviewOfTopic(Preview):
    names = serializers.ListField(
        child=serializers.CharField(), help_text="The people and places that the topic would cover too."
    )
    warnings = serializers.ListField(child=serializers.CharField(), help_text="One for each safety fact.")


class Contents(serializers.Serializer):
    stores = serializers.IntegerField()
    conversations = serializers.IntegerField()
    facts = serializers.IntegerField()
    events = serializers.IntegerField(help_text="Without the next three.")
    readings = serializers.IntegerField()
    attempts = serializers.IntegerField()
    themes = serializers.IntegerField()
    pins = serializers.IntegerField()


class TopicToPreview(serializers.Serializer):
    topic = Text(help_text="A category, such as health or money, or the person's own words.")
    names = Several(
        child=Text(),
        max_length=limits.TOPIC_NAMES,
        required=False,
        help_text="The people and places that it covers too. Default: those that the store ties to it.",
    )
    keep = Several(
        child=serializers.UUIDField(),
        max_length=limits.KEPT,
        required=False,
        help_text="The ids of facts and events from the preview that stay.",
    )


def preview_of(plan: Plan | None, store: Store | None) -> dict[str, Any]:
    if plan is None or store is None:
        return {name: [] for name in Preview._declared_fields} | {"totals": TotalsGoing(totals_of()).data}
    # Asked through a group, the answer leaves out what lies in the contributor's own store.
    own = plan.store.id == store.id
    names = dict(store.conversations.values_list("id", "public_id")) if own else {}
    words = [
        {
            "conversation_id": names[turn.conversation_id],
            "position": turn.position,
            "role": turn.role,
            "text": text,
        }
        for turn, text in plan.passages
        if turn.conversation_id in names and not turn.held
    ]
    shown = {
        "facts": [fact for fact in plan.facts if own or fact.store_id == store.id],
        "events": [event for event in plan.events if own or event.store_id == store.id],
        "summary_sentences": [sentence.text for sentence in plan.summary_sentences if own],
        "words": words,
        "staying_pins": plan.staying_pins if own else [],
        "staying_history": left_in_history(plan, store),
        "totals": expected_totals(plan),
        "related": plan.related,
    }
    return dict(Preview(shown).data)


class FactPreview(Endpoint):
    @documented("Preview forgetting a fact", answers={200: Preview})
    @SCANS.limit
    def get(self, request: Request, memory_store_id: str, fact_id: str) -> Response:
        store = self.store_to_read(memory_store_id)
        return Response(preview_of(preview_item(gates.access_fact(store, fact_id)), store))


class EventPreview(Endpoint):
    @documented("Preview forgetting an event", answers={200: Preview})
    @SCANS.limit
    def get(self, request: Request, memory_store_id: str, event_id: str) -> Response:
        store = self.store_to_read(memory_store_id)
        return Response(preview_of(preview_item(gates.access_event(store, event_id)), store))


class TopicPreview(Endpoint):
    @documented("Preview putting a topic off limits", body=TopicToPreview, answers={200: PreviewOfTopic})
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = self.store_to_read(memory_store_id)
        given = dict(self.body(TopicToPreview))
        plan = preview_topic(store, given.pop("topic"), TopicChoices(**given))
        warnings = [
            f"The PAL would no longer know this, which may matter to their safety: {fact.text}"
            for fact in plan.facts
            if fact.is_for_safety
        ]
        return Response(preview_of(plan, store) | {"names": plan.names, "warnings": warnings})


class ConversationPreview(Endpoint):
    @documented("Preview what goes with a conversation", answers={200: Preview})
    @SCANS.limit
    def get(self, request: Request, conversation_id: str) -> Response:
        conversation = self.conversation_to_read(conversation_id)
        store = conversation.store
        return Response(preview_of(planning.plan_conversation(conversation, store) if store else None, store))


class StorePreview(Endpoint):
    @documented("Preview erasing a store", answers={200: Contents})
    @SCANS.limit
    def get(self, request: Request, memory_store_id: str) -> Response:
        store = gates.access_store(self.caller, memory_store_id)
        return Response(count_contents(store))


class ResetPreview(Endpoint):
    @documented("Preview resetting a store", answers={200: Contents})
    @SCANS.limit
    def get(self, request: Request, memory_store_id: str) -> Response:
        store = gates.access_store(self.caller, memory_store_id)
        return Response(count_contents(store, keeping_developer_pins=True))


class PalPreview(Endpoint):
    @documented("Preview erasing a PAL", answers={200: Contents})
    @SCANS.limit
    def get(self, request: Request, pal_id: str) -> Response:
        pal = gates.access_pal(self.caller, pal_id)
        return Response(count_contents(pal.stores.all(), pals=[pal]))


class ParticipantPreview(Endpoint):
    @documented("Preview erasing a person", query=WhichParticipant, answers={200: Contents})
    @SCANS.limit
    def get(self, request: Request) -> Response:
        person = gates.access_participant(self.caller, self.query(WhichParticipant)["participant_tag"])
        self.caller.require_every_pal()
        return Response(count_contents(person.stores.all()))
