"""A member's practice store for a PAL, and the calls made in it."""

import secrets

from django.contrib.auth.models import User
from django.db.models import F
from django.db.models.functions import Least
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.access.actors import Actor
from memory.actions.conversations import StartRequest, append_messages, open_conversation
from memory.actions.deliveries import deliver_context, record_delivery
from memory.actions.stores import create_store, set_consent
from memory.db.transactions import atomic, lock_store, reload
from memory.errors import Conflict
from memory.integrations.messages import read_messages
from memory.models import Conversation, Delivery, Pal, Store, Turn
from memory.screening.secrets import mask_text
from memory.search.recall import recall
from portal.models import Playground

FURTHEST_DAYS = 3650


def playground_of(pal: Pal, user: User) -> Playground | None:
    found = Playground.objects.filter(user=user, store__pal=pal)
    return found.select_related("store__pal", "store__participant").first()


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
    if found := playground_of(pal, user):
        return found
    store = create_store(pal, tag=f"playground-{secrets.token_hex(4)}", actor=actor)
    Store.objects.filter(id=store.id).update(lot=None)
    set_consent(store, True, given_by="the playground", actor=actor)
    return Playground.objects.create(store=store, user=user)


@atomic
def start_call(playground: Playground, *, actor: Actor) -> None:
    store = lock_store(playground.store)
    if (last := last_call(store)) and not last.ended_at:
        return
    tag = store.participant.tag if store.participant else ""
    start_request = StartRequest(
        tag, started_at=playground.clock, timezone=timezone.get_current_timezone_name()
    )
    call, _created = open_conversation(store.pal, start_request, actor=actor)
    deliver_context(call, actor=actor)


def say(call: Conversation, role: str, text: str, *, position: int | None = None, actor: Actor) -> None:
    """As a runtime does: save the turn, then ask whether it brings anything to mind."""
    append_messages(call, read_messages([{"role": role, "content": text}]), position=position, actor=actor)
    if role == Turn.Role.USER and call.store and (hits := recall(call, mask_text(text))):
        record_delivery(
            call.store,
            Delivery.Way.RECALL,
            conversation=call,
            actor=actor,
            facts=[hit.fact.id for hit in hits if hit.fact],
            events=[hit.event.id for hit in hits if hit.event],
            turns=[hit.turn.id for hit in hits if hit.turn],
        )


@atomic
def jump_ahead(playground: Playground, days: int) -> None:
    if (last := last_call(lock_store(playground.store))) and not last.ended_at:
        raise Conflict(_("End the call before you jump ahead."))
    Playground.objects.filter(pk=playground.pk).update(
        days_ahead=Least(F("days_ahead") + days, FURTHEST_DAYS)
    )
