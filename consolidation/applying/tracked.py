"""Saving the readings or attempts of one conversation, in place of those that an earlier run found."""

from collections.abc import Iterable

from consolidation.applying.writer import CitedWords, ItemWriter, was_rejected
from consolidation.snapshots import can_be_learned_again
from memory.models import Basis, Source, TimelineEvent
from memory.over_time.settling import settle

_GIVEN = ("text", "given_name", "given_value", "given_unit", "outcome", "helped_by", "basis", "happened_at")


def save_tracked(
    writer: ItemWriter, kind: str, found: Iterable[tuple[TimelineEvent, CitedWords]], *, afresh: bool = True
) -> None:
    """Each event is unsaved, and has the fields in `_GIVEN`. One that is found again keeps its id.

    Unless `afresh`, they only add to what the conversation has.
    """
    store, conversation = writer.store, writer.conversation
    held = list(store.events.filter(kind=kind, conversation=conversation))
    kept = {id for topic in store.topics.all() for id in topic.kept_ids} if held else set()
    open_to_change = [
        event
        for event in held
        if afresh
        and event.id not in kept
        and can_be_learned_again(event, conversation, writer.sources(event))
    ]
    fixed = [event for event in held if event not in open_to_change]
    changed = bool(open_to_change)
    for new, evidence in found:
        rivals = [event for event in open_to_change if _rests_on(writer, event, evidence)]
        # Two can rest on the same words, as a blood pressure's do, and only one of them may be fixed.
        is_held = any(event.text == new.text for event in rivals)
        if not is_held and any(_rests_on(writer, event, evidence) for event in fixed):
            continue
        if new.basis == Basis.OBSERVED and was_rejected(writer, new.text, evidence):
            continue
        if old := max(rivals, key=lambda event: event.text == new.text, default=None):
            open_to_change.remove(old)
        _save(writer, old or TimelineEvent(kind=kind), new, evidence)
        writer.counts[f"{kind}s_added"] += old is None
        changed = True
    store.events.filter(id__in=[event.id for event in open_to_change]).delete()
    writer.counts["unlearned"] += len(open_to_change)
    if changed:
        settle(store, [kind])


def _rests_on(writer: ItemWriter, event: TimelineEvent, evidence: CitedWords) -> bool:
    return any(cited.meets(source) for cited in evidence.own for source in writer.sources(event))


def _save(writer: ItemWriter, event: TimelineEvent, new: TimelineEvent, evidence: CitedWords) -> None:
    event.version += bool(event.text) and event.text != new.text
    for name in _GIVEN:
        setattr(event, name, getattr(new, name))
    event.name, event.value, event.unit = new.given_name, new.given_value, new.given_unit
    event.store, event.conversation = writer.store, writer.conversation
    event.said_at, event.confirmed_at = evidence.first_said, evidence.last_said
    event.happened_at, event.received_at = event.happened_at or evidence.first_said, evidence.received_at
    event.starts_on = event.ends_on = event.happened_at.astimezone(writer.conversation.zone).date()
    event.save()
    Source.objects.filter(event=event).delete()
    Source.objects.bulk_create(
        Source(store=writer.store, event=event, turn=turn, start=span.start, end=span.end)
        for turn, span in dict.fromkeys(evidence.cited)
    )
