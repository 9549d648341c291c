"""The subjects that a person keeps coming back to: listing them, and dismissing one."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_event, access_store
from memory.actions.themes import dismiss_theme
from memory.api.base import Endpoint, Paging, documented, page_of
from memory.over_time.themes import themes_of
from memory.shares import SCANS


class Theme(serializers.Serializer):
    event_id = serializers.UUIDField(source="id", help_text="`GET /timeline?kind=theme` has its sources.")
    name = serializers.CharField(help_text="A short phrase of the person's own.")
    conversations = serializers.IntegerField(source="value", help_text="How many it has come up in.")
    first_at = serializers.DateTimeField(source="said_at")
    last_at = serializers.DateTimeField(source="happened_at")


class Themes(Endpoint):
    @documented("List a person's themes, the latest first", query=Paging, answers={200: page_of(Theme)})
    def get(self, request: Request, memory_store_id: str) -> Response:
        store = self.store_to_read(memory_store_id)
        return self.paged([] if store.clearing else themes_of(store), Theme, self.query(Paging))


class ThemeDismissal(Endpoint):
    @documented("Dismiss a theme for good, leaving the words that it rests on", answers={204: None})
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str, event_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        dismiss_theme(access_event(store, event_id), actor=self.caller.actor)
        return Response(status=204)
