"""A merge's plan as plain values: for its preview and, without the words, for saying what was done."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from memory.forgetting.contents import Item
from memory.forgetting.plan import Plan
from memory.merging.controls import merged_controls
from memory.merging.planning import DETAILS, MergePlan, StorePair
from memory.models import PinnedMemory, ProfileFact, Store, TimelineEvent


class Effect(StrEnum):
    """The first three lose something for good."""

    OFF_LIMITS = "off_limits"
    FORGOTTEN = "forgotten"
    PIN_DROPPED = "pin_dropped"
    REPLACED = "replaced"
    OVERRULED = "overruled"
    NOT_ASKED = "not_asked"
    SETTLED = "settled"
    REPEATED = "repeated"


LOSSES = (Effect.OFF_LIMITS, Effect.FORGOTTEN, Effect.PIN_DROPPED)
_KINDS = {ProfileFact: "fact", TimelineEvent: "event", PinnedMemory: "pin"}


@dataclass(frozen=True)
class Change:
    effect: Effect
    kind: str
    text: str
    id: UUID | None = None
    because_of: str = ""
    """The text of what the other store holds that has this effect."""
    safety: bool = False

    @property
    def is_loss(self) -> bool:
        return self.effect in LOSSES


@dataclass
class StoreSummary:
    pal_id: str
    pal_name: str
    from_memory_store_id: UUID
    memory_store_id: UUID
    moved: dict[str, int]
    """What the source's store holds before the merge."""
    paused: bool
    consent: bool
    outreach: bool
    withheld_because: str
    off_limits_topics: int
    changes: list[Change]
    clearing: bool = False

    @property
    def combined(self) -> bool:
        return self.from_memory_store_id != self.memory_store_id

    @property
    def effects(self) -> dict[str, int]:
        return {effect.value: sum(change.effect == effect for change in self.changes) for effect in Effect}


@dataclass(frozen=True)
class MergeSummary:
    from_tag: str
    into_tag: str
    person_id: UUID
    already_merged: bool
    details: dict[str, str]
    dropped_details: dict[str, str]
    """The source's, where the target has others."""
    stores: list[StoreSummary]

    @property
    def stores_read(self) -> list[UUID]:
        """Those whose content a preview may show."""
        combined = (store for store in self.stores if store.combined)
        return [id for store in combined for id in (store.from_memory_store_id, store.memory_store_id)]

    @property
    def warnings(self) -> list[str]:
        return [
            f"The PAL would no longer know this, which may matter to their safety: {change.text}"
            for store in self.stores
            for change in store.changes
            if change.safety
        ]


def summarise(plan: MergePlan) -> MergeSummary:
    details = plan.details()
    own = {name: getattr(plan.source, name) for name in DETAILS if not plan.already_merged}
    stores = [*map(_of_pair, plan.pairs), *(_of_store(s, s, s.topics.count(), []) for s in plan.alone)]
    return MergeSummary(
        plan.source.tag,
        plan.target.tag,
        plan.target.id,
        plan.already_merged,
        details,
        {name: value for name, value in own.items() if value not in ("", details[name])},
        sorted(stores, key=lambda store: store.pal_id),
    )


def _of_pair(pair: StorePair) -> StoreSummary:
    merged = copy(pair.target)
    vars(merged).update(merged_controls(pair.source, pair.target))
    changes = sorted(_changes(pair), key=lambda change: list(Effect).index(change.effect))
    summary = _of_store(pair.source, merged, len(pair.topics), changes)
    summary.clearing = any(topic.to_clear for topic in pair.topics)
    return summary


def _of_store(source: Store, merged: Store, topics: int, changes: list[Change]) -> StoreSummary:
    moved = {
        "conversations": source.conversations.count(),
        "facts": source.facts.count(),
        "events": source.events.without_summaries().without_tracked().count(),
        **source.events.tracked_counts(),
        "pins": source.pins.count(),
    }
    return StoreSummary(
        pal_id=source.pal.public_id,
        pal_name=source.pal.name,
        from_memory_store_id=source.id,
        memory_store_id=merged.id,
        moved=moved,
        paused=merged.paused,
        consent=merged.consented_at is not None,
        outreach=merged.outreach,
        withheld_because=merged.withheld_because,
        off_limits_topics=topics,
        changes=changes,
        clearing=merged.clearing,
    )


def _changes(pair: StorePair) -> Iterator[Change]:
    for side in pair.removals:
        yield from _going(Effect.OFF_LIMITS, side.off_limits, side.off_limits.items.values())
        others = [item for id, item in side.at_once.items.items() if id not in side.off_limits.items]
        yield from _going(Effect.FORGOTTEN, side.forgotten, [*others, *side.rejected])
    found = pair.interleaving
    for fact, ending in found.ended.items():
        if not fact.ended:
            yield _change(Effect.REPLACED, fact, ending.cause)
    yield from (_change(Effect.PIN_DROPPED, *each) for each in pair.pins.dropped.items())
    yield from (_change(Effect.OVERRULED, *each) for each in found.overruled.items())
    yield from (_change(Effect.NOT_ASKED, *each) for each in found.not_asked.items())
    yield from (_change(Effect.SETTLED, *each) for each in found.settled.items())
    yield from (_change(Effect.REPEATED, item) for item in found.repeated)
    yield from (_change(Effect.REPEATED, pin) for pin in pair.pins.repeated)


def _change(effect: Effect, row: Item | PinnedMemory, cause: Item | PinnedMemory | None = None) -> Change:
    return Change(effect, _KINDS[type(row)], row.text, row.id, cause.text if cause else "")


def _going(effect: Effect, plan: Plan, items: Iterable[Item]) -> Iterator[Change]:
    for item in items:
        yield replace(_change(effect, item), safety=isinstance(item, ProfileFact) and item.is_for_safety)
    yield from (Change(effect, "words", words) for turn, words in plan.passages if not turn.held)
    yield from (Change(effect, "summary_sentence", sentence.text) for sentence in plan.summary_sentences)
