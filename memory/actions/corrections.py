"""Correcting a fact or an event, and making the same correction elsewhere."""

from collections.abc import Collection
from copy import copy
from datetime import date, datetime
from typing import Any, TypeVar

from django.utils import timezone

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.correction_offers import (
    OfferedCorrection,
    Reason,
    edits_in,
    make_offer,
    offered_corrections,
)
from memory.actions.forgetting import lock_item
from memory.actions.items import STATED_SALIENCE, checked_dates, keepable_text, save_item
from memory.actions.pins import change_pin, opposing_pin
from memory.actions.review import settle_by_correction
from memory.context.names import gives_name
from memory.db.transactions import atomic
from memory.errors import Conflict, Missing, Refused
from memory.forgetting.applying import remove_derived
from memory.forgetting.contents import Item
from memory.forgetting.guards import post_guard
from memory.forgetting.planning import home_of, plan_correction, plan_point_correction
from memory.forgetting.summaries import remove_retellings, remove_sentences, rewrite_summaries
from memory.language.matters import differ_only_in_dates
from memory.language.quotations import as_note, unframed
from memory.language.swaps import edited, find_edits, find_swaps
from memory.language.terms import content_terms
from memory.models import (
    Audit,
    Basis,
    Conversation,
    Form,
    Origin,
    PinnedMemory,
    ProfileFact,
    Source,
    TimelineEvent,
    Turn,
)
from memory.search.index import index_items, index_turns
from memory.text import spans

Dates = tuple[date | None, date | None]
Kind = TimelineEvent.Kind
_WORDS_AROUND_A_READING = 4
T = TypeVar("T", ProfileFact, TimelineEvent)


@atomic
def correct_fact(
    fact: ProfileFact, text: str, reason: Reason, *, version: int | None = None, actor: Actor
) -> ProfileFact:
    """The fact that is current afterwards: this one if it was wrong, a new one if it has changed."""
    _lock_for_editing(fact, version)
    text, old = keepable_text(home_of(fact), text, replacing=fact), copy(fact)
    fact = _restated(_reword_fact(fact, text, reason))
    _correct_twins(old, fact, actor)
    fact.correction_offer = make_offer(old, fact, reason)
    return _save_corrected(old, fact, actor)


@atomic
def correct_event(
    event: TimelineEvent,
    text: str,
    reason: Reason,
    *,
    dates: Dates | None = None,
    version: int | None = None,
    actor: Actor,
) -> TimelineEvent:
    """As `correct_fact`. `dates` are new values for `starts_on` and `ends_on`."""
    _lock_for_editing(event, version)
    if event.kind == Kind.ROLLUP:
        raise Conflict("A roll-up repeats the summaries under it. Correct one of those.", code="rollup")
    if event.is_tracked:
        return _redate_tracked(event, text, dates, actor)
    old = copy(event)
    same_words = dates is not None and text in (event.text, as_note(event.text))
    text = event.text if same_words else keepable_text(home_of(event), text, replacing=event)
    if event.kind == Kind.CONVERSATION:
        event = _restated(_rewrite_summary(event, text))
    elif same_words:
        event = _reword_event(event, text, reason, dates)
    else:
        event = _restated(_reword_event(event, text, reason, dates))
        event.said_at = timezone.now() if reason == "changed" else event.said_at
    _correct_twins(old, event, actor)
    event.correction_offer = make_offer(old, event, reason)
    return _save_corrected(old, event, actor)


@atomic
def correct_tracked(
    event: TimelineEvent, text: str, *, version: int | None = None, actor: Actor, **columns: Any
) -> TimelineEvent:
    """A reading or an attempt was wrong. `text` is what it reads with the new `columns`."""
    _lock_for_editing(event, version)
    old, text = copy(event), keepable_text(event.store, text, replacing=event)
    if text != event.text:
        _withdraw(event, text)
    for name, value in {**columns, "text": text}.items():
        setattr(event, name, value)
    return _save_corrected(old, _restated(event), actor)


def _redate_tracked(event: TimelineEvent, text: str, dates: Dates | None, actor: Actor) -> TimelineEvent:
    day = dates and checked_dates(*dates)[0]
    if text != event.text or not day or event.kind == Kind.THEME:
        raise Conflict(
            f"The text of this {event.kind} follows from its other fields. Correct those.", code="tracked"
        )
    assert event.happened_at
    at = datetime.combine(day, event.happened_at.astimezone(event.store.zone).timetz())
    return correct_tracked(event, text, happened_at=at, starts_on=day, ends_on=day, actor=actor)


def correct_item(
    item: Item, text: str, reason: Reason, *, dates: Dates | None = None, version: int, actor: Actor
) -> Item:
    """For a caller that may hold a fact or an event. A fact has no `dates`."""
    if isinstance(item, ProfileFact):
        return correct_fact(item, text, reason, version=version, actor=actor)
    return correct_event(item, text, reason, dates=dates, version=version, actor=actor)


@atomic
def correct_related(item: Item, also: Collection[str], *, actor: Actor) -> int:
    """Make the item's last correction in the offered places that `also` names, or in "all". Counts them.

    One that has been corrected or removed since the offer is passed over, so a second try does nothing.
    """
    lock_item(item)
    if not set(also) <= {"all", *item.correction_offer.get("entries", ())}:
        raise Refused('Give "all", or refs that this item\'s last correction offered.', field="also")
    chosen = [offer for offer in offered_corrections(item, actor) if "all" in also or offer.ref in also]
    for offer in chosen:
        _accept(offer, item.correction_offer["reason"], actor)
    return len(chosen)


def _accept(offer: OfferedCorrection, reason: Reason, actor: Actor) -> None:
    """Only a detail changes, so the item keeps its form, its basis and the day on which it was said."""
    target, text = offer.target, offer.corrected_text
    if isinstance(target, PinnedMemory):
        change_pin(target, text=text, actor=actor)
        return
    try:
        lock_item(target)
    except Missing:
        # It was a copy of one that has just been corrected, and went with that.
        return
    target.correction_offer = {}
    old = copy(target)
    if isinstance(target, ProfileFact):
        validity = target.valid_from, target.valid_until
        fact = _reword_fact(target, text, reason)
        fact.valid_from, fact.valid_until = validity
        _save_corrected(old, fact, actor)
    else:
        _save_corrected(old, _reword_event(target, text, reason, offer.dates), actor)


def _lock_for_editing(item: Item, version: int | None) -> None:
    lock_item(item)
    if version is not None and version != item.version:
        raise Conflict("Someone else changed this while you were editing it.", code="edit_conflict")


def _reword_fact(fact: ProfileFact, text: str, reason: Reason) -> ProfileFact:
    gave_name, now = gives_name(fact), timezone.now()
    if reason == "changed":
        if fact.ended:
            raise Conflict("This fact is history already. Correct the current one.", code="not_current")
        old, fact = fact, _successor(fact, valid_from=now, valid_until=None, mentions=1)
        old.close(max(now, old.valid_from), fact)
    else:
        _withdraw(fact, text)
    # These were worked out from the old words, and must not keep any of them.
    subject = edited(fact.subject, find_edits(fact.subject, find_swaps(fact.text, text), text), text)
    said = set(content_terms(text))
    fact.subject = " ".join(word for word in subject.split() if said.issuperset(content_terms(word)))[:200]
    fact.attribute = fact.attribute if reason == "changed" or gave_name else ""
    fact.contradicts = opposing_pin(list(fact.store.pins.filter(author="developer")), text)
    fact.text = text
    return fact


def _reword_event(event: TimelineEvent, text: str, reason: Reason, dates: Dates | None) -> TimelineEvent:
    moves = dates is not None and checked_dates(*dates) != (event.starts_on, event.ends_on)
    # A wrong date does not make the rest of the sentence wrong.
    same_words = text == event.text or differ_only_in_dates(as_note(event.text), as_note(text))
    keeps_source = dates is not None and same_words and (moves or text == event.text)
    if reason == "changed":
        if event.superseded:
            raise Conflict("This event is history already. Correct the current one.", code="not_current")
        old, event = event, _successor(event)
        old.supersede(event)
        if keeps_source:
            cited = old.sources.values("store_id", "turn_id", "start", "end", "withdrawn")
            Source.objects.bulk_create(Source(event=event, **source) for source in cited)
    elif not keeps_source:
        _withdraw(event, text)
    if dates and moves:
        _move(event, *checked_dates(*dates))
    event.text = text
    return event


def _move(event: TimelineEvent, starts_on: date | None, ends_on: date | None) -> None:
    left = dict.fromkeys([*event.corrected_from, event.starts_on])
    event.corrected_from = [day for day in left if day and day != starts_on]
    event.starts_on, event.ends_on = starts_on, ends_on
    # Nothing that was said before now can move it back.
    event.confirmed_at = max(event.confirmed_at, timezone.now())
    event.offers.all().delete()
    event.follow_up = TimelineEvent.FollowUp.WAITING if event.follow_up else ""


def _successor(item: T, **changes: Any) -> T:
    skipped = ("id", "conversation_id", "version", "replaced_by_id", "correction_offer", "pruned_deliveries")
    values = {
        f.attname: getattr(item, f.attname) for f in item._meta.concrete_fields if f.attname not in skipped
    }
    successor = type(item)(**values | changes)
    successor.save()
    for topic in home_of(item).topics.filter(kept_ids__contains=[item.id]):
        topic.kept_ids.append(successor.id)
        topic.save(update_fields=["kept_ids"])
    return successor


def _withdraw(item: Item, new_text: str) -> None:
    """Strike the words that stated the wrong thing, and take it out of the summaries."""
    if isinstance(item, TimelineEvent) and item.is_tracked:
        plan = plan_point_correction(item, new_text)
    else:
        plan = plan_correction(item, new_text)
    swaps, stated = find_swaps(as_note(item.text), new_text), set(content_terms(unframed(item.text)))
    # A reading's text is only a name and a number, so even "Weighed in at 94 kg" has words of its own.
    spare = _WORDS_AROUND_A_READING if getattr(item, "kind", "") == Kind.READING else 0
    for other in list(plan.items.values()):
        # It says more than a copy would, so it is offered the correction and is not deleted.
        says_more = len(set(content_terms(unframed(other.text))) - stated) > spare
        if says_more and edits_in(other.text, swaps, new_text):
            del plan.items[other.id]
    remove_derived(plan)
    turns = list(Turn.objects.filter(id__in=list(plan.cuts)))
    for turn in turns:
        turn.struck = [] if turn.expired else spans.merge([*turn.struck_spans, *plan.cuts[turn.id]])
    Turn.objects.bulk_update(turns, ["struck"], batch_size=200)
    index_turns(turns)
    item.sources.filter(withdrawn=False).delete()
    owner: dict[str, Any] = {"fact" if isinstance(item, ProfileFact) else "event": item}
    Source.objects.bulk_create(
        Source(store=item.store, turn_id=turn_id, start=span.start, end=span.end, withdrawn=True, **owner)
        for turn_id, cut in plan.cuts.items()
        for span in cut
    )
    post_guard(plan.store, plan.signatures, forgotten=False)


def _rewrite_summary(event: TimelineEvent, text: str) -> TimelineEvent:
    old = list(event.sentences.values_list("id", flat=True))
    sentence = event.sentences.create(store=event.store, order=0, text=text, salience=STATED_SALIENCE)
    remove_sentences(old)
    rewrite_summaries([sentence.event_id])
    Conversation.objects.filter(id=event.conversation_id).update(summary_fixed=True)  # type: ignore[misc]
    event.text = text
    return event


def _restated(item: T) -> T:
    """Its text is now the corrector's own statement, made just now."""
    item.basis, item.form, item.confirmed_by = Basis.SAID, Form.NOTE, ""
    item.confirmed_at = max(item.confirmed_at, timezone.now())
    item.salience = max(item.salience, STATED_SALIENCE)
    return item


def _correct_twins(old: T, new: T, actor: Actor) -> None:
    """Staff see a group's item once, so they correct it for every member who said it."""
    if not old.store.is_group or actor.kind == "person" or old.in_history:
        return
    twins = list(old.twins().exclude(id__in=[old.id, new.id]))
    fields = ["text", "confirmed_at", *(["starts_on", "ends_on"] if isinstance(new, TimelineEvent) else [])]
    for twin in twins:
        before = copy(twin)
        for field in fields:
            setattr(twin, field, getattr(new, field))
        settle_by_correction(before, twin, actor)
        twin.origin, twin.version = Origin.CORRECTED, twin.version + 1
        twin.save()
    index_items(twins)


def _save_corrected(old: Item, item: T, actor: Actor) -> T:
    settle_by_correction(old, item, actor)
    remove_retellings([old.id])
    # What a member writes reaches their group only once a worker's check, or staff, have passed it.
    item.awaits_approval |= bool(item.contributor_id) and actor.kind == "person"
    item.origin, item.received_at = Origin.CORRECTED, timezone.now()
    item.version += 1
    if item.contributor:
        record(item.contributor, Audit.SHARED_CORRECTED, actor=actor, target=item)
    return save_item(
        item, Audit.FACT_CORRECTED if isinstance(item, ProfileFact) else Audit.EVENT_CORRECTED, actor
    )
