"""The items that wait for approval in a group."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_item, access_store
from memory.actions.approvals import approve_item, reject_item
from memory.api.base import Endpoint, Paging, documented, page_of
from memory.context.approvals import Waiting, waiting_in


class WaitingItem(serializers.Serializer):
    item_id = serializers.UUIDField(source="item.id", help_text="Its `fact_id` or `event_id` once approved.")
    kind = serializers.CharField(help_text="`fact` or `event`.")
    text = serializers.CharField(source="item.text")
    starts_on = serializers.DateField(source="item.starts_on", allow_null=True)
    ends_on = serializers.DateField(source="item.ends_on", allow_null=True)
    said_at = serializers.DateTimeField(source="item.confirmed_at")
    members = serializers.IntegerField(help_text="How many members have said it.")
    replaces = serializers.SerializerMethodField(help_text="The texts that it replaces or settles.")

    def get_replaces(self, waiting: Waiting) -> list[str]:
        return [item.text for item in waiting.replaces]


class ApprovalList(Endpoint):
    @documented(
        "List a group's items that wait for approval", query=Paging, answers={200: page_of(WaitingItem)}
    )
    def get(self, request: Request, memory_store_id: str) -> Response:
        store = self.store_to_read(memory_store_id, Power.RUN)
        return self.paged(waiting_in(store), WaitingItem, self.query(Paging))


class Approval(Endpoint):
    @documented("Approve a waiting item", answers={204: None})
    def post(self, request: Request, memory_store_id: str, item_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        approve_item(access_item(store, item_id), actor=self.caller.actor)
        return Response(status=204)


class Rejection(Endpoint):
    @documented("Reject a waiting item", answers={204: None})
    def post(self, request: Request, memory_store_id: str, item_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        reject_item(access_item(store, item_id), actor=self.caller.actor)
        return Response(status=204)
