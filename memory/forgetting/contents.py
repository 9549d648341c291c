"""Everything that a store holds, loaded once so that forgetting can be planned in memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db.models import Q

from memory.models import ProfileFact, Source, Store, TimelineEvent, Turn
from memory.text.spans import Span

Item = ProfileFact | TimelineEvent
Cuts = dict[int, list[Span]]
"""Spans by turn id."""


def lines_of(turns: Sequence[Turn]) -> list[tuple[str, str]]:
    return [(turn.role, turn.text) for turn in turns]


class StoreContents:
    """A person's store with what they contributed to groups, or a group's store."""

    def __init__(self, store: Store) -> None:
        self.store = store
        within = Q(store=store) | Q(contributor=store)
        self.facts = list(ProfileFact.objects.filter(within).order_by("valid_from", "id"))
        self.events = list(TimelineEvent.objects.filter(within).order_by("said_at", "id"))
        self.sentences = list(store.sentences.all())
        self.turns = {turn.id: turn for turn in store.turns.order_by("conversation_id", "order")}
        self.conversations: dict[UUID, list[Turn]] = defaultdict(list)
        for turn in self.turns.values():
            self.conversations[turn.conversation_id].append(turn)
        self.sources = list(Source.objects.filter(turn__store=store))
        self._by_item: dict[UUID | None, list[Source]] = defaultdict(list)
        for source in self.sources:
            self._by_item[source.fact_id or source.event_id].append(source)

    @property
    def items(self) -> list[Item]:
        """The facts, and the events that are not summaries."""
        return [*self.facts, *(e for e in self.events if e.kind not in TimelineEvent.SUMMARY_KINDS)]

    def sources_of(self, item: Item) -> list[Source]:
        return self._by_item.get(item.id, [])

    def quotes_of(self, item: Item) -> list[str]:
        """The person's own words behind the item, as far as the transcripts remain."""
        turns = ((source, self.turns[source.turn_id]) for source in self.sources_of(item))
        return [source.span.of(turn.text) for source, turn in turns if turn.role == "user" and turn.text]

    def versions_before(self, item: Item) -> Iterator[Item]:
        seen, waiting = {item.id}, [item.id]
        items = self.items
        while waiting:
            newer = waiting.pop()
            for older in items:
                if older.replaced_by_id == newer and older.id not in seen:
                    seen.add(older.id)
                    waiting.append(older.id)
                    yield older

    def versions_after(self, item: Item) -> list[Item]:
        by_id = {other.id: other for other in self.items}
        later: list[Item] = []
        while item.replaced_by_id in by_id and by_id[item.replaced_by_id] not in later:
            item = by_id[item.replaced_by_id]
            later.append(item)
        return later
