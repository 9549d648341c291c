"""Saying that a fact or an event is right, or that an observation is wrong."""

from django.db.models import Q

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.forgetting import lock_item
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision
from memory.errors import Conflict
from memory.forgetting.contents import Item
from memory.forgetting.guards import rejection_digests
from memory.forgetting.mentions import mentions
from memory.forgetting.summaries import remove_sentences
from memory.forgetting.term_signatures import signature_of
from memory.models import Audit, Basis, Conversation, ProfileFact, TimelineEvent


@atomic
def confirm_item(item: Item, *, actor: Actor) -> None:
    """It keeps its basis and its date, and learning no longer rewords or drops it."""
    lock_item(item)
    if item.in_history:
        raise Conflict("This is history already. Confirm the current one.", code="not_current")
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS:
        raise Conflict("A summary cannot be confirmed.", code="summary")
    by = item.Confirmer.PERSON if actor.kind == "person" else item.Confirmer.DEVELOPER
    if item.confirmed_by in (by, item.Confirmer.PERSON):
        return
    item.confirmed_by = by
    item.save(update_fields=["confirmed_by"])
    bump_revision(item.store)
    action = Audit.FACT_CONFIRMED if isinstance(item, ProfileFact) else Audit.EVENT_CONFIRMED
    record(item.store, action, actor=actor, target=item)


@atomic
def reject_observation(item: Item, *, actor: Actor) -> None:
    """The observation goes for good. The words that it was drawn from stay, since those were not wrong."""
    lock_item(item)
    if item.basis != Basis.OBSERVED:
        raise Conflict("Only an observation can be rejected. Correct or forget this.", code="not_observed")
    store, cited = item.store, [source.turn for source in item.sources.select_related("turn")]
    store.rejections.create(digests=rejection_digests(item.text, cited))
    _remove_from_summaries(item, {turn.conversation_id for turn in cited})
    action = Audit.FACT_REJECTED if isinstance(item, ProfileFact) else Audit.EVENT_REJECTED
    record(store, action, actor=actor, target=item)
    type(item).objects.filter(id=item.id).delete()
    bump_revision(store)
    queue_upkeep(store)


def _remove_from_summaries(item: Item, conversation_ids: set[object]) -> None:
    signatures = [signature_of(item.text)]
    near = Q(event__conversation__in=conversation_ids) | Q(about_fact=item.id) | Q(about_event=item.id)
    going = [
        sentence
        for sentence in item.store.sentences.filter(near).select_related("event")
        if item.id in (sentence.about_fact_id, sentence.about_event_id) or mentions(signatures, sentence.text)
    ]
    # Written again, those summaries could repeat it.
    Conversation.objects.filter(id__in=[s.event.conversation_id for s in going]).update(summary_fixed=True)
    remove_sentences(sentence.id for sentence in going)
