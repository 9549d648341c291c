"""Finding talk by when it took place: "what did we talk about on Tuesday?", "where did we leave off?"."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import chain, zip_longest
from uuid import UUID

import numpy as np
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Length

from memory.language.dates import DatePhrase, find_dates
from memory.models import Store, TimelineEvent, Turn
from memory.search.hits import Hit, Id, load_hits
from memory.search.keywords import keywords
from memory.search.periods import period_of
from memory.search.questions import CUES, WORDS, has_cue, only_asks, subjects
from memory.search.ranking import Ranking
from memory.text import spans
from memory.text.spans import Span

MOST_CONVERSATIONS = 10
# Of what was said on the day about a named subject, this many blocks go first if they score this well.
MOST_RAISED = 3
SHARE_OF_BEST = 0.5
NEAR_ENOUGH = 0.25

_EXACT_FORMS = ("near", "weekday", "calendar", "slashed")
_POSSESSIVE = re.compile(r"(?<=day|ght|eek|nth|ing)'s\b")
_NO_SUBJECT = frozenset(keywords(" ".join(WORDS["no_subject"])))


@dataclass(frozen=True)
class TalkAsked:
    """With no bounds, it is the last conversation."""

    since: datetime | None = None
    until: datetime | None = None
    has_subject: bool = False


def talk_asked_for(
    text: str, at: datetime, zone: tzinfo, since: datetime | None = None, until: datetime | None = None
) -> TalkAsked | None:
    """None unless the text asks what was said at some time. `since` and `until` stand in for a date."""
    text = _POSSESSIVE.sub("", text.replace("’", "'"))
    phrases = find_dates(text)
    of_talk, of_last = has_cue("talking", text), has_cue("last_talk", text)
    if not (of_talk or of_last or phrases) or has_cue("talk_to_come", text):
        return None
    rest = spans.blank(text, [Span(phrase.start, phrase.end) for phrase in phrases])
    for cue in ("last_talk", "talking"):
        rest = CUES[cue].sub(" ", rest)
    has_subject = bool(subjects(rest) - _NO_SUBJECT)
    if has_subject:
        phrases = [phrase for phrase in phrases if phrase.form in _EXACT_FORMS and of_talk]
    elif not of_talk and set(keywords(rest)) - {"happen"}:
        return None
    today = at.astimezone(zone).date()
    if days := next(filter(None, (_days(phrase, today) for phrase in phrases)), None):
        bounds = (datetime.combine(days[0], time.min, zone), datetime.combine(days[1], time.max, zone))
        return TalkAsked(*bounds, has_subject)
    if has_subject or phrases:
        return None
    return TalkAsked(since, until) if of_last or since or until else None


def _days(phrase: DatePhrase, today: date) -> tuple[date, date] | None:
    period = period_of(phrase, today)
    if period is None or period.first > today:
        return None
    # "Three days ago" is one day, and "two weeks ago" is thereabouts.
    slack = timedelta(days=int(period.slack) if phrase.form == "distance" and period.slack > 1 else 0)
    return period.first - slack, period.last + slack


def talk_of(
    store: Store,
    asked: TalkAsked,
    at: datetime,
    *,
    limit: int,
    roles: Sequence[str],
    summaries: bool = True,
    asking: UUID | None = None,
) -> list[Hit]:
    """The gist of each conversation first, and then the rest. `asking` is the conversation to leave out."""
    turns = store.turns.filter(held=False, expired=False)
    written = store.events.filter(kind=TimelineEvent.Kind.CONVERSATION)
    calls = store.conversations.filter(turn_count__gt=0).exclude(Q(id=asking)).order_by("-started_at")
    if asked.since or asked.until:
        within = Q(said_at__gte=asked.since) if asked.since else Q()
        within &= Q(said_at__lte=asked.until) if asked.until else Q()
        turns = turns.filter(within)
        calls = calls.filter(id__in=store.turns.filter(within).values("conversation"))[:MOST_CONVERSATIONS]
    else:
        calls = calls.filter(started_at__lte=at)[:1]
    call_ids = list(calls.values_list("id", flat=True))
    summary_of = dict(written.filter(conversation__in=call_ids).values_list("conversation", "id"))
    weightiest = {role: _weightiest(turns.filter(role=role), call_ids, limit) for role in roles}
    ids = _in_order(call_ids, summary_of if summaries else {}, list(weightiest.values()))[: 2 * limit + 4]
    loaded = load_hits(
        store,
        at,
        events=[id for id in ids if isinstance(id, UUID)],
        turns=[id for id in ids if isinstance(id, int)],
    )
    hits = [loaded[id] for id in ids if id in loaded and not loaded[id].is_history]
    # Greetings and the PAL's questions come last, and only if there is room.
    return sorted(hits, key=_is_chatter)[:limit]


def _is_chatter(hit: Hit) -> bool:
    by_pal = hit.turn is not None and hit.turn.role == Turn.Role.ASSISTANT
    return not subjects(hit.text) or (by_pal and only_asks(hit.text))


def _weightiest(turns: QuerySet[Turn], call_ids: Sequence[UUID], limit: int) -> dict[UUID, list[int]]:
    """Each conversation's turns: those that most was learned from, and then the longest."""
    weighed = turns.filter(conversation__in=call_ids).annotate(
        learned=Count("sources", filter=Q(sources__sentence=None))
    )
    found: dict[UUID, list[int]] = defaultdict(list)
    for call, id in weighed.order_by("-learned", Length("text").desc(), "id").values_list(
        "conversation", "id"
    ):
        if len(found[call]) < limit:
            found[call].append(id)
    return found


def _in_order(
    call_ids: Sequence[UUID], summary_of: dict[UUID, UUID], by_role: Sequence[dict[UUID, list[int]]]
) -> list[Id]:
    """The conversations take turns, so that a long one does not crowd out a short one."""
    rounds = [
        [id for ids in zip_longest(*(turns[call] for call in call_ids)) for id in ids if id]
        for turns in by_role
    ]
    turns: list[Id] = list(chain(*rounds))
    # One or two conversations are best told by the person's own words. More need their summaries.
    lead = len(call_ids) if len(call_ids) <= 2 else 0
    return [*turns[:lead], *(summary_of[call] for call in call_ids if call in summary_of), *turns[lead:]]


def with_day_first(ranking: Ranking, asked: TalkAsked) -> Ranking:
    """The best that was said on the day goes above all else."""
    if asked.since is None or asked.until is None:
        return ranking
    said_at, total = ranking.headers["said_at"], ranking.total
    chosen = (said_at >= asked.since.timestamp()) & (said_at <= asked.until.timestamp())
    chosen &= (total >= SHARE_OF_BEST * total.max()) & ~(ranking.similarity < NEAR_ENOUGH)
    rows = np.flatnonzero(chosen)[np.argsort(-total[chosen])[:MOST_RAISED]]
    if not len(rows):
        return ranking
    gain = np.zeros(len(total))
    gain[rows] = total.max() - total[rows].min() + 0.01
    return replace(ranking, parts=ranking.parts | {"day": gain}, total=total + gain)
