"""Conversations: the list, one of them, and deleting one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memory.access.actors import PERSON
from memory.actions.erasure import erase_conversation
from memory.forgetting.planning import plan_conversation
from memory.models import Source, Store, TimelineEvent, Turn
from memory.text import markers, spans
from memory.text.spans import Span
from portal.center.access import access_own_conversation
from portal.center.deliveries import told_in
from portal.center.gate import CenterRequest, center_view, show, way_back
from portal.common.paging import paginate
from portal.common.plans import preview_of, what_went

TURNS_A_PAGE = 200


@dataclass(frozen=True)
class Said:
    turn: Turn
    pieces: list[tuple[str, str]]
    """The turn's text in order, each piece with its kind: "", "cited", "struck" or "marker"."""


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
    turns = conversation.turns.filter(expired=False)
    position = request.GET.get("turn", "")
    if position.isdecimal() and len(position) < 8:
        before = turns.filter(order__lt=turns.filter(position=int(position)).values("order")[:1]).count()
        if before >= TURNS_A_PAGE:
            return redirect(f"{request.path}?page={before // TURNS_A_PAGE + 1}#turn-{int(position)}")
    page = paginate(request, turns, size=TURNS_A_PAGE)
    transcript = transcript_of(page.rows)
    at_start, later = told_in(store, conversation)
    return show(
        request,
        "conversation",
        conversation=conversation,
        page=page,
        transcript=transcript,
        kinds={kind for said in transcript for kind, _text in said.pieces},
        expired=conversation.turns.filter(expired=True).exists(),
        at_start=at_start,
        later=later,
    )


@center_view("GET", "POST")
def delete(request: CenterRequest, store: Store, conversation_id: UUID) -> HttpResponse:
    conversation = access_own_conversation(store, conversation_id)
    if request.method == "POST":
        messages.success(request, what_went(erase_conversation(conversation, actor=PERSON), conversations=1))
        return redirect("center:conversations", store.id)
    return show(
        request,
        "dialogs/conversation_delete",
        title=_("Delete this conversation?"),
        back=way_back(request, "conversations"),
        conversation=conversation,
        preview=preview_of(plan_conversation(conversation, store), store, for_person=True),
    )


def transcript_of(turns: Sequence[Turn]) -> list[Said]:
    cited = defaultdict(list)
    for source in Source.objects.filter(turn__in=turns, withdrawn=False, sentence=None):
        cited[source.turn_id].append(source.span)
    return [Said(turn, _pieces(turn, cited[turn.id])) for turn in turns]


def _pieces(turn: Turn, cited: list[Span]) -> list[tuple[str, str]]:
    # Later layers cover earlier ones.
    layers = {"cited": cited, "struck": turn.struck_spans, "marker": markers.find_markers(turn.text)}
    edges = sorted(
        {0, len(turn.text), *(edge for layer in layers.values() for span in layer for edge in span)}
    )
    place = {edge: index for index, edge in enumerate(edges)}
    kinds = [""] * len(edges)
    for kind, layer in layers.items():
        for span in spans.merge(layer):
            kinds[place[span.start] : place[span.end]] = [kind] * (place[span.end] - place[span.start])
    return [(kinds[place[start]], turn.text[start:end]) for start, end in pairwise(edges)]
