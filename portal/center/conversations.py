"""Conversations: the list, one of them, and deleting one."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.erasure import erase_conversation
from memory.forgetting.planning import plan_conversation
from memory.models import Conversation, Delivery, PinnedMemory, Store, TimelineEvent, Turn
from memory.shares import SCANS
from memory.text.markers import has_words
from portal.center.access import access_own_conversation, own_events, own_facts
from portal.center.gate import CenterRequest, center_view, show, way_back
from portal.common.conversations import DeliveredItem, delivered_item, mark_turns
from portal.common.http import paginate
from portal.common.plans import forgotten_in_words, preview_of, say_what_went

TURNS_A_PAGE = 200


@dataclass
class Delivered:
    """What went out to the PAL. Hidden pins, and other people's items in a group, are only counted."""

    lines: list[DeliveredItem] = field(default_factory=list)
    hidden_notes: int = 0
    of_groups: int = 0

    def __len__(self) -> int:
        return len(self.lines) + self.hidden_notes + self.of_groups


@center_view("GET")
def index(request: CenterRequest, store: Store) -> HttpResponse:
    summary = store.events.filter(conversation=OuterRef("id"), kind=TimelineEvent.Kind.CONVERSATION)
    opening = Turn.objects.filter(conversation=OuterRef("id"), role=Turn.Role.USER).order_by("order")
    rows = store.conversations.order_by("-started_at", "id").annotate(
        summary=Subquery(summary.values("text")[:1]),
        opening=Subquery(opening.values(start=Left("text", 200))[:1]),
    )
    return show(request, "conversations", page=paginate(request, rows, size=20))


@center_view("GET")
def read(request: CenterRequest, store: Store, conversation_id: UUID) -> HttpResponse:
    conversation = access_own_conversation(store, conversation_id)
    turns = conversation.turns.unexpired()
    position = request.GET.get("turn", "")
    if position.isdecimal() and len(position) < 8:
        before = turns.filter(order__lt=turns.filter(position=int(position)).values("order")[:1]).count()
        if before >= TURNS_A_PAGE:
            return redirect(f"{request.path}?page={before // TURNS_A_PAGE + 1}#turn-{int(position)}")
    page = paginate(request, turns, size=TURNS_A_PAGE)
    transcript = mark_turns(page.rows, for_person=True)
    at_start, later = _delivered_in(store, conversation)
    notes = conversation.window_lines.written().filter(covered=False, turn__in=page.rows)
    return show(
        request,
        "conversation",
        conversation=conversation,
        page=page,
        transcript=transcript,
        kinds={kind for marked in transcript for kind, _text in marked.pieces},
        expired=conversation.turns.filter(expired=True).exists(),
        at_start=at_start,
        later=later,
        running_notes=notes.order_by("turn__order", "id"),
    )


@center_view("GET", "POST")
@SCANS.limit
def delete(request: CenterRequest, store: Store, conversation_id: UUID) -> HttpResponse:
    conversation = access_own_conversation(store, conversation_id)
    if request.method == "POST":
        went = forgotten_in_words(erase_conversation(conversation, actor=PERSON), conversations=1)
        say_what_went(request, went, reverse("center:search", args=[store.id]))
        return redirect("center:conversations", store.id)
    return show(
        request,
        "dialogs/conversation_delete",
        title=_("Delete this conversation?"),
        back=way_back(request, "conversations"),
        conversation=conversation,
        preview=preview_of(plan_conversation(conversation, store), store, for_person=True),
    )


def _delivered_in(store: Store, conversation: Conversation) -> tuple[Delivered, Delivered]:
    """What the PAL got at the start, and what it looked up later."""
    deliveries = list(conversation.deliveries.order_by("id"))
    kinds = ("pin", "fact", "event", "turn")
    ids = {kind: [i for each in deliveries for i in each.ids_of(kind)] for kind in kinds}
    pins = PinnedMemory.objects.reaching(store).in_bulk()
    own: dict[Any, Any] = {
        **pins,
        **own_facts(store).in_bulk(ids["fact"]),
        **own_events(store).in_bulk(ids["event"]),
        **{turn.id: turn for turn in store.turns.filter(id__in=ids["turn"]) if has_words(turn.served_text)},
    }
    at_start, later = Delivered(), Delivered()
    for found in (at_start, later):
        these = [each for each in deliveries if (each.way == Delivery.Way.CONTEXT) == (found is at_start)]
        sent = {i: (kind, each) for kind in kinds for each in these for i in each.ids_of(kind)}
        for item_id, (kind, delivery) in sent.items():
            if item_id in pins and pins[item_id].hidden:
                found.hidden_notes += 1
            elif delivery.store_id != store.id and item_id not in own:
                found.of_groups += 1
            else:
                found.lines.append(delivered_item(kind, own.get(item_id), delivery))
    return at_start, later
