"""Adding events, and moving follow-ups on."""

from django.db.models import Exists, OuterRef, QuerySet

from consolidation.applying.writer import CitedWords, ItemWriter, is_ruled_out, stronger_basis
from consolidation.learners.interface import FollowUpChange, NewEvent, Proposal
from memory.models import Origin, Overtaking, ProfileFact, Source, TimelineEvent
from memory.search.same_matter import is_not_to_be_asked, same_matter

FollowUp = TimelineEvent.FollowUp


def apply_events(writer: ItemWriter, proposal: Proposal) -> None:
    known = set(writer.items)
    for new in proposal.events:
        evidence = writer.evidence(new.citations, new.by)
        if not _has_been_redated(writer, new, evidence) and not is_ruled_out(writer, new, evidence):
            _add_or_update(writer, new, evidence)
    # Apply "asked" first, so that the person's answer in the same conversation overrides it.
    for change in sorted(proposal.follow_ups, key=lambda change: change.outcome != "asked"):
        _update_follow_up(writer, writer.known(change.ref, TimelineEvent), change)
    # Last, so that a plan that this conversation moved or mentioned is compared as it now stands.
    for event in writer.items.values():
        if isinstance(event, TimelineEvent) and event.id not in known and is_not_to_be_asked(event):
            event.ask = False
            event.save(update_fields=["ask"])
    if proposal.retired or any(fact.replaces for fact in proposal.facts):
        _close_finished_goals(writer)


def _has_been_redated(writer: ItemWriter, new: NewEvent, evidence: CitedWords) -> bool:
    """Whether it would bring back a date that was corrected after these words were said."""
    if any(item.text == new.text and not item.in_history for item in writer.rows.earlier):
        return False
    corrected = [
        event
        for event in writer.items.values()
        if isinstance(event, TimelineEvent)
        and event.origin == Origin.CORRECTED
        and evidence.last_said <= event.confirmed_at
        and (new.starts_on in event.corrected_from or (new.starts_on is None and new.text == event.text))
    ]
    if not corrected:
        return False
    proposed = TimelineEvent(store=writer.store)
    _copy_fields(proposed, new, evidence)
    return bool(same_matter(proposed, corrected, same_source=[i.id for i in writer.resting_on(evidence)]))


def _add_or_update(writer: ItemWriter, new: NewEvent, evidence: CitedWords) -> None:
    if event := writer.learned_before(TimelineEvent, new.text, evidence):
        # Keep its dates and follow-up if another conversation or a correction may have changed them.
        untouched = writer.rests_here_alone(event) and not event.superseded
        writer.cite(event, evidence, afresh=untouched)
        if untouched:
            _copy_fields(event, new, evidence)
            event.save()
            writer.reworded[event.id] = event
        return
    for twin in writer.items.values():
        if isinstance(twin, TimelineEvent) and _is_repeat(writer, twin, new):
            writer.confirm(twin)
            writer.cite(twin, evidence)
            twin.confirmed_at = max(twin.confirmed_at, evidence.last_said)
            twin.basis = stronger_basis(twin.basis, new.basis)
            twin.save(update_fields=["confirmed_at", "basis"])
            return
    event = TimelineEvent(confirmed_at=evidence.last_said)
    _copy_fields(event, new, evidence)
    outcome = writer.known(new.settled_by, TimelineEvent) or writer.known(new.settled_by, ProfileFact)
    if event.follow_up and outcome and outcome.confirmed_at > evidence.last_said:
        event.follow_up = FollowUp.RESOLVED
    if event.follow_up:
        writer.inherit_announcement(event, evidence)
    writer.add(event, evidence)
    writer.counts["events_added"] += 1


def _copy_fields(event: TimelineEvent, new: NewEvent, evidence: CitedWords) -> None:
    event.version += bool(event.text) and event.text != new.text
    event.kind, event.text, event.by, event.salience = new.kind, new.text, new.by, new.salience
    event.basis, event.form = new.basis, new.form
    event.said_at, event.recurs_days = evidence.first_said, new.recurs_days
    event.starts_on, event.ends_on = new.starts_on or new.ends_on, new.ends_on or new.starts_on
    if event.follow_up in ("", FollowUp.WAITING):
        event.follow_up = FollowUp.WAITING if new.follow_up or new.recurs_days else ""


def _is_repeat(writer: ItemWriter, event: TimelineEvent, new: NewEvent) -> bool:
    same = (event.kind, event.text.casefold(), event.starts_on) == (
        new.kind,
        new.text.casefold(),
        new.starts_on,
    )
    # With no date to tell them apart, the same words may be about another occasion.
    one_occasion = event.starts_on is not None or event.follow_up in (FollowUp.WAITING, FollowUp.ASKED)
    return same and one_occasion and event.contributor_id == writer.contributor_id


def _update_follow_up(writer: ItemWriter, event: TimelineEvent, change: FollowUpChange) -> None:
    evidence = writer.evidence(change.citations, "assistant" if change.outcome == "asked" else "user")
    said_at = evidence.last_said
    if event.follow_up in ("", FollowUp.RESOLVED) or said_at < event.said_at:
        return
    if said_at < event.confirmed_at and change.outcome != "resolved":
        return
    if change.outcome == "moved" and event.origin == Origin.CORRECTED and said_at == event.confirmed_at:
        return
    if change.outcome == "asked":
        # "Ready for Thursday?" does not ask how it went.
        ahead = event.ends_on and said_at.astimezone(writer.conversation.zone).date() <= event.ends_on
        if ahead and not event.recurs_days:
            return
        event.follow_up = FollowUp.ASKED
    elif change.outcome == "moved":
        if event.starts_on not in (None, change.starts_on or change.ends_on):
            writer.overtake(event, evidence, Overtaking.Reason.CHANGED)
        event.starts_on, event.ends_on = (
            change.starts_on or change.ends_on,
            change.ends_on or change.starts_on,
        )
        event.follow_up = FollowUp.WAITING
    elif event.recurs_days:
        finished = change.outcome == "resolved" and not _goals_behind(event).filter(fact__ended="").exists()
        event.follow_up = FollowUp.RESOLVED if finished else FollowUp.ASKED
    elif change.outcome == "resolved":
        event.follow_up = FollowUp.RESOLVED
    if event.follow_up == FollowUp.RESOLVED:
        writer.overtake(event, evidence, Overtaking.Reason.SETTLED)
    if change.outcome in ("moved", "mentioned"):
        writer.cite(event, evidence)
        event.received_at = max(event.received_at, evidence.received_at)
    if said_at > event.confirmed_at and (change.outcome == "moved" or event.recurs_days):
        event.offers.all().delete()
    event.confirmed_at = max(event.confirmed_at, said_at)
    event.save()
    writer.counts[f"follow_ups_{change.outcome}"] += 1


def _goals_behind(event: TimelineEvent) -> QuerySet[Source]:
    """The sources of the facts that were learned from the same words as the event."""
    same_words = event.sources.filter(
        turn=OuterRef("turn"), start__lt=OuterRef("end"), end__gt=OuterRef("start")
    )
    return Source.objects.filter(Exists(same_words), store=event.store_id, fact__isnull=False)


def _close_finished_goals(writer: ItemWriter) -> None:
    for event in writer.store.events.filter(recurs_days__isnull=False).exclude(follow_up=FollowUp.RESOLVED):
        ended = list(_goals_behind(event).values_list("fact__ended", flat=True))
        if ended and all(ended):
            writer.store.events.filter(id=event.id).update(follow_up=FollowUp.RESOLVED)
