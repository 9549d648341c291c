"""Which events are about the same thing as one event, however they are worded."""

from collections.abc import Collection, Sequence
from datetime import timedelta, tzinfo
from uuid import UUID

from django.db.models import Exists, OuterRef

from memory.language.dates import Days
from memory.language.matters import Matter
from memory.models import Source, TimelineEvent
from memory.providers.embedder import EmbedderUnavailable, local_embedder

# In MiniLM's cosines, by how many other signs there are: the same day, and the same source words.
_NEAR_ENOUGH = (0.65, 0.4, 0.35)
_NEAR_ENOUGH_WITH_A_THING_IN_COMMON = 0.3
_NEAR_ENOUGH_ON_ANOTHER_DAY = 0.55
_WHATEVER_THE_WORDS = -1.0
# Callers hold the store's lock, so the work is bounded.
_MOST_READ = 200
_MOST_EMBEDDED = 25
# This long after a plan's date, the same words are taken to be about a new occasion.
_LONG_AFTER = timedelta(days=90)


def is_not_to_be_asked(event: TimelineEvent) -> bool:
    """Whether a new event is about something that the person chose not to be asked about."""
    return bool(event.follow_up and other_mentions(event, ask=False, any_day=True))


def other_mentions(event: TimelineEvent, *, ask: bool, any_day: bool = False) -> list[TimelineEvent]:
    """The store's other follow-ups about the same matter, among those with this value of `ask`."""
    same_words = Source.objects.filter(
        event=event.id, turn=OuterRef("turn"), start__lt=OuterRef("end"), end__gt=OuterRef("start")
    )
    followed = event.store.events.filter(ask=ask, superseded=False).exclude(follow_up="").exclude(id=event.id)
    others = list(followed.order_by("-confirmed_at", "id")[:_MOST_READ])
    if not others:
        return []
    sharing = Source.objects.filter(Exists(same_words), event__in=others).values_list("event", flat=True)
    return mentions_among(event, others, set(sharing), any_day=any_day)


def same_matter(
    event: TimelineEvent, others: Sequence[TimelineEvent], *, same_source: Collection[UUID] = ()
) -> list[TimelineEvent]:
    """Among the same speaker's. `other_mentions` also has the PAL's promise to ask about a plan."""
    return mentions_among(event, [each for each in others if each.by == event.by], same_source, any_day=False)


def mentions_among(
    event: TimelineEvent, others: Sequence[TimelineEvent], same_source: Collection[UUID], *, any_day: bool
) -> list[TimelineEvent]:
    """With no embedder, words decide.

    `same_source` are those of the others that rest on the same words. With `any_day`, a plan that is spoken
    of with a new date while it is still ahead counts as the same plan, even if nobody said that it had moved.
    """
    own, needed = _Mention(event, event.store.zone), []
    for other in (_Mention(each, event.store.zone) for each in others):
        least = _nearness_needed(own, other, other.event.id in same_source, any_day)
        if least is not None:
            needed.append((least, other))
    needed = sorted(needed, key=lambda each: each[0])[:_MOST_EMBEDDED]
    if not needed:
        return []
    try:
        texts = [text for mention in (own, *(other for _, other in needed)) for text in mention.gists]
        vectors = local_embedder().embed(texts)
        nearness = (vectors[2:] @ vectors[:2].T).reshape(len(needed), -1).max(axis=1).tolist()
    except EmbedderUnavailable:
        nearness = [_NEAR_ENOUGH_WITH_A_THING_IN_COMMON] * len(needed)
    return [other.event for (least, other), near in zip(needed, nearness, strict=True) if near >= least]


class _Mention:
    def __init__(self, event: TimelineEvent, zone: tzinfo) -> None:
        self.event, self.matter = event, Matter(event.text)
        self.said_on = event.said_at.astimezone(zone).date()
        self.days: list[Days] = [(day, day) for day in event.corrected_from]
        if event.starts_on and event.ends_on:
            self.days.append((event.starts_on, event.ends_on))
        else:
            # A worry has no date of its own, though its words may give one.
            read = (phrase.days(self.said_on, past=False) for phrase in self.matter.dates)
            self.days += filter(None, read)

    def shares_a_day_with(self, other: "_Mention", *, within: timedelta = timedelta.max) -> bool:
        return any(
            first <= end and start <= last and max(last - first, end - start) <= within
            for first, last in self.days
            for start, end in other.days
        )

    @property
    def is_only_a_feeling(self) -> bool:
        return self.matter.is_blank and self.matter.has_attitude

    @property
    def gists(self) -> tuple[str, str]:
        """Its topical words, and the things among them. Whole sentences are near for their grammar alone."""
        topical = " ".join(self.matter.words) or self.event.text
        return topical, " ".join(self.matter.things) or topical


def _nearness_needed(one: _Mention, other: _Mention, same_source: bool, any_day: bool) -> float | None:
    """None if they cannot be about the same thing."""
    earlier, later = sorted((one, other), key=lambda mention: mention.event.said_at)
    # "Next month" takes in too many days to point to any one plan.
    same_day = one.shares_a_day_with(other, within=timedelta(days=14))
    over_on = None if earlier.event.recurs_days else earlier.event.ends_on
    if over_on and not same_day and later.said_on - over_on > _LONG_AFTER:
        return None
    if one.matter.is_told_apart_from(other.matter):
        return None
    if (same_day or same_source) and (one.is_only_a_feeling or other.is_only_a_feeling):
        return _WHATEVER_THE_WORDS
    in_common = one.matter.names_a_thing_of(other.matter)
    if over_on and later.event.ends_on and not one.shares_a_day_with(other):
        if later.matter.is_another or (one.matter.whose != other.matter.whose and not later.matter.was_moved):
            return None
        if not later.matter.was_moved:
            may_be_moved = any_day and in_common and later.said_on <= over_on
            return _NEAR_ENOUGH_ON_ANOTHER_DAY if may_be_moved else None
    least = _NEAR_ENOUGH[same_day + same_source]
    return min(least, _NEAR_ENOUGH_WITH_A_THING_IN_COMMON) if in_common else least
