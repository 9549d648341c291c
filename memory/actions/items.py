"""Remembering something at once, and correcting, confirming or rejecting what is remembered."""

import re
from datetime import date, datetime
from typing import Any, Literal, TypeVar

from django.db.models import Q
from django.utils import timezone

from memory import limits
from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.forgetting import lock_item
from memory.actions.pins import opposing_pin
from memory.context.names import gives_name
from memory.db.queue import queue_upkeep
from memory.db.transactions import atomic, bump_revision, lock_store
from memory.errors import Conflict, OverLimit, Refused
from memory.forgetting.applying import remove_derived
from memory.forgetting.contents import Item
from memory.forgetting.guards import post_guard, rejection_digests
from memory.forgetting.mentions import mentions
from memory.forgetting.planning import home_of, plan_correction
from memory.forgetting.summaries import remove_sentences, rewrite_summaries
from memory.forgetting.term_signatures import signature_of
from memory.language.conflicts import contradicts, read_claim
from memory.language.quotations import as_note, own_words
from memory.language.terms import content_terms
from memory.models import (
    Audit,
    Basis,
    Conversation,
    Form,
    Origin,
    ProfileFact,
    Source,
    Store,
    TimelineEvent,
    Turn,
)
from memory.screening.secrets import mask_text
from memory.screening.topics import match_texts
from memory.search.index import index_items, index_turns
from memory.text import markers, spans
from memory.text.cleaning import clean, one_line

Reason = Literal["wrong", "changed"]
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
    text, at = _keepable(_writable(store), text), at or timezone.now()
    keys = [known.key for known in store.pal.role.sections]
    if section and section not in keys:
        raise Refused(f"This PAL's sections are: {', '.join(keys)}.", field="section")
    fact = store.facts.current(at).filter(text__iexact=text).first() or ProfileFact(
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
    _saved(fact, Audit.FACT_ADDED, actor)
    # A file of old memories is taken as it is.
    if origin != Origin.IMPORTED:
        for old in store.facts.current(at).filter(confirmed_at__lte=at).exclude(id=fact.id):
            if _rules_out(text, old):
                old.close(at, fact)
    return fact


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
    text, at = _keepable(_writable(store), text), at or timezone.now()
    starts_on, ends_on = _dates(starts_on, ends_on)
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
    return _saved(event, Audit.EVENT_ADDED, actor)


@atomic
def correct_fact(
    fact: ProfileFact, text: str, reason: Reason, *, version: int | None = None, actor: Actor
) -> ProfileFact:
    """The fact that is current afterwards: this one if it was wrong, a new one if it has changed."""
    text, now = _begin_correction(fact, text, version), timezone.now()
    gave_name = gives_name(fact)
    if reason == "changed":
        if fact.ended:
            raise Conflict("This fact is history already. Correct the current one.", code="not_current")
        old, fact = fact, _successor(fact, valid_from=now, valid_until=None, mentions=1)
        fact.save()
        old.close(max(now, old.valid_from), fact)
    else:
        _withdraw(fact, text)
    said = set(text.casefold().split())
    # These were worked out from the old words, and must not keep any of them.
    fact.subject = " ".join(
        word for word in fact.subject.split() if said & {word.casefold(), f"{word.casefold()}'s"}
    )
    fact.attribute = fact.attribute if reason == "changed" or gave_name else ""
    fact.contradicts = opposing_pin(list(fact.store.pins.filter(author="developer")), text)
    return _corrected(fact, text, Audit.FACT_CORRECTED, actor)


@atomic
def correct_event(
    event: TimelineEvent,
    text: str,
    reason: Reason,
    *,
    dates: tuple[date | None, date | None] | None = None,
    version: int | None = None,
    actor: Actor,
) -> TimelineEvent:
    """As `correct_fact`. `dates` are new values for `starts_on` and `ends_on`."""
    text = _begin_correction(event, text, version)
    if event.kind == Kind.ROLLUP:
        raise Conflict("A roll-up repeats the summaries under it. Correct one of those.", code="rollup")
    if event.kind == Kind.CONVERSATION:
        return _rewrite_summary(event, text, actor)
    # Where only the dates are corrected, the words are still the person's, and from the same day.
    still_quoted = bool(dates) and event.form == Form.QUOTE and text in (event.text, as_note(event.text))
    text = event.text if still_quoted else text
    if reason == "changed":
        if event.superseded:
            raise Conflict("This event is history already. Correct the current one.", code="not_current")
        old, event = event, _successor(event, said_at=event.said_at if still_quoted else timezone.now())
        event.save()
        old.superseded, old.replaced_by, old.follow_up = True, event, ""
        old.version += 1
        old.save()
    else:
        _withdraw(event, text)
    if dates and _dates(*dates) != (event.starts_on, event.ends_on):
        event.starts_on, event.ends_on = _dates(*dates)
        event.offers.all().delete()
        event.follow_up = TimelineEvent.FollowUp.WAITING if event.follow_up else ""
    return _corrected(event, text, Audit.EVENT_CORRECTED, actor, Form.QUOTE if still_quoted else Form.NOTE)


def correct_item(
    item: Item,
    text: str,
    reason: Reason,
    *,
    dates: tuple[date | None, date | None] | None = None,
    version: int,
    actor: Actor,
) -> Item:
    """For a caller that may hold a fact or an event. A fact has no `dates`."""
    if isinstance(item, ProfileFact):
        return correct_fact(item, text, reason, version=version, actor=actor)
    return correct_event(item, text, reason, dates=dates, version=version, actor=actor)


@atomic
def dismiss_follow_up(event: TimelineEvent, *, actor: Actor) -> TimelineEvent:
    """The event stays, and the PAL is not prompted to ask about it."""
    lock_item(event)
    if not event.follow_up:
        raise Conflict("This event has no follow-up.", code="no_follow_up")
    event.follow_up, event.recurs_days = TimelineEvent.FollowUp.RESOLVED, None
    return _saved(event, Audit.FOLLOW_UP_DISMISSED, actor)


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


def _rules_out(text: str, old: ProfileFact) -> bool:
    # A quotation may say only "she" of its subject.
    same_subject = set(content_terms(old.subject)) <= set(content_terms(text))
    if not same_subject or not contradicts(text, own_words(old.text)):
        return False
    # Sister Ana and sister Bea may live in different towns.
    relation = read_claim(text).about
    names = re.findall(rf"(?i:\b{re.escape(relation)}),? (\w+)", f"{text}\n{old.text}") if relation else []
    return len(set(filter(str.istitle, names))) < 2


def _writable(store: Store) -> Store:
    if reason := lock_store(store).withheld_because:
        raise Conflict(_WITHHELD[reason], code=reason)
    return store


def _keepable(store: Store, text: str) -> str:
    text = mask_text(one_line(clean(text)))
    if not markers.has_words(text):
        raise Refused(
            "There are no words to remember. Secrets do not count: they are never kept.", field="text"
        )
    if len(text) > limits.ITEM_CHARACTERS:
        raise OverLimit(f"A fact or event holds at most {limits.ITEM_CHARACTERS:,} characters.", field="text")
    topics = [*(topic.topic for topic in store.topics.all()), *store.pal.role.never_keep]
    if topics and match_texts(topics, [text])[0]:
        raise Conflict("This is about a subject that is never kept here.", code="off_limits", field="text")
    return text


def _dates(starts_on: date | None, ends_on: date | None) -> tuple[date | None, date | None]:
    if starts_on and ends_on and ends_on < starts_on:
        raise Refused("ends_on is before starts_on.", field="ends_on")
    return starts_on or ends_on, ends_on or starts_on


def _begin_correction(item: Item, text: str, version: int | None) -> str:
    lock_item(item)
    if version is not None and version != item.version:
        raise Conflict("Someone else changed this while you were editing it.", code="edit_conflict")
    return _keepable(home_of(item), text)


def _successor(item: T, **changes: Any) -> T:
    skipped = ("id", "conversation_id", "version", "replaced_by_id")
    values = {
        f.attname: getattr(item, f.attname) for f in item._meta.concrete_fields if f.attname not in skipped
    }
    return type(item)(**values | changes)


def _withdraw(item: Item, new_text: str) -> None:
    """Strike the words that stated the wrong thing, and take it out of the summaries."""
    plan = plan_correction(item, new_text)
    remove_derived(plan)
    turns = [plan.contents.turns[turn_id] for turn_id in plan.cuts]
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
    post_guard(plan.store, plan.signatures)


def _rewrite_summary(event: TimelineEvent, text: str, actor: Actor) -> TimelineEvent:
    old = list(event.sentences.values_list("id", flat=True))
    sentence = event.sentences.create(store=event.store, order=0, text=text, salience=STATED_SALIENCE)
    remove_sentences(old)
    rewrite_summaries([sentence.event_id])
    Conversation.objects.filter(id=event.conversation_id).update(summary_fixed=True)  # type: ignore[misc]
    return _corrected(event, text, Audit.EVENT_CORRECTED, actor)


def _corrected(item: T, text: str, action: Audit, actor: Actor, form: Form = Form.NOTE) -> T:
    item.text, item.origin = text, Origin.CORRECTED
    item.basis, item.form, item.confirmed_by = Basis.SAID, form, ""
    item.confirmed_at = item.received_at = timezone.now()
    item.salience = max(item.salience, STATED_SALIENCE)
    item.version += 1
    return _saved(item, action, actor)


def _saved(item: T, action: Audit, actor: Actor) -> T:
    item.save()
    index_items([item])
    bump_revision(item.store)
    queue_upkeep(item.store)
    record(item.store, action, actor=actor, target=item)
    return item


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
