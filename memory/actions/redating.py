"""Moving a conversation that was imported with no date, or a wrong one, to when it took place."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import F, Max, Q

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.conversations import learn_from
from memory.db.transactions import atomic, bump_revision, lock_conversation
from memory.forgetting.guards import rejection_digests, theme_turn_digest
from memory.models import Audit, Conversation, Origin, ProfileFact, Store, Turn
from memory.over_time.settling import settle_around
from memory.search.index import index_items, index_turns


@atomic
def redate_conversation(conversation: Conversation, started_at: datetime, zone: str, *, actor: Actor) -> None:
    """It is learned from again, which works out "next Thursday" and which fact is the later one anew."""
    store = lock_conversation(conversation).store
    assert store is not None
    shift, turns = started_at - conversation.started_at, list(conversation.turns.all())
    _reopen_displaced_facts(store, conversation, turns)
    _move_turns(store, turns, shift)
    _move_items(store, conversation, shift)
    conversation.started_at, conversation.timezone = started_at, zone or conversation.timezone
    learn_from(conversation, bulk=True)
    kept = store.conversations.filter(sealed_because="")
    store.last_conversation_at = kept.aggregate(last=Max("started_at"))["last"]
    store.save(update_fields=["last_conversation_at"])
    bump_revision(store)
    record(store, Audit.CONVERSATION_REDATED, actor=actor, target=conversation)


def _reopen_displaced_facts(store: Store, conversation: Conversation, turns: Sequence[Turn]) -> None:
    """Dated at its import, the conversation may have ended facts that were really said after it."""
    # Only those that learning can end again, should they prove to be the earlier ones after all.
    by_it = Q(
        replaced_by__conversation=conversation,
        replaced_by__origin=Origin.LEARNED,
        replaced_by__confirmed_by="",
    )
    if all(turn.learnable_text == turn.text for turn in turns):
        by_it |= Q(ended=ProfileFact.Ended.RETIRED)
    times = {turn.said_at for turn in turns if not turn.expired}
    displaced = store.facts.filter(by_it, valid_until__in=times).exclude(conversation=conversation)
    displaced.update(ended="", valid_until=None, replaced_by=None, version=F("version") + 1)


def _digests_of(turn: Turn) -> list[str]:
    return [*rejection_digests("", [turn]), theme_turn_digest(turn)]


def _move_turns(store: Store, turns: Sequence[Turn], shift: timedelta) -> None:
    moved: dict[str, str] = {}
    for turn in turns:
        before = _digests_of(turn)
        turn.said_at += shift
        moved.update(zip(before, _digests_of(turn), strict=True))
    Turn.objects.bulk_update(turns, ["said_at"], batch_size=500)
    index_turns(turns)
    # A rejected observation or a dismissed theme is recognised by the time of its words.
    for rejection in store.rejections.all():
        rejection.digests = [moved.get(digest, digest) for digest in rejection.digests]
        rejection.save(update_fields=["digests"])


def _move_items(store: Store, conversation: Conversation, shift: timedelta) -> None:
    elsewhere = store.sources.exclude(turn__conversation=conversation)
    facts, events = (
        items.filter(conversation=conversation, origin=Origin.LEARNED).exclude(sources__in=elsewhere)
        for items in (store.facts, store.events)
    )
    facts.update(valid_from=F("valid_from") + shift, confirmed_at=F("confirmed_at") + shift)
    facts.filter(Q(ended="") | Q(replaced_by__conversation=conversation)).update(
        valid_until=F("valid_until") + shift
    )
    events.update(**{name: F(name) + shift for name in ("said_at", "confirmed_at", "happened_at")})
    settle_around(events)
    index_items([*facts, *events])
