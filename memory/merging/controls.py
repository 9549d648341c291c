"""How two stores' controls, pins and off-limits topics become one store's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memory import limits
from memory.errors import OverLimit
from memory.models import OffLimitsTopic, PinnedMemory, Store


def merged_controls(source: Store, target: Store) -> dict[str, Any]:
    """The merged store's fields. It keeps the target's draw for the hold-out group.

    Taking the worse of two draws would sooner or later hold out everyone who gets new devices.
    """
    both = (target, source)
    consents = sorted((store.consented_at, store.consent_given_by) for store in both if store.consented_at)
    # The earlier one, or agreeing again on signing up would cut off the guest's call.
    consented_at, given_by = consents[0] if len(consents) == len(both) else (None, "")
    last_conversation_at = _latest(source.last_conversation_at, target.last_conversation_at)
    latest, other = both if target.last_conversation_at == last_conversation_at else both[::-1]
    return {
        "paused": source.paused or target.paused,
        "consented_at": consented_at,
        "consent_given_by": given_by,
        "outreach": source.outreach and target.outreach,
        "outreach_declined": source.outreach_declined or target.outreach_declined,
        "name_withheld": source.name_withheld or target.name_withheld,
        "reset_at": _latest(source.reset_at, target.reset_at),
        "last_conversation_at": last_conversation_at,
        "timezone": latest.timezone or other.timezone,
    }


def _latest(*moments: datetime | None) -> datetime | None:
    return max(filter(None, moments), default=None)


@dataclass
class MergedPins:
    """What becomes of each of the source's pins. The target's all stay."""

    own: list[PinnedMemory]
    moving: list[PinnedMemory] = field(default_factory=list)
    repeated: dict[PinnedMemory, PinnedMemory] = field(default_factory=dict)
    """Each with the target's pin that says the same."""
    dropped: dict[PinnedMemory, PinnedMemory] = field(default_factory=dict)
    """Each with the target's pin that has the same key."""


def merge_pins(source: Store, target: Store) -> MergedPins:
    pins = MergedPins(list(target.pins.all()))
    for pin in source.pins.all():
        free = (own for own in pins.own if own not in pins.repeated.values() and not (own.key and pin.key))
        same = next((own for own in pins.own if pin.key and own.key == pin.key), None)
        same = same or next((own for own in free if (own.text, own.author) == (pin.text, pin.author)), None)
        if same is None:
            pins.moving.append(pin)
        else:
            (pins.repeated if same.text == pin.text else pins.dropped)[pin] = same
    _check_limit(target, len(pins.own) + len(pins.moving), limits.PINS, "pins")
    return pins


@dataclass
class MergedTopic:
    rows: list[OffLimitsTopic]
    """One for each store that has the topic. The first is the one that stays."""
    names: list[str] = field(default_factory=list)
    found_names: list[str] = field(default_factory=list)
    """Those that the store which lacks the topic ties to it."""
    to_clear: bool = False
    """Whether it is cleared out of the merged store afterwards, as out of any long history."""

    @property
    def topic(self) -> str:
        return self.rows[0].topic

    @property
    def all_names(self) -> list[str]:
        return list(dict.fromkeys([*self.names, *self.found_names]))[: limits.TOPIC_NAMES]

    @property
    def label(self) -> str:
        """One that keeps the topic itself from the PAL, if there is one."""
        labels = [row.label for row in self.rows]
        return next(
            (label for label in labels if label.casefold() not in ("", self.topic.casefold())), labels[0]
        )

    def row_in(self, store: Store) -> OffLimitsTopic | None:
        return next((row for row in self.rows if row.store_id == store.id), None)

    def is_new_to(self, store: Store) -> bool:
        row = self.row_in(store)
        return row is None or not set(self.names) <= set(row.names)


def merge_topics(source: Store, target: Store) -> Sequence[MergedTopic]:
    topics: dict[str, MergedTopic] = {}
    for row in (*target.topics.all(), *source.topics.all()):
        topic = topics.setdefault(row.topic.casefold(), MergedTopic([]))
        topic.rows.append(row)
        topic.names += [name for name in row.names if name not in topic.names]
        topic.to_clear |= row.clearing
        _check_limit(target, len(topic.names), limits.TOPIC_NAMES, "names in one off-limits topic")
    _check_limit(target, len(topics), limits.TOPICS, "off-limits topics")
    return list(topics.values())


def _check_limit(store: Store, count: int, most: int, what: str) -> None:
    if count > most:
        raise OverLimit(
            f"The merged store with the PAL {store.pal.public_id} would have {count} {what}, and the limit "
            f"is {most}. Remove {count - most} first. Nothing was merged."
        )
