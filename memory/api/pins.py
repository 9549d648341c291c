"""Pinned memories, of a store or of a whole PAL."""

from datetime import UTC
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Power, access_pal, access_pin, access_store
from memory.actions.pins import change_pin, move_pin, pin_memory, unpin
from memory.api.base import Endpoint, documented
from memory.api.fields import Count, Exact, Flag, Moment, in_zone
from memory.api.shapes import Pin
from memory.db.transactions import atomic
from memory.errors import Refused
from memory.models import PinOwner, Store


class PinFields(serializers.Serializer):
    memory = Exact(limits.PIN_CHARACTERS, required=False)
    hidden = Flag(required=False, help_text="Hide it from the person. The PAL is still handed it.")
    expires_at = Moment(required=False, allow_null=True)


class PinChange(PinFields):
    position = Count(
        min_value=0, required=False, help_text="Move it to this place among the developer's pins. 0 is first."
    )


class NewPin(PinFields):
    memory = Exact(limits.PIN_CHARACTERS)
    key = Exact(required=False, help_text="The same key again updates that pin.")


class Pins(serializers.Serializer):
    pinned_memories = Pin(many=True)


def _arguments(given: dict[str, Any], owner: PinOwner) -> dict[str, Any]:
    if "expires_at" in given:
        given["expires_at"] = in_zone(given["expires_at"], owner.zone if isinstance(owner, Store) else UTC)
    return {"text" if name == "memory" else name: value for name, value in given.items()}


class PinEndpoint(Endpoint):
    """What a store's pins and a PAL's have in common."""

    def list_pins(self, owner: PinOwner) -> Response:
        return Response(Pins({"pinned_memories": owner.pins.all()}).data)

    def add_pin(self, owner: PinOwner) -> Response:
        pin = pin_memory(owner, **_arguments(self.body(NewPin), owner), actor=self.caller.actor)
        return Response(Pin(pin).data, 201 if pin.version == 1 else 200)

    @atomic
    def edit_pin(self, owner: PinOwner, memory_id: str) -> Response:
        pin, changes = access_pin(owner, memory_id), _arguments(dict(self.body(PinChange)), owner)
        if not changes:
            raise Refused("Give memory, hidden, expires_at or position.", field="memory")
        if "position" in changes:
            move_pin(pin, to=changes.pop("position"), actor=self.caller.actor)
        if changes:
            change_pin(pin, **changes, actor=self.caller.actor)
        return Response(Pin(pin).data)

    def remove_pin(self, owner: PinOwner, memory_id: str) -> Response:
        unpin(access_pin(owner, memory_id), actor=self.caller.actor)
        return Response(status=204)


class PinList(PinEndpoint):
    @documented("List a store's pins", answers={200: Pins})
    def get(self, request: Request, memory_store_id: str) -> Response:
        return self.list_pins(self.store_to_read(memory_store_id))

    @documented("Pin a memory", body=NewPin, answers={200: Pin, 201: Pin})
    def post(self, request: Request, memory_store_id: str) -> Response:
        return self.add_pin(access_store(self.caller, memory_store_id, Power.RUN))


class PinDetail(PinEndpoint):
    @documented("Change a pin", body=PinChange, answers={200: Pin})
    def patch(self, request: Request, memory_store_id: str, memory_id: str) -> Response:
        return self.edit_pin(access_store(self.caller, memory_store_id, Power.RUN), memory_id)

    @documented("Remove a pin", answers={204: None})
    def delete(self, request: Request, memory_store_id: str, memory_id: str) -> Response:
        return self.remove_pin(access_store(self.caller, memory_store_id, Power.RUN), memory_id)


class PalPinList(PinEndpoint):
    @documented("List a PAL's pins", answers={200: Pins})
    def get(self, request: Request, pal_id: str) -> Response:
        return self.list_pins(access_pal(self.caller, pal_id))

    @documented("Pin a memory for everyone who talks to a PAL", body=NewPin, answers={200: Pin, 201: Pin})
    def post(self, request: Request, pal_id: str) -> Response:
        return self.add_pin(access_pal(self.caller, pal_id, Power.ADMIN))


class PalPinDetail(PinEndpoint):
    @documented("Change a PAL's pin", body=PinChange, answers={200: Pin})
    def patch(self, request: Request, pal_id: str, memory_id: str) -> Response:
        return self.edit_pin(access_pal(self.caller, pal_id, Power.ADMIN), memory_id)

    @documented("Remove a PAL's pin", answers={204: None})
    def delete(self, request: Request, pal_id: str, memory_id: str) -> Response:
        return self.remove_pin(access_pal(self.caller, pal_id, Power.ADMIN), memory_id)
