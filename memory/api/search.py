"""Search."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access import access_conversation_of, access_store
from memory.actions.deliveries import record_delivery
from memory.api.base import AtTime, Endpoint, documented, time_asked
from memory.api.fields import Count, Moment, PublicId, Several, Text, in_zone
from memory.models import Delivery, Turn
from memory.search.query import Hit as Found
from memory.search.query import Query, search


class SearchQuery(AtTime):
    query = Text(limits.QUERY_CHARACTERS)
    limit = Count(min_value=1, max_value=100, default=10)
    since = Moment(required=False)
    until = Moment(required=False)
    kinds = Several(
        child=serializers.ChoiceField(["turn", "fact", "event"]), min_length=1, max_length=3, required=False
    )
    roles = Several(
        child=serializers.ChoiceField(Turn.Role.values), min_length=1, max_length=2, required=False
    )
    conversation_id = PublicId(required=False, help_text="Record the delivery under this conversation.")


class Neighbour(serializers.Serializer):
    position = serializers.IntegerField()
    role = serializers.CharField()
    text = serializers.CharField(source="served_text", allow_blank=True)


class Hit(serializers.Serializer):
    kind = serializers.CharField()
    text = serializers.CharField()
    score = serializers.FloatField()
    said_at = serializers.DateTimeField()
    conversation_id = serializers.CharField(required=False)
    position = serializers.IntegerField(required=False)
    role = serializers.CharField(required=False)
    before = Neighbour(required=False, allow_null=True)
    after = Neighbour(required=False, allow_null=True)


class Hits(serializers.Serializer):
    data = Hit(many=True)  # type: ignore[assignment]
    total_count = serializers.IntegerField()
    keywords_only = serializers.BooleanField(help_text="True while there is no embedder to be had.")


def shown(hit: Found) -> dict[str, Any]:
    common = {"kind": hit.kind, "text": hit.text, "score": hit.score, "said_at": hit.said_at}
    if hit.turn is None:
        return common
    near = {
        name: Neighbour(turn).data if turn else None
        for name, turn in (("before", hit.before), ("after", hit.after))
    }
    return (
        common
        | near
        | {
            "conversation_id": hit.turn.conversation.public_id,
            "position": hit.turn.position,
            "role": hit.turn.role,
        }
    )


class Search(Endpoint):
    @documented("Search a store", body=SearchQuery, answers={200: Hits})
    def post(self, request: Request, memory_store_id: str) -> Response:
        store, given = access_store(self.caller, memory_store_id), self.body(SearchQuery)
        conversation = (
            access_conversation_of(store, given["conversation_id"]) if "conversation_id" in given else None
        )
        bounds = {name: in_zone(given.get(name), store.zone) for name in ("since", "until")}
        filters = {name: given[name] for name in ("kinds", "roles") if name in given}
        results = search(
            store, Query(given["query"], given["limit"], time_asked(given, store), **bounds, **filters)
        )
        hits = [] if conversation and conversation.memory == "off" else results.hits
        record_delivery(
            store,
            Delivery.Way.SEARCH,
            conversation=conversation,
            actor=self.caller.actor,
            facts=[hit.fact.id for hit in hits if hit.fact],
            events=[hit.event.id for hit in hits if hit.event],
            turns=[hit.turn.id for hit in hits if hit.turn],
        )
        return Response(
            {"data": list(map(shown, hits)), "total_count": len(hits), "keywords_only": results.keywords_only}
        )
