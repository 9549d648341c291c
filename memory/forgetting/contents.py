"""What a store holds, read as far as one plan needs it. A long history is never loaded whole."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.expressions import RawSQL

from memory.forgetting.word_index import WordIndex
from memory.models import ProfileFact, Sentence, Source, Store, TimelineEvent, Turn
from memory.text.spans import Span, merge

Item = ProfileFact | TimelineEvent
Cuts = dict[int, list[Span]]
"""Spans by turn id."""


def lines_of(turns: Sequence[Turn]) -> list[tuple[str, str]]:
    return [(turn.role, turn.text) for turn in turns]


def is_tracked(item: Item) -> bool:
    return isinstance(item, TimelineEvent) and item.is_tracked


def owner_of(source: Source) -> UUID:
    owner = source.fact_id or source.event_id
    assert owner is not None
    return owner


def stamp_of(rows: QuerySet[Any]) -> dict[str, Any]:
    # xmin is the transaction that last wrote a row.
    written = Sum(RawSQL("xmin::text::bigint", ()), output_field=Count.output_field)
    return rows.aggregate(rows=Count("*"), written=written)


class StoreContents:
    """A person's store with what they contributed to groups, or a group's store.

    It may be read outside the store's lock, so an id that it gave out can be gone when it is loaded.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.turns: dict[int, Turn] = {}
        """Those that have been loaded."""
        self._items: dict[UUID, Item] = {}
        self._sources_in: dict[int, list[Source]] = {}
        self._sources_of: dict[UUID, list[Source]] = {}
        self._within = Q(store=store) | Q(contributor=store)

    def __getstate__(self) -> dict[str, Any]:
        """A plan comes back from a helper process without the word indexes, which hold the whole store."""
        return {name: value for name, value in vars(self).items() if not isinstance(value, WordIndex)}

    @property
    def facts(self) -> QuerySet[ProfileFact]:
        return ProfileFact.objects.filter(self._within).order_by("valid_from", "id")

    @property
    def events(self) -> QuerySet[TimelineEvent]:
        """Without the summaries, or the themes: those follow their sources when a plan is applied."""
        events = TimelineEvent.objects.without_summaries().exclude(kind=TimelineEvent.Kind.THEME)
        return events.filter(self._within).order_by("said_at", "id")

    @cached_property
    def turn_words(self) -> WordIndex[int]:
        """In the order of each conversation."""
        return WordIndex(self.store.turns.order_by("conversation_id", "order").values_list("id", "text"))

    @cached_property
    def item_words(self) -> WordIndex[UUID]:
        return WordIndex(chain(self.facts.values_list("id", "text"), self.events.values_list("id", "text")))

    @cached_property
    def points_alike(self) -> dict[tuple[str, ...], list[UUID]]:
        """Readings and attempts that differ only in value or outcome. The key starts with their name."""
        points = self.events.filter(kind__in=TimelineEvent.POINT_KINDS)
        alike = defaultdict(list)
        for id, *wording in points.values_list("id", "name", "given_name", "helped_by"):
            alike[tuple(wording)].append(id)
        return alike

    @cached_property
    def sentence_words(self) -> WordIndex[int]:
        return WordIndex(self.store.sentences.order_by().values_list("id", "text"))

    def stamp(self) -> list[dict[str, Any]]:
        """It differs once a row that a plan reads has been added, changed or deleted."""
        tables: list[QuerySet[Any]] = [
            self.store.turns.all(),
            self.store.sources.all(),
            self.store.sentences.all(),
            self.facts,
            self.events,
        ]
        return list(map(stamp_of, tables))

    def load_turns(self, ids: Iterable[int]) -> list[Turn]:
        ids = list(ids)
        if missing := set(ids) - self.turns.keys():
            self.turns |= self.store.turns.order_by().in_bulk(missing)
        return [self.turns[id] for id in ids if id in self.turns]

    def load_conversation(self, conversation_id: UUID, after: int = -1) -> list[Turn]:
        """Its turns whose order is past `after`."""
        turns = self.store.turns.filter(conversation=conversation_id, order__gt=after)
        return self.load_turns(turns.values_list("id", flat=True))

    def stretches(self, turn_ids: Iterable[int], before: int, after: int) -> list[list[Turn]]:
        """Runs of consecutive turns that take in these, and as many around each."""
        index, wanted = self.turn_words, set(turn_ids)
        rows = (index.row_of[id] for id in wanted if id in index.row_of)
        runs = [
            index.ids[start:end]
            for start, end in merge(Span(max(r - before, 0), r + after + 1) for r in rows)
        ]
        self.load_turns(chain(*runs))
        found = (
            list(turns)
            for run in runs
            for _, turns in groupby(self.load_turns(run), lambda turn: turn.conversation_id)
        )
        return [turns for turns in found if any(turn.id in wanted for turn in turns)]

    def load_items(self, ids: Iterable[UUID]) -> list[Item]:
        """Facts and events, with their sources. The id of a summary gives nothing."""
        ids = list(dict.fromkeys(ids))
        if missing := set(ids) - self._items.keys():
            self._items |= self.facts.in_bulk(missing) | self.events.in_bulk(missing)
        self._load_sources(ids)
        return [self._items[id] for id in ids if id in self._items]

    def load_sentences(self, ids: Iterable[int | None]) -> list[Sentence]:
        return list(self.store.sentences.filter(id__in=set(ids) - {None}).order_by("id"))

    def sources_in(self, turn_ids: Iterable[int]) -> list[Source]:
        ids = list(turn_ids)
        if missing := set(ids) - self._sources_in.keys():
            self._sources_in |= {id: [] for id in missing}
            for source in Source.objects.without_themes().filter(turn__in=missing):
                self._sources_in[source.turn_id].append(source)
        return [source for id in ids for source in self._sources_in[id]]

    def sources_of(self, item: Item) -> list[Source]:
        """Their turns are in `turns`."""
        self._load_sources([item.id])
        return self._sources_of[item.id]

    def sources_of_sentences(self, sentences: Iterable[Sentence]) -> dict[int | None, list[Source]]:
        found = defaultdict(list)
        for source in self._with_turns(Q(sentence__in=[sentence.id for sentence in sentences])):
            found[source.sentence_id].append(source)
        return found

    def quotes_of(self, item: Item) -> list[str]:
        """The person's own words behind the item, as far as the transcripts remain."""
        turns = ((source, self.turns[source.turn_id]) for source in self.sources_of(item))
        return [source.span.of(turn.text) for source, turn in turns if turn.role == "user" and turn.text]

    def versions_before(self, item: Item) -> Iterator[Item]:
        seen, newer = {item.id}, [item.id]
        while newer:
            rows = self.facts if isinstance(item, ProfileFact) else self.events
            newer = list(rows.filter(replaced_by__in=newer).exclude(id__in=seen).values_list("id", flat=True))
            seen.update(newer)
            yield from self.load_items(newer)

    def versions_after(self, item: Item) -> list[Item]:
        later: list[Item] = []
        while item.replaced_by_id and (found := self.load_items([item.replaced_by_id])):
            if (item := found[0]) in later:
                break
            later.append(item)
        return later

    def _load_sources(self, ids: Iterable[UUID]) -> None:
        if missing := set(ids) - self._sources_of.keys():
            self._sources_of |= {id: [] for id in missing}
            for source in self._with_turns(Q(fact__in=missing) | Q(event__in=missing)):
                self._sources_of[owner_of(source)].append(source)

    def _with_turns(self, which: Q) -> list[Source]:
        sources = list(Source.objects.filter(which))
        self.load_turns(source.turn_id for source in sources)
        return [source for source in sources if source.turn_id in self.turns]
