"""Off-limits topics."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_store, access_topic
from memory.actions.forgetting import add_topic, remove_topic
from memory.api.base import Endpoint, Paging, documented, page_of
from memory.api.previews import NewTopic
from memory.shares import SCANS


class Topic(serializers.Serializer):
    id = serializers.UUIDField()
    topic = serializers.CharField()
    created_at = serializers.DateTimeField()


class AddedTopic(Topic):
    forgotten = serializers.DictField(child=serializers.IntegerField(), help_text="How much went, by kind.")
    staying_pins = serializers.ListField(
        child=serializers.UUIDField(), help_text="Pins on the topic. They stay."
    )


class TopicList(Endpoint):
    @documented("List a store's off-limits topics", query=Paging, answers={200: page_of(Topic)})
    def get(self, request: Request, memory_store_id: str) -> Response:
        return self.paged(access_store(self.caller, memory_store_id).topics.all(), Topic, self.query(Paging))

    @documented(
        "Put a topic off limits, and forget what is held on it", body=NewTopic, answers={201: AddedTopic}
    )
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        topic, plan = add_topic(store, self.body(NewTopic)["topic"], actor=self.caller.actor)
        staying = [pin.id for pin in plan.staying_pins]
        return Response({**Topic(topic).data, "forgotten": plan.counts(), "staying_pins": staying}, 201)


class TopicDetail(Endpoint):
    @documented("Allow a topic again", answers={204: None})
    def delete(self, request: Request, memory_store_id: str, topic_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        remove_topic(access_topic(store, topic_id), actor=self.caller.actor)
        return Response(status=204)
