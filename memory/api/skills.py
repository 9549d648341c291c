"""A person's skills: recording an attempt, and listing them with their review dates."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.access.gates import Power, access_store
from memory.actions.skills import record_attempt
from memory.api.base import AtTime, Endpoint, Paging, documented, page_of, time_asked
from memory.api.fields import Moment, Text, in_zone
from memory.models import Basis, Origin, TimelineEvent
from memory.over_time import skills
from memory.over_time.attempt_text import HELP_CHARACTERS, NAME_CHARACTERS
from memory.shares import SCANS

_OUTCOMES = TimelineEvent.Outcome.values
_MOST_HISTORY = 50


class SkillQuery(Paging, AtTime):
    pass


class NewAttempt(serializers.Serializer):
    name = Text(NAME_CHARACTERS, help_text="The skill. Another wording of a known one joins that.")
    outcome = serializers.ChoiceField(_OUTCOMES, help_text="`helped`: they managed it with help.")
    helped_by = Text(HELP_CHARACTERS, required=False, allow_blank=True, allow_null=True)
    at = Moment(required=False, allow_null=True, help_text="When they tried. Default: now.")


class Attempt(serializers.Serializer):
    event_id = serializers.UUIDField(source="id", help_text="Correct or forget it on the timeline.")
    outcome = serializers.ChoiceField(_OUTCOMES)
    helped_by = serializers.CharField(allow_blank=True)
    at = serializers.DateTimeField(source="happened_at")
    basis = serializers.ChoiceField(Basis.values)
    origin = serializers.ChoiceField(Origin.values)


class RecordedAttempt(Attempt):
    name = serializers.CharField(help_text="The name of the skill that it has joined.")
    review_on = serializers.DateField(help_text="Going by this attempt and those before it.")


class Skill(serializers.Serializer):
    """Needs `at` in its context."""

    name = serializers.CharField()
    attempts = serializers.SerializerMethodField(help_text="How many there have been.")
    last_outcome = serializers.ChoiceField(_OUTCOMES, source="latest.outcome")
    review_on = serializers.DateField()
    due = serializers.SerializerMethodField()
    helped_by = serializers.CharField(allow_blank=True, help_text="What helped last time.")
    history = serializers.SerializerMethodField(help_text=f"The last {_MOST_HISTORY} attempts, oldest first.")

    def get_attempts(self, skill: skills.Skill) -> int:
        return len(skill.attempts)

    def get_due(self, skill: skills.Skill) -> bool:
        return skill.review_on <= self.context["at"].date()

    @extend_schema_field(Attempt(many=True))
    def get_history(self, skill: skills.Skill) -> object:
        return Attempt(skill.attempts[-_MOST_HISTORY:], many=True).data


class Skills(Endpoint):
    @documented(
        "List a person's skills, soonest review first", query=SkillQuery, answers={200: page_of(Skill)}
    )
    @SCANS.limit
    def get(self, request: Request, memory_store_id: str) -> Response:
        store, given = self.store_to_read(memory_store_id), self.query(SkillQuery)
        at = time_asked(given, store)
        return self.paged([] if store.clearing else skills.skills_of(store, at), Skill, given, at=at)

    @documented("Record an attempt at a skill", body=NewAttempt, answers={201: RecordedAttempt})
    def post(self, request: Request, memory_store_id: str) -> Response:
        store, given = access_store(self.caller, memory_store_id, Power.RUN), self.body(NewAttempt)
        attempt = record_attempt(
            store,
            given["name"],
            given["outcome"],
            helped_by=given.get("helped_by") or "",
            at=in_zone(given.get("at"), store.zone),
            actor=self.caller.actor,
        )
        return Response(RecordedAttempt(attempt).data, 201)
