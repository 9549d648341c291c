import json
from typing import Any

from django.contrib import messages
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from consolidation.health import cause_of
from memory.access.gates import Power
from memory.actions.conversations import reprocess_conversation
from memory.actions.erasure import erase_conversation
from memory.forgetting.planning import plan_conversation
from memory.models import Conversation, ProfileFact, Store, TimelineEvent
from memory.shares import SCANS
from portal.common.conversations import mark_turns
from portal.common.http import paginate
from portal.common.plans import forgotten_in_words, preview_of, say_what_went
from portal.console.access import access_transcript
from portal.console.store.deliveries import delivery_rows
from portal.console.store.gate import StoreVisit, store_view
from portal.console.store.passages import deliveries_to, handed_passages

TURNS_ON_A_PAGE = 100
DELIVERIES_BESIDE = 5


@store_view(get=Power.READ)
def conversations(request: HttpRequest, visit: StoreVisit) -> HttpResponse:
    store = visit.store
    found = (
        store.group_conversations.select_related("store__participant")
        if store.is_group
        else store.conversations
    )
    summary = store.events.filter(conversation=OuterRef("id"), kind=TimelineEvent.Kind.CONVERSATION)
    page = paginate(
        request, found.annotate(summary=Subquery(summary.values("text"))).order_by("-started_at", "id")
    )
    learned = [
        dict(items.filter(conversation__in=page.rows).values_list("conversation").annotate(Count("id")))
        for items in (store.facts.all(), store.events.without_summaries().without_tracked())
    ]
    rows = [
        (each, {"facts": learned[0].get(each.id, 0), "events": learned[1].get(each.id, 0)}) for each in page
    ]
    return visit.render(request, "conversations", tab="conversations", page=page, rows=rows)


@store_view(get=Power.READ)
def conversation(request: HttpRequest, visit: StoreVisit, conversation_id: str) -> HttpResponse:
    talk = access_transcript(visit.store, conversation_id)
    page = paginate(request, talk.turns.unexpired(), TURNS_ON_A_PAGE)
    delivered = list(talk.deliveries.order_by("created_at", "id")[: DELIVERIES_BESIDE + 1])
    passages = list(deliveries_to(talk)[: DELIVERIES_BESIDE + 1])
    run = talk.runs.filter(store=visit.store).order_by("-created_at").first()
    return visit.render(
        request,
        "conversation",
        tab="conversations",
        conversation=talk,
        metadata="" if talk.metadata is None else json.dumps(talk.metadata, indent=2, ensure_ascii=False),
        page=page,
        turns=mark_turns(page.rows),
        expired=talk.turns.filter(expired=True).count(),
        changes=_changes(visit.store, talk),
        run=run,
        cause=cause_of(run.error_code) if run and run.state != "succeeded" else "",
        deliveries=delivery_rows(visit, delivered[:DELIVERIES_BESIDE]),
        more_deliveries=len(delivered) > DELIVERIES_BESIDE,
        passages=handed_passages(visit, passages[:DELIVERIES_BESIDE]),
        more_passages=len(passages) > DELIVERIES_BESIDE,
    )


@store_view(get=Power.READ)
def turn(request: HttpRequest, visit: StoreVisit, conversation_id: str, position: int) -> HttpResponse:
    """Go to the page of the transcript that holds the turn."""
    turns = access_transcript(visit.store, conversation_id).turns.unexpired()
    before = turns.filter(order__lt=Subquery(turns.filter(position=position).values("order"))).count()
    query = {"page": before // TURNS_ON_A_PAGE + 1} if before >= TURNS_ON_A_PAGE else None
    place = [visit.store.id, conversation_id]
    return redirect(reverse("console:conversation", args=place, query=query, fragment=f"turn-{position}"))


@store_view(post=Power.RUN)
def reprocess(request: HttpRequest, visit: StoreVisit, conversation_id: str) -> HttpResponse:
    reprocess_conversation(access_transcript(visit.store, conversation_id), actor=visit.actor)
    messages.success(request, _("It is queued to be learned from again."))
    return redirect(visit.url("conversation", conversation_id))


@store_view(get=Power.RUN, post=Power.RUN)
@SCANS.limit
def delete(request: HttpRequest, visit: StoreVisit, conversation_id: str) -> HttpResponse:
    talk = access_transcript(visit.store, conversation_id)
    if request.method == "POST":
        went = forgotten_in_words(erase_conversation(talk, actor=visit.actor), conversations=1)
        say_what_went(request, went, visit.url("store_search"))
        return redirect(visit.url("conversations"))
    return visit.render(
        request,
        "conversation_delete",
        title=_("Delete this conversation?"),
        back=visit.url("conversation", conversation_id),
        conversation=talk,
        preview=preview_of(plan_conversation(talk, visit.store), visit.store),
    )


def _changes(store: Store, talk: Conversation) -> list[tuple[str, Any]]:
    """What the conversation did to the memory, as far as that still stands."""
    touched = Q(conversation=talk) | Q(sources__turn__conversation=talk, sources__withdrawn=False)
    facts = list(store.facts.filter(touched).distinct().order_by("confirmed_at", "id"))
    events = store.events.without_summaries().without_tracked()
    events = events.filter(touched).distinct().order_by("said_at", "id")
    added = [fact for fact in facts if fact.conversation_id == talk.id]
    # A fact that is retired ends at the moment of the words that retired it.
    retired = Q(ended=ProfileFact.Ended.RETIRED, valid_until__in=talk.turns.values("said_at"))
    ended = store.facts.filter(Q(replaced_by__in=added) | retired).exclude(conversation=talk)
    changes: dict[Any, str] = dict.fromkeys(facts, "confirmed")
    changes |= dict.fromkeys(events, "followed_up")
    changes |= {item: "added" for item in changes if item.conversation_id == talk.id}
    changes |= dict.fromkeys(ended, "ended")
    return sorted(((change, item) for item, change in changes.items()), key=lambda pair: pair[0])
