"""Rolling older conversations up by week, month and year.

A roll-up repeats the most telling sentences of the summaries under it, so it costs no model call and
forgetting can take a sentence out of it. Ages count back from the store's latest conversation.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from uuid import UUID

from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.db.transactions import atomic, lock_store
from memory.forgetting.summaries import rewrite_summaries
from memory.language.terms import content_terms
from memory.models import Audit, Sentence, Source, Store, TimelineEvent

Kind, Period = TimelineEvent.Kind, TimelineEvent.Period
Bucket = tuple[str, date]

DETAILED = 3
WEEKS = 6
MONTHS = 6
SENTENCES = {Period.WEEK.value: 4, Period.MONTH.value: 5, Period.YEAR.value: 8}


def period_start(period: str, day: date) -> date:
    if period == Period.WEEK:
        return day - timedelta(days=day.weekday())
    return day.replace(day=1) if period == Period.MONTH else day.replace(month=1, day=1)


def bucket_of(day: date, latest: date) -> Bucket:
    if (period_start(Period.WEEK, latest) - day).days <= 7 * WEEKS:
        period = Period.WEEK
    elif (latest.year - day.year) * 12 + latest.month - day.month <= MONTHS:
        period = Period.MONTH
    else:
        period = Period.YEAR
    return period.value, period_start(period, day)


def most_informative(sentences: Sequence[Sentence], most: int) -> list[Sentence]:
    """The salient ones and those on themes that came back, best first, with no theme twice."""
    terms = {sentence.id: set(content_terms(sentence.text)) for sentence in sentences}
    uses = Counter(term for found in terms.values() for term in found)

    def worth(sentence: Sentence) -> tuple[float, int]:
        own = terms[sentence.id]
        recurring = sum(uses[term] > 1 for term in own) / len(own) if own else 0.0
        return sentence.salience + 0.15 * recurring, sentence.id

    chosen: list[Sentence] = []
    for sentence in sorted(sentences, key=worth, reverse=True):
        own = terms[sentence.id]
        if not any(len(own & terms[other.id]) > 0.6 * len(own | terms[other.id]) for other in chosen):
            chosen.append(sentence)
        if len(chosen) == most:
            break
    return chosen


@atomic
def roll_up(store: Store) -> None:
    """Bring the roll-ups in line with the summaries. Those that are right already are left alone."""
    lock_store(store)
    events = list(
        store.events.filter(kind__in=TimelineEvent.SUMMARY_KINDS).defer("text").order_by("-said_at")
    )
    summaries = [event for event in events if event.kind == Kind.CONVERSATION]
    existing = {(e.period, period_start(e.period, _day(e))): e for e in events if e.kind == Kind.ROLLUP}
    if len(summaries) <= DETAILED and not existing:
        return
    buckets: dict[Bucket, list[TimelineEvent]] = defaultdict(list)
    for summary in summaries[DETAILED:]:
        buckets[bucket_of(_day(summary), _day(summaries[0]))].append(summary)
    sentences: dict[UUID, list[Sentence]] = defaultdict(list)
    for sentence in store.sentences.all():
        sentences[sentence.event_id].append(sentence)
    store.events.filter(id__in=[s.id for s in summaries[:DETAILED] if s.rolled_into_id]).update(
        rolled_into=None
    )
    renewed = sum(
        _renew(store, bucket[0], existing.pop(bucket, None), members, sentences)
        for bucket, members in buckets.items()
    )
    store.events.filter(id__in=[rollup.id for rollup in existing.values()]).delete()
    if renewed:
        record(store, Audit.TIMELINE_ROLLED_UP, actor=SYSTEM, rollups=renewed)


def _renew(
    store: Store,
    period: str,
    rollup: TimelineEvent | None,
    members: Sequence[TimelineEvent],
    sentences: dict[UUID, list[Sentence]],
) -> bool:
    chosen = most_informative([s for member in members for s in sentences[member.id]], SENTENCES[period])
    days = sorted(map(_day, members))
    if (
        rollup
        and all(member.rolled_into_id == rollup.id for member in members)
        and (rollup.starts_on, rollup.ends_on) == (days[0], days[-1])
        and [s.rests_on_id for s in sentences[rollup.id]] == [s.id for s in chosen]
    ):
        return False
    rollup = rollup or TimelineEvent(store=store, kind=Kind.ROLLUP, period=period)
    rollup.starts_on, rollup.ends_on = days[0], days[-1]
    rollup.said_at = rollup.confirmed_at = members[0].said_at
    rollup.save()
    store.events.filter(id__in=[member.id for member in members]).update(rolled_into=rollup)
    rollup.sentences.all().delete()
    _copy_sentences(store, rollup, chosen)
    rewrite_summaries([rollup.id])
    return True


def _copy_sentences(store: Store, rollup: TimelineEvent, chosen: Sequence[Sentence]) -> None:
    repeats = {
        sentence.id: Sentence(
            store=store,
            event=rollup,
            order=order,
            text=sentence.text,
            salience=sentence.salience,
            rests_on=sentence,
            about_fact_id=sentence.about_fact_id,
            about_event_id=sentence.about_event_id,
        )
        for order, sentence in enumerate(chosen)
    }
    Sentence.objects.bulk_create(repeats.values())
    spans = Source.objects.filter(sentence__in=repeats).values_list("sentence_id", "turn_id", "start", "end")
    Source.objects.bulk_create(
        Source(
            store=store, turn_id=turn_id, start=start, end=end, event=rollup, sentence=repeats[sentence_id]
        )
        for sentence_id, turn_id, start, end in spans
    )


def _day(event: TimelineEvent) -> date:
    return event.starts_on or event.said_at.date()
