"""Rolling older conversations up by week, month and year.

A roll-up repeats the most telling sentences of the summaries under it. A month's or a year's first says what
changed and what was settled (`stories.py`). So it costs no model call, and forgetting can take any sentence
out of it. Ages count back from the store's latest conversation.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from uuid import UUID

from django.db.models import Q

from consolidation.stories import Retelling, Story, Telling, says_the_same
from memory.access.actors import SYSTEM
from memory.actions.audit import record
from memory.db.transactions import atomic, lock_store
from memory.forgetting.contents import Item, owner_of
from memory.forgetting.summaries import rewrite_summaries
from memory.language.summary_text import is_topic, topic_of
from memory.language.terms import content_terms
from memory.models import Audit, ProfileFact, Sentence, Source, Store, TimelineEvent

Kind, Period = TimelineEvent.Kind, TimelineEvent.Period
Bucket = tuple[str, date]

DETAILED = 3
WEEKS = 6
MONTHS = 6
SENTENCES = {Period.WEEK.value: 4, Period.MONTH.value: 5, Period.YEAR.value: 8}
TURNINGS = {Period.MONTH.value: 4, Period.YEAR.value: 6}
LEAST_WENT_ON = 3
_LONGEST_DAYS = {Period.WEEK.value: 7, Period.MONTH.value: 31, Period.YEAR.value: 366}


def period_start(period: str, day: date) -> date:
    if period == Period.WEEK:
        return day - timedelta(days=day.weekday())
    return day.replace(day=1) if period == Period.MONTH else day.replace(month=1, day=1)


def period_end(period: str, start: date) -> date:
    return period_start(period, start + timedelta(days=_LONGEST_DAYS[period])) - timedelta(days=1)


def bucket_of(day: date, latest: date) -> Bucket:
    if (period_start(Period.WEEK, latest) - day).days <= 7 * WEEKS:
        period = Period.WEEK
    elif (latest.year - day.year) * 12 + latest.month - day.month <= MONTHS:
        period = Period.MONTH
    else:
        period = Period.YEAR
    return period.value, period_start(period, day)


def most_informative(sentences: Sequence[Sentence], most: int) -> list[Sentence]:
    """The salient ones and those on subjects that came back, best first, with nothing said twice."""
    terms = {sentence.id: set(content_terms(topic_of(sentence.text))) for sentence in sentences}
    uses = Counter(term for found in terms.values() for term in found)

    def worth(sentence: Sentence) -> tuple[float, int]:
        own = terms[sentence.id]
        recurring = sum(uses[term] > 1 for term in own) / len(own) if own else 0.0
        return sentence.salience + 0.15 * recurring, sentence.id

    chosen: list[Sentence] = []
    for sentence in sorted(sentences, key=worth, reverse=True):
        own, about = terms[sentence.id], _about(sentence)
        if not any(
            len(own & terms[other.id]) > 0.6 * len(own | terms[other.id])
            or (bool(own and terms[other.id]) and (own <= terms[other.id] or terms[other.id] <= own))
            or (about is not None and about == _about(other))
            for other in chosen
        ):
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
    story = Story(store) if any(period in TURNINGS for period, _ in buckets) else None
    renewed, newer = 0, summaries[:DETAILED]
    for (period, start), members in buckets.items():
        # A conversation with no summary can have brought a change, so it is not only the members' days.
        last = max(min(period_end(period, start), _day(newer[-1]) - timedelta(days=1)), *map(_day, members))
        telling = story.of(start, last, TURNINGS[period]) if story and period in TURNINGS else Telling()
        renewed += _renew(store, period, existing.pop((period, start), None), members, sentences, telling)
        newer = members
    store.events.filter(id__in=[rollup.id for rollup in existing.values()]).delete()
    if renewed:
        record(store, Audit.TIMELINE_ROLLED_UP, actor=SYSTEM, rollups=renewed)


def _renew(
    store: Store,
    period: str,
    rollup: TimelineEvent | None,
    members: Sequence[TimelineEvent],
    sentences: dict[UUID, list[Sentence]],
    telling: Telling,
) -> bool:
    days, told = sorted(map(_day, members)), telling.told
    passed_over = [*(each.item for each in told), *telling.ended] if told else []
    untold = [s for member in members for s in sentences[member.id] if not _tells_of(s, passed_over)]
    went_on = most_informative(untold, max(SENTENCES[period] - len(told), LEAST_WENT_ON))
    # Side by side, topics read as one sentence.
    went_on.sort(key=lambda sentence: is_topic(sentence.text))
    written = [*map(_retold, told), *map(_repeated, went_on)]
    if (
        rollup
        and all(member.rolled_into_id == rollup.id for member in members)
        and (rollup.starts_on, rollup.ends_on) == (days[0], days[-1])
        and list(map(_content, sentences[rollup.id])) == list(map(_content, written))
    ):
        return False
    rollup = rollup or TimelineEvent(store=store, kind=Kind.ROLLUP, period=period)
    rollup.starts_on, rollup.ends_on = days[0], days[-1]
    rollup.said_at = rollup.confirmed_at = members[0].said_at
    rollup.save()
    store.events.filter(id__in=[member.id for member in members]).update(rolled_into=rollup)
    rollup.sentences.all().delete()
    for order, sentence in enumerate(written):
        sentence.store, sentence.event, sentence.order = store, rollup, order
    Sentence.objects.bulk_create(written)
    _cite(rollup, written, members)
    rewrite_summaries([rollup.id])
    return True


def _about(sentence: Sentence) -> UUID | None:
    return sentence.about_fact_id or sentence.about_event_id


def _content(sentence: Sentence) -> tuple[object, ...]:
    return sentence.text, sentence.rests_on_id, _about(sentence)


def _tells_of(sentence: Sentence, items: Sequence[Item]) -> bool:
    terms = set(content_terms(topic_of(sentence.text))) if items else set()
    return any(
        _about(sentence) == item.id
        or terms.issubset(content_terms(item.text))
        or says_the_same(sentence.text, item.text)
        for item in items
    )


def _retold(retelling: Retelling) -> Sentence:
    item = retelling.item
    about = {"about_fact" if isinstance(item, ProfileFact) else "about_event": item}
    return Sentence(text=retelling.text, salience=item.salience, **about)


def _repeated(sentence: Sentence) -> Sentence:
    return Sentence(
        text=sentence.text,
        salience=sentence.salience,
        rests_on=sentence,
        about_fact_id=sentence.about_fact_id,
        about_event_id=sentence.about_event_id,
    )


def _cite(rollup: TimelineEvent, written: Sequence[Sentence], members: Sequence[TimelineEvent]) -> None:
    """Only words of its own conversations, since deleting a roll-up deletes the words that it cites."""
    repeats = {each.rests_on_id: each for each in written if each.rests_on_id}
    retold = {_about(each): each for each in written if not each.rests_on_id}
    of_items = Q(fact__in=list(retold)) | Q(event__in=list(retold))
    within = Q(turn__conversation__in=[member.conversation_id for member in members], withdrawn=False)
    Source.objects.bulk_create(
        Source(
            store=rollup.store,
            turn_id=source.turn_id,
            start=source.start,
            end=source.end,
            event=rollup,
            sentence=repeats[source.sentence_id] if source.sentence_id else retold[owner_of(source)],
        )
        for source in Source.objects.filter(Q(sentence__in=list(repeats)) | of_items & within)
    )


def _day(event: TimelineEvent) -> date:
    return event.starts_on or event.said_at.date()
