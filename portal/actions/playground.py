"""A member's practice store for a PAL, and the calls made in it."""

from functools import cache

from django.contrib.auth.models import User
from django.db.models import F
from django.db.models.functions import Least
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.conversations import StartRequest, append_messages, keep_topic, open_conversation
from memory.actions.deliveries import deliver_context_on_topic, record_hits
from memory.actions.document_deliveries import recall_passages
from memory.actions.stores import create_practice_store
from memory.db.transactions import atomic, lock_store, reload
from memory.errors import Conflict
from memory.integrations.messages import read_messages
from memory.models import Audit, Conversation, Delivery, Pal, Store, Turn
from memory.screening.secrets import mask_text
from memory.search.query import embed_query
from memory.search.recall import recall
from portal.models import Playground

FURTHEST_DAYS = 3650


def last_call(store: Store) -> Conversation | None:
    return store.conversations.order_by("-received_at").first()


def open_call(store: Store) -> Conversation:
    call = last_call(store)
    if call is None or call.ended_at:
        raise Conflict(_("The call has ended. Start another."))
    return call


@atomic
def ensure_playground(pal: Pal, user: User, *, actor: Actor) -> Playground:
    # A double click must not make two.
    reload(pal, "PAL", lock=True)
    if found := Playground.objects.of(pal, user).first():
        return found
    return Playground.objects.create(store=create_practice_store(pal, actor=actor), user=user)


def start_call(playground: Playground, *, topic: str = "", actor: Actor) -> None:
    if call := _open_call(playground, topic, actor):
        deliver_context_on_topic(call, call.topic, actor=actor)


@atomic
def _open_call(playground: Playground, topic: str, actor: Actor) -> Conversation | None:
    """None if one is open already."""
    store = lock_store(playground.store)
    if (last := last_call(store)) and not last.ended_at:
        return None
    tag = store.participant.tag if store.participant else ""
    start_request = StartRequest(
        tag, started_at=playground.clock, timezone=timezone.get_current_timezone_name()
    )
    call, _created = open_conversation(store.pal, start_request, actor=actor)
    # The page makes the call's context again each time that it is shown.
    keep_topic(call, topic)
    return call


def say_in_call(
    call: Conversation, role: str, text: str, *, position: int | None = None, actor: Actor
) -> None:
    """As a runtime does: save the turn, then ask whether it brings anything to mind."""
    append_messages(call, read_messages([{"role": role, "content": text}]), position=position, actor=actor)
    if role != Turn.Role.USER:
        return
    message, embed = mask_text(text), cache(embed_query)
    if call.store and (hits := recall(call, message, embed)):
        record_hits(call.store, Delivery.Way.RECALL, hits, call, actor=actor)
    recall_passages(call, message, embed)


@atomic
def jump_ahead(playground: Playground, days: int, *, actor: Actor) -> None:
    if (last := last_call(lock_store(playground.store))) and not last.ended_at:
        raise Conflict(_("End the call before you jump ahead."))
    Playground.objects.filter(pk=playground.pk).update(
        days_ahead=Least(F("days_ahead") + days, FURTHEST_DAYS)
    )
    record(playground.store, Audit.PLAYGROUND_ADVANCED, actor=actor, days=days)
