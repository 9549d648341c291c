"""PALs and their roles."""

from dataclasses import asdict
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.gates import Power, access_pal, pals_visible_to
from memory.actions.erasure import erase_pal
from memory.actions.pals import change_pal, create_pal
from memory.api.base import Endpoint, Paging, documented, page_of
from memory.api.fields import Count, PublicId, Several, Text
from memory.api.knowledge import Attachments, attach_given, attachments_of, warnings_field
from memory.db.transactions import atomic, reload
from memory.errors import Forbidden
from memory.models import Pal as PalRow
from memory.roles import OVERRIDABLE, PRESET_NAMES, RETENTION
from memory.shares import SCANS

_LONGEST_RETENTION = 36_500


class Section(serializers.Serializer):
    key = serializers.RegexField(r"^[a-z][a-z0-9_]{0,39}$")
    title = Text(80)
    description = Text(500, required=False, allow_blank=True)
    weight = serializers.FloatField(min_value=0, max_value=2, required=False)
    own_title = Text(80, required=False, allow_blank=True, help_text="The heading that the person sees.")


def _rules(help_text: str, longest: int = 500) -> Several:
    return Several(child=Text(longest), max_length=30, required=False, allow_null=True, help_text=help_text)


def _days(least: int, help_text: str) -> Count:
    return Count(
        min_value=least, max_value=_LONGEST_RETENTION, required=False, allow_null=True, help_text=help_text
    )


class PalChange(Attachments):
    """A part of the role that is given replaces the preset's. Null returns to the preset's."""

    name = Text(required=False)
    role = serializers.ChoiceField(PRESET_NAMES, required=False)
    memory_mode = serializers.ChoiceField(PalRow.MemoryMode.values, required=False)
    holdout_percent = Count(
        min_value=0,
        max_value=limits.HOLDOUT_PERCENT,
        required=False,
        help_text="The share of people who get no memory, to compare.",
    )
    objective = Text(2000, required=False, allow_null=True)
    sections = Several(child=Section(), min_length=1, max_length=20, required=False, allow_null=True)
    keep = _rules("What is worth remembering.")
    never_keep = _rules("Subjects that are cut from turns before they are saved.", 200)
    guardrails = _rules("Rules that are handed to the PAL with every context.")
    transcript_days = _days(
        0, "0 keeps no transcript once it is learned from. Null keeps them until deleted."
    )
    memory_days = _days(1, "Null keeps learned memory until it is deleted.")

    def validate_sections(self, sections: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        if sections and len({section["key"] for section in sections}) < len(sections):
            raise serializers.ValidationError("Two sections have the same key.")
        return sections


class NewPal(PalChange):
    pal_id = PublicId()


class Pal(NewPal):
    created_at = serializers.DateTimeField()
    warnings = warnings_field()

    def to_representation(self, instance: PalRow) -> dict[str, Any]:
        role = asdict(instance.role)
        return {
            "pal_id": instance.public_id,
            "name": instance.name,
            "role": instance.preset,
            "memory_mode": instance.memory_mode,
            "holdout_percent": instance.holdout_percent,
            **{part: role[part] for part in OVERRIDABLE},
            **attachments_of(instance),
            "created_at": instance.created_at,
        }


def _columns(given: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    merged = overrides | {part: given[part] for part in OVERRIDABLE if part in given}
    columns = {
        "name": given.get("name"),
        "preset": given.get("role"),
        "memory_mode": given.get("memory_mode"),
        "holdout_percent": given.get("holdout_percent"),
    }
    return {
        **{column: value for column, value in columns.items() if value is not None},
        "overrides": {
            part: value for part, value in merged.items() if value is not None or part in RETENTION
        },
    }


class PalList(Endpoint):
    @documented("List PALs", query=Paging, answers={200: page_of(Pal)})
    def get(self, request: Request) -> Response:
        return self.paged(pals_visible_to(self.caller).order_by("public_id"), Pal, self.query(Paging))

    @documented("Create a PAL", body=NewPal, answers={201: Pal})
    @atomic
    def post(self, request: Request) -> Response:
        caller = self.caller
        caller.require(Power.ADMIN)
        given = self.body(NewPal)
        if not caller.may_name(given["pal_id"]):
            raise Forbidden("This key is limited to other PALs.")
        pal = create_pal(caller.account, given["pal_id"], **_columns(given, {}), actor=caller.actor)
        warnings = attach_given(pal, given, caller)
        return Response({**Pal(pal).data, **warnings}, 201)


class PalDetail(Endpoint):
    @documented("Read a PAL", answers={200: Pal})
    def get(self, request: Request, pal_id: str) -> Response:
        return Response(Pal(access_pal(self.caller, pal_id)).data)

    @documented("Change a PAL", body=PalChange, answers={200: Pal})
    @atomic
    def patch(self, request: Request, pal_id: str) -> Response:
        pal, given = access_pal(self.caller, pal_id, Power.ADMIN), self.body(PalChange)
        columns = _columns(given, reload(pal, "PAL", lock=True).overrides)
        if not given or given.keys() - Attachments().fields.keys():
            change_pal(pal, **columns, actor=self.caller.actor)
        warnings = attach_given(pal, given, self.caller)
        return Response({**Pal(pal).data, **warnings})

    @documented("Erase a PAL and all its stores", answers={204: None})
    @SCANS.limit
    def delete(self, request: Request, pal_id: str) -> Response:
        erase_pal(access_pal(self.caller, pal_id, Power.ADMIN), actor=self.caller.actor)
        return Response(status=204)
