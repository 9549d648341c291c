"""Flagging a fact or an event, marking one as wrong, and taking one off the review list."""

from collections.abc import Collection
from uuid import UUID

from memory import limits
from memory.access.actors import PERSON, Actor
from memory.actions.audit import record
from memory.actions.forgetting import lock_item
from memory.actions.items import sentences_telling_of
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision
from memory.errors import Conflict, OverLimit, Refused
from memory.forgetting.contents import Item
from memory.forgetting.flag_reasons import is_off_limits
from memory.language.quotations import as_note
from memory.models import Audit, Flag, ProfileFact, TimelineEvent
from memory.models.learned import TELLS_OF_WRONG
from memory.over_time.settling import settle_around
from memory.over_time.themes import settle_themes
from memory.screening.secrets import mask_text
from memory.screening.topics import match_texts
from memory.text.cleaning import clean, one_line
from memory.text.markers import has_words


@atomic
def flag_item(item: Item, reason: str, *, actor: Actor) -> bool:
    """A member of staff asks for a review. The item is still served. False if they have asked already."""
    _lock_belief(item)
    reason = one_line(clean(reason))
    if not has_words(reason):
        raise Refused("Give the reason in words.", field="reason")
    if len(reason) > limits.REASON_CHARACTERS:
        raise OverLimit(f"A reason holds at most {limits.REASON_CHARACTERS} characters.", field="reason")
    reason = keepable_reason(reason, item)
    values = {"account_id": item.store.account_id, "store": item.store, "by": Flag.By.STAFF, "reason": reason}
    _, created = item.flags.get_or_create(member_id=int(actor.id), defaults=values)
    if created:
        _record(item, Audit.FACT_FLAGGED, Audit.EVENT_FLAGGED, actor)
    return created


def keepable_reason(reason: str, item: Item) -> str:
    """Empty if it may not be kept. A refusal would let support find out the person's topics by trying."""
    reason, never_keep = mask_text(reason)[: limits.REASON_CHARACTERS], item.store.pal.role.never_keep
    ruled_out = is_off_limits(reason, item) or (never_keep and match_texts(never_keep, [reason])[0])
    return "" if ruled_out else reason


@atomic
def mark_wrong(item: Item) -> None:
    """The person says that it is wrong, without saying what is right. `confirm_item` takes that back."""
    _lock_belief(item)
    if item.in_history:
        raise Conflict("This is history already.", code="not_current")
    if item.marked_wrong:
        return
    item.marked_wrong, item.confirmed_by = True, ""
    item.save(update_fields=["marked_wrong", "confirmed_by"])
    item.flags.get_or_create(by=Flag.By.PERSON, account_id=item.store.account_id, store=item.store)
    _link_sentences(item)
    settle_around([item])
    settle_themes(item.store)
    queue_upkeep(item.store)
    bump_revision(item.store)
    _record(item, Audit.FACT_MARKED_WRONG, Audit.EVENT_MARKED_WRONG, PERSON)


@atomic
def dismiss_flags(item: Item, flag_ids: Collection[UUID], *, actor: Actor) -> None:
    """Only those that the reviewer saw. What the person marked as wrong stays so."""
    lock_item(item)
    if count := item.flags.filter(id__in=flag_ids).delete()[0]:
        _record(item, Audit.FACT_FLAG_DISMISSED, Audit.EVENT_FLAG_DISMISSED, actor, flags=count)


@atomic
def dismiss_conflict(item: Item, *, actor: Actor) -> None:
    """The pin goes on overruling the fact."""
    lock_item(item)
    if isinstance(item, ProfileFact) and item.contradicts_id not in (None, item.dismissed_conflict):
        item.dismissed_conflict = item.contradicts_id
        item.save(update_fields=["dismissed_conflict"])
        record(item.store, Audit.FACT_CONFLICT_DISMISSED, actor=actor, target=item)


@atomic
def dismiss_observation(item: Item, *, actor: Actor) -> None:
    """It is still served, as an observation that nobody has confirmed."""
    lock_item(item)
    if item.is_unconfirmed_observation and not item.observation_dismissed:
        item.observation_dismissed = True
        item.save(update_fields=["observation_dismissed"])
        _record(item, Audit.FACT_OBSERVATION_DISMISSED, Audit.EVENT_OBSERVATION_DISMISSED, actor)


def settle_by_correction(old: Item, new: Item, actor: Actor) -> None:
    """A correction answers the flags. The caller saves `new`.

    Staff cannot undo the person's mark by saving the same words again.
    """
    old.flags.all().delete()
    same_day = getattr(old, "starts_on", None) == getattr(new, "starts_on", None)
    new.marked_wrong &= actor.kind != "person" and same_day and as_note(old.text) == as_note(new.text)
    if isinstance(new, ProfileFact):
        new.dismissed_conflict = None


def _lock_belief(item: Item) -> None:
    lock_item(item)
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS:
        raise Conflict("A summary only repeats what was said. Choose the fact or event.", code="summary")


def _link_sentences(item: Item) -> None:
    """A summary's sentence is held back with the item that it is linked to, but may tell of several."""
    conversation_ids: set[object] = set(item.sources.values_list("turn__conversation", flat=True))
    ids = [sentence.id for sentence in sentences_telling_of(item, conversation_ids)]
    found = item.store.sentences.filter(id__in=ids) | item.store.sentences.filter(rests_on__in=ids)
    served = found.exclude(TELLS_OF_WRONG).exclude(about_fact__ended__in=ProfileFact.Ended.values)
    served.update(**{"about_fact" if isinstance(item, ProfileFact) else "about_event": item})


def _record(item: Item, of_fact: Audit, of_event: Audit, actor: Actor, **counts: int) -> None:
    action = of_fact if isinstance(item, ProfileFact) else of_event
    record(item.store, action, actor=actor, target=item, **counts)
