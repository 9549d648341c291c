"""Putting the latest state before the words that it overtook, even if it shares no word with the query."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from memory.language.changes import sounds_like_news
from memory.language.dates import find_dates
from memory.language.vocabulary import is_specific_term
from memory.models import Store, Turn
from memory.search.hits import LONGEST_QUESTION, Hit, Id, excerpt, load_hits
from memory.search.overtaken import Mark, Words, reason_of
from memory.search.periods import find_period
from memory.search.questions import has_cue, has_question, only_asks, subjects
from memory.text.spans import Span

# Only hits this near the top are followed, since each successor takes a place from another hit.
FOLLOWED = 5
SHARE_OF_BEST = 0.6
MOST_STEPS = 60
# Words that are this much of their turn are what the turn was found by.
_MOST_OF_A_TURN = 0.4
_AS_WELL = 0.65

Wanted = Callable[[Hit], bool]


def latest_first(store: Store, hits: Sequence[Hit], text: str, at: datetime, wanted: Wanted) -> list[Hit]:
    """The hits, less history, with what overtook the best of them just before them.

    If the text asks about the past, it comes just after them. Unless it does, or one of the best hits is
    overtaken, this makes no query.
    """
    ordered, looks_back = list(hits), has_cue("looks_back", text)
    if looks_back:
        ordered = _with_predecessor(store, ordered, at, wanted)
    successors = _Successors(store, at, ordered)
    for old in _best(ordered):
        marks = [mark for mark in old.overtaken if mark.successor and _bears_on(text, old, mark)]
        latest = successors.latest(marks) if marks else []
        if not latest:
            continue
        ordered = [_marked_if_echo(hit, old, marks[0], latest[-1]) for hit in ordered]
        shown = {hit.id for hit in ordered}
        served = [hit for hit in latest if wanted(hit)]
        # The first is enough to tell the news. Another that says the same is only moved up.
        served = [hit for hit in served if hit is served[0] or hit.id in shown]
        if looks_back or _is_after_period(latest[0], text, at, store):
            ordered = _put_after(old, served, ordered)
        else:
            ordered = _put_before(old, served, ordered)
    ordered = [hit for hit in ordered if not hit.is_history]
    return ordered if looks_back else _with_news_first(ordered, text)


def _with_news_first(hits: list[Hit], text: str) -> list[Hit]:
    """With nothing to link them, the later of two remarks that match about as well is the safer bet.

    It has to tell of a change, unless the query asks how things are now.
    """
    best = [hit for hit in _best(hits) if hit.score >= _AS_WELL * hits[0].score]
    later = [
        hit
        for hit in best
        if hit.turn
        and hit.turn.role == Turn.Role.USER
        and hit.said_at > hits[0].said_at
        and hit.turn.conversation_id != hits[0].owner.conversation_id
        and not hit.overtaken
        and len(hit.text) <= LONGEST_QUESTION
        and (sounds_like_news(hit.text) or (has_cue("of_the_present", text) and not has_question(hit.text)))
    ]
    if not later or "latest" in hits[0].parts or find_dates(text):
        return hits
    return _put_before(hits[0], [max(later, key=lambda hit: hit.said_at)], hits)


def _best(hits: Sequence[Hit]) -> list[Hit]:
    return [hit for hit in hits[:FOLLOWED] if hit.score >= min(hits[0].score, SHARE_OF_BEST * hits[0].score)]


def _is_after_period(hit: Hit, text: str, at: datetime, store: Store) -> bool:
    period = find_period(text, at.astimezone(store.zone).date())
    return period is not None and hit.said_at.astimezone(store.zone).date() > period.last


def _bears_on(text: str, hit: Hit, mark: Mark) -> bool:
    """A long turn tells of several things, and may have been found for one that still holds."""
    if hit.turn is None or mark.span is None:
        return not hit.is_summary
    words, asked = mark.span.of(hit.turn.text), subjects(text)
    if len(words) >= _MOST_OF_A_TURN * len(hit.turn.text):
        return True
    return 2 * len(asked & subjects(words)) > len(asked & subjects(hit.text))


class _Successors:
    """Follows marks from one successor to the next, and loads nothing twice."""

    def __init__(self, store: Store, at: datetime, known: Sequence[Hit]) -> None:
        self._store, self._at = store, at
        self._hits: dict[Id, Hit | None] = {hit.id: hit for hit in known}
        self._found: dict[Id, list[Hit]] = {}

    def latest(self, marks: Sequence[Mark]) -> list[Hit]:
        """The last in the line, and then the turn behind it or what was learned from it."""
        last: tuple[Hit, Span | None] | None = None
        passed: set[Id] = set()
        while len(passed) < MOST_STEPS and (step := self._step(marks, passed)):
            hit, span = last = step
            passed.add(hit.id)
            marks = [each for each in hit.overtaken if not (span and each.span) or span.overlaps(each.span)]
        if last is None or reason_of(marks) == "disputed":
            return []
        hit, span = last
        if hit.id not in self._found:
            both = (hit, *self._same_words(hit, span))
            self._found[hit.id] = [each for each in both if not each.is_history and each.text]
        return self._found[hit.id]

    def _step(self, marks: Sequence[Mark], passed: Collection[Id]) -> tuple[Hit, Span | None] | None:
        """The successor said last, with a learner's before a guess. An item wins a tie with a turn."""
        marks = [mark for mark in marks if mark.successor and mark.reason != "likely"] or marks
        words = {
            mark.successor.turn_id: mark.successor.span for mark in marks if isinstance(mark.successor, Words)
        }
        items = [mark.successor for mark in marks if isinstance(mark.successor, UUID)]
        found = [hit for hit in self._load([*items, *words]) if hit.id not in passed]
        hit = max(found, key=lambda hit: hit.said_at, default=None)
        if hit is None or hit.turn is None:
            return (hit, None) if hit else None
        span = words[hit.turn.id]
        return replace(hit, text=excerpt(hit.turn, span)), span

    def _same_words(self, hit: Hit, span: Span | None) -> list[Hit]:
        sources = self._store.sources.without_themes().filter(sentence=None)
        if hit.turn and span:
            cited = sources.filter(turn=hit.turn.id, start__lt=span.end, end__gt=span.start)
            ids = [fact or event for fact, event in cited.values_list("fact", "event")]
            return [item for item in self._load(ids) if not item.overtaken]
        # A group's item cites turns in a member's private store, which `load_hits` leaves out.
        own = sources.filter(Q((hit.kind, hit.id)), withdrawn=False, turn__role=Turn.Role.USER)
        return self._load(list(own.order_by("-turn__said_at").values_list("turn", flat=True)[:1]))

    def _load(self, ids: Sequence[Id]) -> list[Hit]:
        missing = [id for id in ids if id not in self._hits]
        items = [id for id in missing if isinstance(id, UUID)]
        turns = [id for id in missing if isinstance(id, int)]
        loaded = load_hits(self._store, self._at, facts=items, turns=turns)
        loaded |= load_hits(self._store, self._at, events=[id for id in items if id not in loaded])
        self._hits |= {id: loaded.get(id) for id in missing}
        return [hit for id in dict.fromkeys(ids) if (hit := self._hits[id])]


def _with_predecessor(store: Store, hits: list[Hit], at: datetime, wanted: Wanted) -> list[Hit]:
    """ "What did I have before the X300?" matches the new turn, and asks for the one that it overtook."""
    best = _best(hits)[:3]
    links = store.overtakings.filter(later__in=[hit.id for hit in best if hit.turn])
    earlier: dict[Id, int] = (
        dict(links.order_by("turn__said_at").values_list("later", "turn")) if best else {}
    )
    for new in best:
        if (id := earlier.get(new.id)) and (old := load_hits(store, at, turns=[id]).get(id)) and wanted(old):
            return _put_before(new, [old], hits, part="earlier")
    return hits


def _put_before(old: Hit, moved: Sequence[Hit], hits: list[Hit], part: str = "latest") -> list[Hit]:
    ids = [hit.id for hit in hits]
    if old.id not in ids:
        return hits
    place = ids.index(old.id)
    while place and _tells_no_state(hits[place - 1]):
        place -= 1
    ranked, above = {hit.id: hit for hit in hits}, set(ids[:place])
    raised = [
        ranked.get(hit.id, hit).raised_to(hits[place].score, part) for hit in moved if hit.id not in above
    ]
    gone = {hit.id for hit in raised}
    return [*hits[:place], *raised, *(hit for hit in hits[place:] if hit.id not in gone)]


def _put_after(old: Hit, moved: Sequence[Hit], hits: list[Hit]) -> list[Hit]:
    ids = [hit.id for hit in hits]
    if old.is_history:
        return hits
    if above := [hit for hit in hits[: ids.index(old.id)] if any(hit.id == each.id for each in moved)]:
        return _put_before(above[0], [old], hits, part="earlier")
    place = ids.index(old.id) + 1
    added = [hit.raised_to(hits[place - 1].score, "latest") for hit in moved if hit.id not in ids]
    return [*hits[:place], *added, *hits[place:]]


def _tells_no_state(hit: Hit) -> bool:
    if hit.turn is None:
        return hit.is_summary
    return only_asks(hit.text) or (hit.turn.role == Turn.Role.ASSISTANT and bool(hit.overtaken))


def _marked_if_echo(hit: Hit, old: Hit, mark: Mark, latest: Hit) -> Hit:
    """The PAL repeats what it was told, and its repeats are overtaken with the words that they repeat."""
    if hit.turn is None or hit.overtaken or not old.said_at <= hit.said_at < latest.said_at:
        return hit
    said = " ".join(_pals_words(hit))
    was = mark.span.of(old.turn.text) if old.turn and mark.span else old.text
    stale = set(filter(is_specific_term, subjects(was) - subjects(latest.text)))
    shared = stale & subjects(said)
    echoes = shared and 2 * len(shared) >= len(stale) and len(hit.text) <= LONGEST_QUESTION
    return replace(hit, overtaken=(Mark(mark.reason, None, mark.successor),)) if echoes else hit


def _pals_words(hit: Hit) -> Iterator[str]:
    """Its own, or those of the question that a bare answer takes up."""
    if hit.turn and hit.turn.role == Turn.Role.ASSISTANT:
        yield hit.text
    elif hit.before and hit.before.role == Turn.Role.ASSISTANT and not subjects(hit.text):
        yield hit.before.served_text
