"""Outcomes, for comparing people who have memory with those who are held out."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_conversation
from memory.actions.outcomes import report_outcome
from memory.api.base import Endpoint, documented
from memory.api.fields import Count, Flag


class Outcome(serializers.Serializer):
    completed = Flag(required=False, allow_null=True, help_text="Whether it reached what it was for.")
    rating = Count(min_value=0, max_value=10, required=False, allow_null=True, help_text="Keep to one scale.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs:
            raise serializers.ValidationError("Give completed, rating or both.")
        return attrs


class ConversationOutcome(Endpoint):
    @documented("Report how a conversation went", body=Outcome, answers={200: Outcome})
    def post(self, request: Request, conversation_id: str) -> Response:
        conversation = access_conversation(self.caller, conversation_id, Power.RUN)
        report_outcome(conversation, **self.body(Outcome), actor=self.caller.actor)
        return Response(Outcome(conversation).data)
