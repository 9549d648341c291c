"""Series of readings."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_store
from memory.actions.readings import add_reading
from memory.api.base import Endpoint, Paging, documented, page_of
from memory.api.fields import Finite, Moment, Text, in_zone
from memory.db.transactions import atomic
from memory.over_time.readings import measures_of
from memory.shares import SCANS


class NewReading(serializers.Serializer):
    name = Text(100, help_text="What was measured. Readings of one thing form one series.")
    value = Finite()
    unit = Text(
        40,
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Such as `kg`, `minutes` or `/10`. It must fit the series. Default: the series' unit.",
    )
    at = Moment(required=False, allow_null=True, help_text="When it was measured. Default: now.")


class Reading(serializers.Serializer):
    event_id = serializers.UUIDField(
        source="id", help_text="For correcting or forgetting it on the timeline."
    )
    value = serializers.FloatField(help_text="In the series' unit.")
    at = serializers.DateTimeField(source="happened_at")


class SeriesHead(serializers.Serializer):
    name = serializers.CharField()
    unit = serializers.CharField(allow_blank=True, help_text="That of its earliest reading.")


class Measure(SeriesHead):
    readings = Reading(many=True, help_text="Oldest first.")


class AddedReading(SeriesHead, Reading):
    pass


class Measures(Endpoint):
    @documented("List a store's series of readings", query=Paging, answers={200: page_of(Measure)})
    @SCANS.limit
    def get(self, request: Request, memory_store_id: str) -> Response:
        store, given = self.store_to_read(memory_store_id), self.query(Paging)
        return self.paged([] if store.clearing else measures_of(store), Measure, given)

    @documented("Add a reading", body=NewReading, answers={201: AddedReading})
    @atomic
    def post(self, request: Request, memory_store_id: str) -> Response:
        store, given = access_store(self.caller, memory_store_id, Power.RUN), self.body(NewReading)
        unit, at = given.get("unit") or "", in_zone(given.get("at"), store.zone)
        reading = add_reading(store, given["name"], given["value"], unit=unit, at=at, actor=self.caller.actor)
        return Response(AddedReading(reading).data, 201)
