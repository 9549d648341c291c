"""A store's skills, and when each is due for review. Both are worked out from the attempts alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import groupby

from fsrs import Card, Rating, Scheduler

from memory.language.skill_names import skill_key
from memory.models import Store, TimelineEvent

Outcome = TimelineEvent.Outcome

# What helped more attempts ago than this is no longer "last time".
HELP_REACH = 20

_IN_ORDER = ("happened_at", "said_at", "id")
# A tutor meets a learner days apart, so there are no steps of minutes as there are for flash cards.
_SCHEDULER = Scheduler(learning_steps=(), relearning_steps=(), maximum_interval=365, enable_fuzzing=False)


@dataclass(frozen=True)
class Skill:
    name: str
    attempts: Sequence[TimelineEvent]
    """Oldest first."""

    @property
    def latest(self) -> TimelineEvent:
        return self.attempts[-1]

    @property
    def review_on(self) -> date:
        assert self.latest.review_on
        return self.latest.review_on

    @property
    def helped_by(self) -> str:
        return next((a.helped_by for a in reversed(self.attempts[-HELP_REACH:]) if a.helped_by), "")


def skills_of(store: Store, at: datetime) -> list[Skill]:
    """As they stood at that time, the one to review soonest first."""
    attempts = store.events.served(TimelineEvent.Kind.ATTEMPT).filter(happened_at__lte=at)
    attempts = attempts.order_by("name", *_IN_ORDER)
    skills = [Skill(name, list(own)) for name, own in groupby(attempts, lambda attempt: attempt.name)]
    return sorted(skills, key=lambda skill: (skill.review_on, skill.name))


def settle_skills(store: Store) -> None:
    """Give each attempt its skill's name, which is the earliest attempt's, and its review date."""
    needed = ("given_name", "name", "outcome", "starts_on", "review_on", "superseded", "marked_wrong")
    held = store.events.filter(kind=TimelineEvent.Kind.ATTEMPT).only("store", "happened_at", *needed)
    attempts = list(held.order_by(*_IN_ORDER))
    before = [(attempt.name, attempt.review_on) for attempt in attempts]
    keys = {name: skill_key(name) for name in {attempt.given_name for attempt in attempts}}
    by_skill = defaultdict(list)
    for attempt in attempts:
        if attempt.superseded or attempt.marked_wrong:
            attempt.name, attempt.review_on = attempt.given_name or attempt.name, None
        else:
            by_skill[keys[attempt.given_name]].append(attempt)
    for own in by_skill.values():
        outcomes = [(_day_of(attempt, store), attempt.outcome) for attempt in own]
        for attempt, review_on in zip(own, review_dates(outcomes), strict=True):
            attempt.name, attempt.review_on = own[0].given_name or own[0].name, review_on
    changed = [a for a, was in zip(attempts, before, strict=True) if (a.name, a.review_on) != was]
    TimelineEvent.objects.bulk_update(changed, ["name", "review_on"], batch_size=500)


def review_dates(attempts: Sequence[tuple[date, str]]) -> Iterator[date]:
    """The review date after each attempt, given as its day and its outcome, oldest first.

    A day counts as one review, so ten right answers in a lesson do not put the next one off for months.
    """
    card = Card(card_id=0)
    for day, of_the_day in groupby(attempts, lambda attempt: attempt[0]):
        that_morning, unaided = card, True
        for _, outcome in of_the_day:
            unaided = unaided and outcome == Outcome.MANAGED
            # To manage it after being shown that same day is not yet to remember it.
            rating = Rating.Again if outcome == Outcome.STRUGGLED else Rating.Good if unaided else Rating.Hard
            card, _ = _SCHEDULER.review_card(that_morning, rating, datetime.combine(day, time.min, UTC))
            yield card.due.date()


def _day_of(attempt: TimelineEvent, store: Store) -> date:
    """By its conversation's time zone, which `starts_on` has unless the conversation was since redated."""
    assert attempt.happened_at
    day = attempt.happened_at.astimezone(store.zone).date()
    return attempt.starts_on if attempt.starts_on and abs((attempt.starts_on - day).days) <= 1 else day
