"""The profile and the timeline: reading, remembering at once, correcting and forgetting."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import limits
from memory.access.actors import Actor
from memory.access.gates import Power, access_event, access_fact, access_store
from memory.actions import corrections, items
from memory.actions.correction_offers import MOST_OFFERED, offered_corrections
from memory.actions.forgetting import forget_item
from memory.actions.items import confirm_item, reject_observation
from memory.actions.readings import correct_reading
from memory.actions.skills import correct_attempt
from memory.api.base import AtTime, Endpoint, Paging, Shape, documented, page_of, time_asked
from memory.api.fields import Day, Finite, Flag, Refs, Text
from memory.api.shapes import Event, Fact, events_of, facts_of, listed_once
from memory.db.transactions import atomic
from memory.errors import Missing
from memory.forgetting.contents import Item
from memory.models import ProfileFact, Store, TimelineEvent
from memory.shares import SCANS

_REASONS = "`wrong`: it never was true, and the old text goes. `changed`: the old text stays as history."
_STATED_KINDS = [kind.value for kind in TimelineEvent.STATED_KINDS]


class ProfileQuery(Paging, AtTime):
    history = serializers.BooleanField(default=False, help_text="Add the facts that no longer hold.")


class TimelineQuery(Paging, AtTime):
    kind = serializers.ChoiceField(
        TimelineEvent.Kind.values,
        required=False,
        help_text="Readings, attempts and themes are listed only when this names them.",
    )


class NewFact(serializers.Serializer):
    text = Text(limits.ITEM_CHARACTERS)
    section = Text(40, required=False, help_text="The key of one of the PAL's sections.")


class Forgetting(serializers.Serializer):
    also = Text(
        limits.QUERY_CHARACTERS,
        required=False,
        allow_blank=True,
        help_text="What goes too, of the preview's `related`: refs with commas between them, or `all`.",
    )

    def validate_also(self, also: str) -> list[str]:
        return [ref.strip() for ref in also.split(",") if ref.strip()]


class RelatedCorrection(serializers.Serializer):
    ref = serializers.CharField(help_text="Its id.")
    kind = serializers.CharField(help_text="`fact`, `event` or `pin`.")
    text = serializers.CharField()
    corrected_text = serializers.CharField(help_text="What it would become.")
    moves = serializers.BooleanField(source="dates", help_text="It would take the corrected event's dates.")


class RelatedCorrections(serializers.Serializer):
    related = RelatedCorrection(many=True, help_text="Where else the correction could be made.")


class CorrectedFact(Fact, RelatedCorrections):
    pass


class CorrectedEvent(Event, RelatedCorrections):
    pass


class ChosenCorrections(serializers.Serializer):
    also = Refs(MOST_OFFERED)


class MadeCorrections(RelatedCorrections):
    corrected = serializers.IntegerField(help_text="How many were corrected.")


class FactCorrection(serializers.Serializer):
    text = Text(limits.ITEM_CHARACTERS)
    reason = serializers.ChoiceField(["wrong", "changed"], help_text=_REASONS)
    also = Refs(MOST_OFFERED, required=False)


class NewEvent(serializers.Serializer):
    kind = serializers.ChoiceField(_STATED_KINDS)
    text = Text(limits.ITEM_CHARACTERS)
    starts_on = Day(required=False, allow_null=True)
    ends_on = Day(required=False, allow_null=True)


class EventCorrection(serializers.Serializer):
    text = Text(limits.ITEM_CHARACTERS, required=False)
    reason = serializers.ChoiceField(
        ["wrong", "changed"], required=False, help_text=f"{_REASONS} Default: wrong."
    )
    starts_on = Day(required=False, allow_null=True)
    ends_on = Day(required=False, allow_null=True)
    outcome = serializers.ChoiceField(
        TimelineEvent.Outcome.values, required=False, help_text="For an attempt at a skill."
    )
    value = Finite(required=False, help_text="For a reading: what it should have been.")
    unit = Text(40, required=False, help_text="The unit of `value`. Default: that of the series.")
    follow_up = serializers.ChoiceField(
        ["resolved"], required=False, help_text="It is settled, and no longer coming up."
    )
    ask = Flag(
        required=False, help_text="False: it stays listed, and the PAL is never prompted to ask about it."
    )
    also = Refs(MOST_OFFERED, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.keys() - {"reason", "also"}:
            raise serializers.ValidationError(
                "Give text, starts_on, ends_on, value, outcome, follow_up or ask."
            )
        if "unit" in attrs and "value" not in attrs:
            raise serializers.ValidationError({"unit": "This goes with a new value."})
        if "also" in attrs and not attrs.keys() & {"text", "starts_on", "ends_on"}:
            raise serializers.ValidationError({"also": "This goes with a new text or date."})
        return attrs


def _fact(store: Store, fact: ProfileFact, status: int = 200) -> Response:
    return _shown(facts_of(store).filter(id=fact.id), Fact, store, status)


def _event(store: Store, event: TimelineEvent, status: int = 200) -> Response:
    return _shown(events_of(store).filter(id=event.id), Event, store, status)


def _shown(rows: QuerySet[Any], shape: Shape, store: Store, status: int) -> Response:
    # What a paused member gave to a group is hidden, and the change is rolled back with this.
    if (row := rows.first()) is None:
        raise Missing(shape.__name__.lower())
    return Response(shape(row, context={"at": time_asked({}, store)}).data, status)


def _with_related(answer: Response, item: Item, actor: Actor) -> Response:
    answer.data |= RelatedCorrections({"related": offered_corrections(item, actor)}).data
    return answer


class Profile(Endpoint):
    @documented("List a store's facts", query=ProfileQuery, answers={200: page_of(Fact)})
    def get(self, request: Request, memory_store_id: str) -> Response:
        store, given = self.store_to_read(memory_store_id), self.query(ProfileQuery)
        at = time_asked(given, store)
        facts = facts_of(store, None if given["history"] else at)
        return self.paged(listed_once(store, facts), Fact, given, at=at)

    @documented("Remember a fact now", body=NewFact, answers={201: Fact})
    @atomic
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        return _fact(store, items.remember_fact(store, **self.body(NewFact), actor=self.caller.actor), 201)


class FactDetail(Endpoint):
    @documented("Correct a fact", body=FactCorrection, answers={200: CorrectedFact})
    @atomic
    @SCANS.limit
    def patch(self, request: Request, memory_store_id: str, fact_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        fact, given, actor = access_fact(store, fact_id), self.body(FactCorrection), self.caller.actor
        fact = corrections.correct_fact(fact, given["text"], given["reason"], actor=actor)
        corrections.correct_related(fact, given.get("also", ()), actor=actor)
        return _with_related(_fact(store, fact), fact, actor)

    @documented("Forget a fact", query=Forgetting, answers={204: None})
    @SCANS.limit
    def delete(self, request: Request, memory_store_id: str, fact_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        also = self.query(Forgetting).get("also", [])
        forget_item(access_fact(store, fact_id), actor=self.caller.actor, also=also)
        return Response(status=204)


class FactConfirmation(Endpoint):
    @documented("Say that a fact is right", answers={200: Fact})
    @atomic
    def post(self, request: Request, memory_store_id: str, fact_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        confirm_item(fact := access_fact(store, fact_id), actor=self.caller.actor)
        return _fact(store, fact)


class FactRejection(Endpoint):
    @documented("Say that an observed fact is wrong", answers={204: None})
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str, fact_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        reject_observation(access_fact(store, fact_id), actor=self.caller.actor)
        return Response(status=204)


class Timeline(Endpoint):
    @documented("List a store's events, newest first", query=TimelineQuery, answers={200: page_of(Event)})
    def get(self, request: Request, memory_store_id: str) -> Response:
        store, given = self.store_to_read(memory_store_id), self.query(TimelineQuery)
        events = events_of(store)
        events = events.filter(kind=given["kind"]) if "kind" in given else events.without_tracked()
        return self.paged(listed_once(store, events), Event, given, at=time_asked(given, store))

    @documented("Add an event from outside", body=NewEvent, answers={201: Event})
    @atomic
    def post(self, request: Request, memory_store_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        return _event(store, items.remember_event(store, **self.body(NewEvent), actor=self.caller.actor), 201)


class EventDetail(Endpoint):
    @documented(
        "Correct an event, or stop questions about it", body=EventCorrection, answers={200: CorrectedEvent}
    )
    @atomic
    @SCANS.limit
    def patch(self, request: Request, memory_store_id: str, event_id: str) -> Response:
        store, actor = access_store(self.caller, memory_store_id, Power.RUN), self.caller.actor
        event, given = access_event(store, event_id), self.body(EventCorrection)
        dates = None
        if given.keys() & {"starts_on", "ends_on"}:
            dates = (given.get("starts_on", event.starts_on), given.get("ends_on"))
        if dates or "text" in given:
            text, reason = given.get("text", event.text), given.get("reason", "wrong")
            event = corrections.correct_event(event, text, reason, dates=dates, actor=actor)
            corrections.correct_related(event, given.get("also", ()), actor=actor)
        if "outcome" in given:
            event = correct_attempt(event, given["outcome"], actor=actor)
        if "value" in given:
            event = correct_reading(event, given["value"], unit=given.get("unit", ""), actor=actor)
        if "ask" in given:
            event = items.set_asking(event, given["ask"], actor=actor)
        if "follow_up" in given:
            event = items.dismiss_follow_up(event, actor=actor)
        return _with_related(_event(store, event), event, actor)

    @documented("Forget an event", query=Forgetting, answers={204: None})
    @SCANS.limit
    def delete(self, request: Request, memory_store_id: str, event_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        also = self.query(Forgetting).get("also", [])
        forget_item(access_event(store, event_id), actor=self.caller.actor, also=also)
        return Response(status=204)


class EventConfirmation(Endpoint):
    @documented("Say that an event is right", answers={200: Event})
    @atomic
    def post(self, request: Request, memory_store_id: str, event_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        confirm_item(event := access_event(store, event_id), actor=self.caller.actor)
        return _event(store, event)


class EventRejection(Endpoint):
    @documented("Say that an observed event is wrong", answers={204: None})
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str, event_id: str) -> Response:
        store = access_store(self.caller, memory_store_id, Power.RUN)
        reject_observation(access_event(store, event_id), actor=self.caller.actor)
        return Response(status=204)


class CorrectionOffer(Endpoint):
    access: Callable[..., Item]

    @documented("List where else its last correction could be made", answers={200: RelatedCorrections})
    def get(self, request: Request, memory_store_id: str, **which: str) -> Response:
        item = self.access(self.store_to_read(memory_store_id), *which.values())
        return Response(RelatedCorrections({"related": offered_corrections(item, self.caller.actor)}).data)

    @documented("Make the same correction elsewhere", body=ChosenCorrections, answers={200: MadeCorrections})
    @SCANS.limit
    def post(self, request: Request, memory_store_id: str, **which: str) -> Response:
        item, actor = (
            self.access(access_store(self.caller, memory_store_id, Power.RUN), *which.values()),
            self.caller.actor,
        )
        count = corrections.correct_related(item, self.body(ChosenCorrections)["also"], actor=actor)
        return _with_related(Response({"corrected": count}), item, actor)


class FactCorrectionOffer(CorrectionOffer):
    access = staticmethod(access_fact)


class EventCorrectionOffer(CorrectionOffer):
    access = staticmethod(access_event)
