"""Pinned memories."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Power, access_pin, access_store
from memory.actions.pins import change_pin, pin_memory, unpin
from memory.api.base import Endpoint, documented
from memory.api.fields import Exact, Flag, Moment, in_zone
from memory.api.shapes import Pin
from memory.errors import Refused
from memory.models import Store


class PinChange(serializers.Serializer):
    memory = Exact(limits.PIN_CHARACTERS, required=False)
    hidden = Flag(required=False, help_text="Hide it from the person. The PAL is still handed it.")
    expires_at = Moment(required=False, allow_null=True)


class NewPin(PinChange):
    memory = Exact(limits.PIN_CHARACTERS)
    key = Exact(required=False, help_text="The same key again updates that pin.")


class Pins(serializers.Serializer):
    pinned_memories = Pin(many=True)


def _arguments(given: dict[str, Any], store: Store) -> dict[str, Any]:
    if "expires_at" in given:
        given["expires_at"] = in_zone(given["expires_at"], store.zone)
    return {"text" if name == "memory" else name: value for name, value in given.items()}


class PinList(Endpoint):
    @documented("List a store's pins", answers={200: Pins})
    def get(self, request: Request, memory_store_id: str) -> Response:
        return Response(Pins({"pinned_memories": access_store(self.caller, memory_store_id).pins.all()}).data)

    @documented("Pin a memory", body=NewPin, answers={200: Pin, 201: Pin})
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        pin = pin_memory(store, **_arguments(self.body(NewPin), store), actor=self.caller.actor)
        return Response(Pin(pin).data, 201 if pin.version == 1 else 200)


class PinDetail(Endpoint):
    @documented("Change a pin", body=PinChange, answers={200: Pin})
    def patch(self, request: Request, memory_store_id: str, memory_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        pin, changes = access_pin(store, memory_id), _arguments(self.body(PinChange), store)
        if not changes:
            raise Refused("Give memory, hidden or expires_at.", field="memory")
        return Response(Pin(change_pin(pin, **changes, actor=self.caller.actor)).data)

    @documented("Remove a pin", answers={204: None})
    def delete(self, request: Request, memory_store_id: str, memory_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        unpin(access_pin(store, memory_id), actor=self.caller.actor)
        return Response(status=204)
