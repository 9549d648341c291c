"""Off-limits topics."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Power, access_store, access_topic
from memory.actions.topics import TopicChoices, add_topic, change_topic, remove_topic
from memory.api.base import Endpoint, Paging, documented, page_of
from memory.api.fields import Refs, Several, Text
from memory.api.previews import TopicToPreview
from memory.models import OffLimitsTopic
from memory.screening.topics.labels import label_for
from memory.shares import SCANS

_LABEL = "What the PAL is told in place of the topic."


class Topic(serializers.Serializer):
    id = serializers.UUIDField()
    topic = serializers.CharField()
    label = serializers.SerializerMethodField(help_text=_LABEL)  # type: ignore[assignment]
    names = serializers.ListField(
        child=serializers.CharField(), help_text="The people and places that it covers too."
    )
    clearing = serializers.BooleanField(
        help_text="A worker is still clearing the store of it. Until then, nothing learned is served.",
    )
    created_at = serializers.DateTimeField()

    def get_label(self, topic: OffLimitsTopic) -> str:
        return topic.label or label_for(topic.topic)


class NewTopic(TopicToPreview):
    label = Text(required=False, help_text=_LABEL)  # type: ignore[assignment]
    also = Refs(limits.RELATED, required=False)


class TopicChange(serializers.Serializer):
    label = Text(required=False, help_text=_LABEL)  # type: ignore[assignment]
    names = Several(
        child=Text(), max_length=limits.TOPIC_NAMES, required=False, help_text="Those of its names that stay."
    )


class AddedTopic(Topic):
    forgotten = serializers.DictField(child=serializers.IntegerField(), help_text="How much went, by kind.")
    staying_pins = serializers.ListField(
        child=serializers.UUIDField(), help_text="Pins on the topic. They stay."
    )


class TopicList(Endpoint):
    @documented("List a store's off-limits topics", query=Paging, answers={200: page_of(Topic)})
    def get(self, request: Request, memory_store_id: str) -> Response:
        return self.paged(self.store_to_read(memory_store_id).topics.all(), Topic, self.query(Paging))

    @documented(
        "Put a topic off limits, and forget what is held on it", body=NewTopic, answers={201: AddedTopic}
    )
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        given = dict(self.body(NewTopic))
        topic, plan = add_topic(store, given.pop("topic"), TopicChoices(**given), actor=self.caller.actor)
        staying = [pin.id for pin in plan.staying_pins]
        return Response({**Topic(topic).data, "forgotten": plan.counts(), "staying_pins": staying}, 201)


class TopicDetail(Endpoint):
    @documented("Change a topic's label, or drop some of its names", body=TopicChange, answers={200: Topic})
    def patch(self, request: Request, memory_store_id: str, topic_id: str) -> Response:
        topic = access_topic(access_store(self.caller, memory_store_id, Power.RUN), topic_id)
        return Response(Topic(change_topic(topic, **self.body(TopicChange), actor=self.caller.actor)).data)

    @documented("Allow a topic again", answers={204: None})
    def delete(self, request: Request, memory_store_id: str, topic_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        remove_topic(access_topic(store, topic_id), actor=self.caller.actor)
        return Response(status=204)
