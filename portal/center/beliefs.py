"""Facts and events as the person sees them: each with its words and its earlier values."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from uuid import UUID

from django.db.models import F, Q
from django.db.models.functions import Substr
from django.utils import timezone
from django.utils.text import Truncator

from memory.context import followups
from memory.forgetting.contents import Item
from memory.models import Basis, Form, Origin, ProfileFact, Source, Store, TimelineEvent, Turn
from portal.center.access import own_events, own_facts
from portal.common.conversations import Piece, pieces_of_excerpt
from portal.common.wording import note_for_person

UNFOLDED = 5
# Beside a belief in a list. The rest are on its own page.
QUOTES_LISTED = 3
EARLIER_LISTED = 2
QUOTE_CHARACTERS = 280


@dataclass(frozen=True)
class SourceQuote:
    quote: str
    start: int
    struck: list[list[int]]
    expired: bool
    role: str
    said_at: datetime
    conversation_id: UUID
    position: int

    @property
    def pieces(self) -> list[Piece]:
        return pieces_of_excerpt(self.quote, self.start, self.struck)

    @property
    def opening(self) -> list[Piece]:
        return pieces_of_excerpt(Truncator(self.quote).chars(QUOTE_CHARACTERS), self.start, self.struck)


@dataclass
class Belief:
    item: Item
    pal_name: str
    words: list[SourceQuote] = field(default_factory=list)
    """The person's own come first, in the order said. Empty until `add_words`."""
    earlier: list["Belief"] = field(default_factory=list)
    current: bool = True
    overridden: bool = False
    is_open: bool = False
    """Whether it would be asked about, leaving aside the person's choice."""
    is_ahead: bool = False
    group_tag: str = ""

    @cached_property
    def text(self) -> str:
        said = " ".join(words.quote for words in self.words[:QUOTES_LISTED] if words.role == Turn.Role.USER)
        return note_for_person(self.item, self.pal_name, said)

    @property
    def more_words(self) -> list[SourceQuote]:
        return self.words[1:QUOTES_LISTED]

    @property
    def latest_earlier(self) -> list["Belief"]:
        return self.earlier[:EARLIER_LISTED]

    @property
    def has_unlisted(self) -> bool:
        return len(self.words) > QUOTES_LISTED or len(self.earlier) > EARLIER_LISTED

    @property
    def kind(self) -> str:
        return "fact" if isinstance(self.item, ProfileFact) else "event"

    @property
    def event(self) -> TimelineEvent:
        assert isinstance(self.item, TimelineEvent)
        return self.item

    @property
    def is_summary(self) -> bool:
        return isinstance(self.item, TimelineEvent) and self.item.kind in TimelineEvent.SUMMARY_KINDS

    @property
    def is_quotation(self) -> bool:
        """Whether its text is the speaker's own words, which then need not be shown again as its source."""
        return self.item.form == Form.QUOTE and self.item.basis == Basis.SAID

    @property
    def day(self) -> date:
        """The day that it is about or, failing that, on which it was said."""
        if isinstance(self.item, ProfileFact):
            return timezone.localdate(self.item.confirmed_at)
        return self.item.starts_on or timezone.localdate(self.item.said_at)


@dataclass(frozen=True)
class BeliefSection:
    title: str
    beliefs: list[Belief]
    part: str = ""
    """What names it to the page that lists all of it."""
    room: int | None = None

    @property
    def listed(self) -> list[Belief]:
        return self.beliefs[: self.room]

    @property
    def overflows(self) -> bool:
        return len(self.listed) < len(self.beliefs)

    @property
    def shown(self) -> list[Belief]:
        # Hiding only one or two behind a click would save no room.
        return self.listed if len(self.listed) <= UNFOLDED + 2 else self.listed[:UNFOLDED]

    @property
    def folded(self) -> list[Belief]:
        return self.listed[len(self.shown) :]


def load_beliefs(store: Store, *, tracked: bool = False) -> list[Belief]:
    """All that is the person's, latest first, in two queries. Earlier values are under the latest.

    Readings, attempts and themes have a page of their own, and come only with `tracked`.
    """
    at = timezone.now().astimezone(store.zone)
    # A note that waits for a group's staff is served to nobody. The person's own correction is still theirs.
    waiting = Q(awaits_approval=True) & ~Q(origin=Origin.CORRECTED)
    facts = (
        own_facts(store)
        .exclude(waiting)
        .annotate(group_tag=F("store__group_tag"), pin_expires_at=F("contradicts__expires_at"))
    )
    events = (
        own_events(store)
        .exclude(kind__in=() if tracked else TimelineEvent.TRACKED_KINDS)
        .exclude(waiting)
        .annotate(group_tag=F("store__group_tag"), offered=followups.offer_count())
    )
    beliefs = [
        Belief(
            fact,
            store.pal.name,
            current=fact.is_current(at),
            group_tag=fact.group_tag,
            overridden=bool(fact.contradicts_id)
            and (fact.pin_expires_at is None or fact.pin_expires_at > at),
        )
        for fact in facts
    ]
    beliefs += [
        Belief(
            event,
            store.pal.name,
            current=not event.superseded,
            is_open=_is_open(event, at, event.offered),
            group_tag=event.group_tag,
        )
        for event in events
    ]
    return _nested(sorted(beliefs, key=lambda b: (b.item.confirmed_at, b.item.text), reverse=True))


def personal(beliefs: Iterable[Belief], kind: str) -> list[Belief]:
    """The facts or the events, without what is shared with groups."""
    return [belief for belief in beliefs if belief.kind == kind and not belief.item.contributor_id]


def _is_open(event: TimelineEvent, at: datetime, offered: int) -> bool:
    state = followups.state(event, at, offered)
    # A PAL follows up with a person, never with a group, and not on what they marked as wrong.
    if event.contributor_id or event.marked_wrong:
        return False
    return state == "waiting" or (state == "asked" and bool(event.recurs_days))


def add_words(store: Store, beliefs: Iterable[Belief]) -> None:
    """Fetch the words of the beliefs that a page shows, and of their earlier values, in one query."""
    wanted = [each for belief in beliefs for each in (belief, *belief.earlier) if not each.is_summary]
    words = _words_by_item(store, [belief.item.id for belief in wanted])
    for belief in wanted:
        belief.words = words.get(belief.item.id, [])


def _words_by_item(store: Store, ids: list[UUID]) -> dict[UUID, list[SourceQuote]]:
    # Cut in the database: a turn may be very long.
    quote = Substr("turn__text", F("start") + 1, F("end") - F("start"))
    sources = Source.objects.shown().filter(Q(fact__in=ids) | Q(event__in=ids), turn__store=store)
    of_turn = (
        f"turn__{name}" for name in ("struck", "expired", "role", "said_at", "conversation_id", "position")
    )
    rows = sources.order_by("-turn__role", "turn__said_at", "turn__order", "start")
    found = defaultdict(list)
    for fact_id, event_id, *words in rows.values_list("fact_id", "event_id", quote, "start", *of_turn):
        found[fact_id or event_id].append(SourceQuote(*words))
    return found


def _nested(beliefs: Sequence[Belief]) -> list[Belief]:
    by_id = {belief.item.id: belief for belief in beliefs}
    latest = []
    for belief in beliefs:
        head = belief
        seen: set[UUID] = set()
        while head.item.replaced_by_id in by_id and head.item.id not in seen:
            seen.add(head.item.id)
            head = by_id[head.item.replaced_by_id]
        if head is belief or head.item.id in seen:
            latest.append(belief)
        else:
            head.earlier.append(belief)
    return latest
