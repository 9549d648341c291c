"""Remembering something at once, confirming or rejecting it, and stopping questions about it."""

from datetime import date, datetime
from typing import TypeVar

from django.db.models import Q
from django.utils import timezone

from memory import limits
from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.forgetting import lock_item
from memory.actions.pins import opposing_pin
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision, lock_store
from memory.errors import Conflict, OverLimit, Refused
from memory.forgetting.contents import Item
from memory.forgetting.guards import rejection_digests
from memory.forgetting.mentions import mentions
from memory.forgetting.summaries import remove_retellings, remove_sentences
from memory.forgetting.term_signatures import signature_of
from memory.language.conflicts import contradicts, is_about
from memory.models import (
    Audit,
    Basis,
    Conversation,
    Flag,
    Origin,
    ProfileFact,
    Sentence,
    Store,
    TimelineEvent,
)
from memory.over_time.settling import settle_around
from memory.over_time.themes import settle_themes
from memory.screening.saving_rules import overlaps_pause
from memory.screening.secrets import mask_text
from memory.screening.topics import match_texts
from memory.search.index import index_items
from memory.search.same_matter import is_not_to_be_asked, other_mentions
from memory.text import markers
from memory.text.cleaning import clean, one_line

Kind = TimelineEvent.Kind
T = TypeVar("T", ProfileFact, TimelineEvent)

STATED_SALIENCE = 0.8
FOLLOWED_UP = (Kind.PLAN, Kind.COMMITMENT, Kind.THREAD)

_WITHHELD = {
    "paused": "This store is paused, so nothing is saved. Resume it first.",
    "no_consent": "This PAL remembers only people who have opted in, and this person has not.",
    "held_out": "This person is in the PAL's hold-out group, which has no memory.",
    "memory_off": "Memory is off for this PAL.",
}


@atomic
def remember_fact(
    store: Store,
    text: str,
    *,
    section: str = "",
    origin: str = Origin.STATED,
    at: datetime | None = None,
    actor: Actor,
) -> ProfileFact:
    """Add a fact. Stating one that is held already confirms it."""
    text, at = keepable_text(writable(store), text), at or timezone.now()
    keys = [known.key for known in store.pal.role.sections]
    if section and section not in keys:
        raise Refused(f"This PAL's sections are: {', '.join(keys)}.", field="section")
    fact = store.facts.current(at).filter(text__iexact=text, awaits_approval=False).first() or ProfileFact(
        store=store,
        text=text,
        section=section or ("background" if "background" in keys else keys[-1]),
        essential=section in ("identity", "constraints"),
        origin=origin,
        salience=STATED_SALIENCE,
        valid_from=at,
        confirmed_at=at,
        contradicts=opposing_pin(list(store.pins.all()), text),
    )
    fact.confirmed_at, fact.received_at = max(fact.confirmed_at, at), timezone.now()
    fact.basis = Basis.SAID
    if fact.origin == Origin.LEARNED:
        fact.origin = origin
    save_item(fact, Audit.FACT_ADDED, actor)
    # An imported fact may have no date of its own. One that has is put in its place by `settle_by_date`.
    if origin != Origin.IMPORTED:
        for old in store.facts.current(at).filter(confirmed_at__lte=at).exclude(id=fact.id):
            if _rules_out(text, old):
                old.close(at, fact)
    return fact


def settle_by_date(fact: ProfileFact) -> None:
    """End the older facts that an imported one rules out, and end it if a newer one rules it out.

    So the order of import does not change what is current. The caller holds the store's lock.
    """
    at = fact.confirmed_at
    others = fact.store.facts.current(at).exclude(confirmed_at=at).order_by("confirmed_at")
    for other in others.only("text", "subject", "origin", "confirmed_at", "version", "store"):
        if other.confirmed_at < at:
            if other.origin != Origin.CORRECTED and _rules_out(fact.text, other):
                other.close(at, fact)
        elif fact.origin == Origin.IMPORTED and _rules_out(other.text, fact):
            fact.close(other.confirmed_at, other)
            return


@atomic
def remember_event(
    store: Store,
    kind: str,
    text: str,
    *,
    starts_on: date | None = None,
    ends_on: date | None = None,
    at: datetime | None = None,
    actor: Actor,
) -> TimelineEvent:
    text, at = keepable_text(writable(store), text), at or timezone.now()
    starts_on, ends_on = checked_dates(starts_on, ends_on)
    event = TimelineEvent(
        store=store,
        kind=kind,
        text=text,
        origin=Origin.STATED,
        salience=STATED_SALIENCE,
        said_at=at,
        confirmed_at=at,
        starts_on=starts_on,
        ends_on=ends_on,
        follow_up=TimelineEvent.FollowUp.WAITING if kind in FOLLOWED_UP else "",
    )
    event.ask = not is_not_to_be_asked(event)
    return save_item(event, Audit.EVENT_ADDED, actor)


@atomic
def dismiss_follow_up(event: TimelineEvent, *, actor: Actor) -> TimelineEvent:
    """Close the follow-up as settled. Later talk may open another, which `set_asking` prevents."""
    lock_item(event)
    if not event.follow_up:
        raise Conflict("This event has no follow-up.", code="no_follow_up")
    event.follow_up, event.recurs_days = TimelineEvent.FollowUp.RESOLVED, None
    return save_item(event, Audit.FOLLOW_UP_DISMISSED, actor)


@atomic
def set_asking(event: TimelineEvent, ask: bool, *, actor: Actor) -> TimelineEvent:
    """Stop the PAL from asking about this and other mentions of the same matter, or allow it again."""
    lock_item(event)
    if event.superseded:
        raise Conflict("This event is history already. Change the current one.", code="not_current")
    if event.ask == ask:
        return event
    if not ask and not event.follow_up and event.kind not in FOLLOWED_UP:
        raise Conflict("This event has no follow-up.", code="no_follow_up")
    event.ask = ask
    ids = [event.id, *(other.id for other in other_mentions(event, ask=not ask))]
    event.store.events.filter(id__in=ids).update(ask=ask)
    remove_retellings(ids)
    settle_themes(event.store)
    queue_upkeep(event.store)
    bump_revision(event.store)
    action = Audit.FOLLOW_UP_RESTORED if ask else Audit.FOLLOW_UP_DISMISSED
    record(event.store, action, actor=actor, target=event)
    return event


@atomic
def confirm_item(item: Item, *, actor: Actor) -> None:
    """It keeps its basis and its date, and learning no longer rewords or drops it.

    The person's confirmation takes back their own mark of it as wrong. Nobody else's can.
    """
    lock_item(item)
    if item.in_history:
        raise Conflict("This is history already. Confirm the current one.", code="not_current")
    if isinstance(item, TimelineEvent) and item.kind in TimelineEvent.SUMMARY_KINDS:
        raise Conflict("A summary cannot be confirmed.", code="summary")
    by = item.Confirmer.PERSON if actor.kind == "person" else item.Confirmer.DEVELOPER
    if item.confirmed_by in (by, item.Confirmer.PERSON):
        return
    if item.marked_wrong and by != item.Confirmer.PERSON:
        raise Conflict("The person has marked this as wrong. Correct or forget it.", code="marked_wrong")
    if item.marked_wrong:
        # Its words may be part of a theme again.
        queue_upkeep(item.store)
    item.confirmed_by, item.marked_wrong = by, False
    item.save(update_fields=["confirmed_by", "marked_wrong"])
    item.flags.filter(by=Flag.By.PERSON).delete()
    settle_around([item])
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
    settle_around([item])
    bump_revision(store)
    queue_upkeep(store)


def _rules_out(text: str, old: ProfileFact) -> bool:
    return contradicts(text, old.text) and is_about(text, old.text, old.subject)


def writable(store: Store) -> Store:
    if reason := lock_store(store).withheld_because:
        raise Conflict(_WITHHELD[reason], code=reason)
    if store.learning == Store.Learning.OFF:
        raise Conflict("This group holds pins only. Add a pin, or change its learning.", code="pins_only")
    return store


def keepable_text(store: Store, text: str, *, replacing: Item | None = None, field: str = "text") -> str:
    text = mask_text(one_line(clean(text)))
    if not markers.has_words(text):
        raise Refused(
            "There are no words to remember. Secrets do not count: they are never kept.", field=field
        )
    if len(text) > limits.ITEM_CHARACTERS:
        raise OverLimit(f"A fact or event holds at most {limits.ITEM_CHARACTERS:,} characters.", field=field)
    # What the person chose to keep in spite of a topic can still be corrected.
    in_force = store.topics.exclude(kept_ids__contains=[replacing.id]) if replacing else store.topics.all()
    topics = [*(subject for topic in in_force for subject in topic.subjects), *store.pal.role.never_keep]
    if topics and match_texts(topics, [text])[0]:
        raise Conflict("This is about a subject that is never kept here.", code="off_limits", field=field)
    return text


def checked_dates(starts_on: date | None, ends_on: date | None) -> tuple[date | None, date | None]:
    if starts_on and ends_on and ends_on < starts_on:
        raise Refused("ends_on is before starts_on.", field="ends_on")
    return starts_on or ends_on, ends_on or starts_on


def save_item(item: T, action: Audit, actor: Actor) -> T:
    item.save()
    index_items([item])
    settle_around([item])
    bump_revision(item.store)
    queue_upkeep(item.store)
    record(item.store, action, actor=actor, target=item)
    return item


def save_new_point(event: TimelineEvent, actor: Actor) -> TimelineEvent:
    """A posted reading or attempt. It takes nothing back, so no learner or summary has to start over."""
    # A runtime that was refused during a pause may well try again after it.
    if overlaps_pause(event.store, event.confirmed_at, event.confirmed_at):
        raise Conflict("Memory was paused at that time, so this is not saved.", code="paused", field="at")
    event.save()
    settle_around([event])
    record(event.store, Audit.EVENT_ADDED, actor=actor, target=event)
    event.refresh_from_db(fields=["name", "value", "unit", "review_on"])
    return event


def sentences_telling_of(item: Item, conversation_ids: set[object]) -> list[Sentence]:
    """Those that are linked to it, and those of these conversations' summaries that mention it."""
    signatures = [signature_of(item.text)]
    near = Q(event__conversation__in=conversation_ids) | Q(about_fact=item.id) | Q(about_event=item.id)
    return [
        sentence
        for sentence in item.store.sentences.filter(near).select_related("event")
        if item.id in (sentence.about_fact_id, sentence.about_event_id) or mentions(signatures, sentence.text)
    ]


def _remove_from_summaries(item: Item, conversation_ids: set[object]) -> None:
    going = sentences_telling_of(item, conversation_ids)
    # Written again, those summaries could repeat it.
    Conversation.objects.filter(id__in=[s.event.conversation_id for s in going]).update(summary_fixed=True)
    remove_sentences(sentence.id for sentence in going)
