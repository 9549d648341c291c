"""Participants."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_participant, require_every_pal_of
from memory.actions.erasure import erase_participant
from memory.actions.pals import describe_participant
from memory.api.base import Endpoint, documented
from memory.api.fields import Tag, Text, Zone
from memory.shares import SCANS


class WhichParticipant(serializers.Serializer):
    participant_tag = Tag()


class ParticipantDetails(serializers.Serializer):
    name = Text(required=False, allow_blank=True, allow_null=True)
    email = serializers.EmailField(required=False, allow_blank=True, allow_null=True, max_length=254)
    phone = Text(
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="In E.164. Inbound callers are known by it. Left out, it stays as it was.",
    )
    timezone = Zone(required=False, allow_blank=True, allow_null=True)


class Participant(serializers.Serializer):
    participant_tag = serializers.CharField(source="tag")
    name = serializers.CharField(allow_blank=True)
    email = serializers.CharField(allow_blank=True)
    phone = serializers.CharField(allow_blank=True)
    timezone = serializers.CharField(allow_blank=True)
    former_tags = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Only if tags were merged into this one."
    )

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {name: value for name, value in super().to_representation(instance).items() if value != []}


class ParticipantView(Endpoint):
    @documented("Read a participant", query=WhichParticipant, answers={200: Participant})
    def get(self, request: Request) -> Response:
        return Response(Participant(access_participant(self.caller, self._tag())).data)

    @documented(
        "Set a participant's details",
        query=WhichParticipant,
        body=ParticipantDetails,
        answers={200: Participant},
    )
    def put(self, request: Request) -> Response:
        caller, tag = self.caller, self._tag()
        caller.require(Power.RUN)
        # The address and the number open what every PAL knows of the person.
        require_every_pal_of(caller, tag)
        details = {name: value or "" for name, value in self.body(ParticipantDetails).items()}
        return Response(
            Participant(describe_participant(caller.account, tag, **details, actor=caller.actor)).data
        )

    @documented("Erase a person from every PAL and group", query=WhichParticipant, answers={204: None})
    @SCANS.limit
    def delete(self, request: Request) -> Response:
        participant = access_participant(self.caller, self._tag(), Power.ADMIN)
        self.caller.require_every_pal()
        erase_participant(participant, actor=self.caller.actor)
        return Response(status=204)

    def _tag(self) -> str:
        return self.query(WhichParticipant)["participant_tag"]
