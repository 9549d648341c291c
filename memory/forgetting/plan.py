"""What one act of forgetting takes. A preview shows a plan; `applying.apply_plan` applies it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from memory.forgetting.contents import Cuts, Item, StoreContents, is_tracked, lines_of, owner_of
from memory.forgetting.mentions import find_mentions, mentions, quotation_mentions, signature_of_quotation
from memory.forgetting.term_signatures import Signature, signature_of
from memory.language.quotations import lead_of, own_words, unframed
from memory.language.terms import content_terms, words
from memory.models import (
    Basis,
    Conversation,
    Form,
    Origin,
    PinnedMemory,
    ProfileFact,
    Sentence,
    Source,
    TimelineEvent,
    Turn,
)
from memory.text import markers, spans
from memory.text.spans import Span

TurnFilter = Callable[[Turn], bool]

Finder = Callable[[Sequence[Turn]], Mapping[int, Sequence[Span]]]
"""Gives the spans to cut in a stretch of turns, by their place in it."""

# Weighing a quotation's words takes the embedder, which is too slow where much of a store goes at once.
_MOST_WEIGHED = 20
# How many turns apart the words of one mention can lie: "Do you have pets?" "A cat." "Her name?" "Juno."
_MENTION_TURNS = 3
_SOMEONE = frozenset({"he", "she", "they", "his", "her", "their", "him", "them"})


def any_turn(turn: Turn) -> bool:
    return True


@dataclass(frozen=True)
class Related:
    """Something that is probably about the same thing. It stays unless it is chosen."""

    ref: str
    text: str
    owner: Item | Sentence | Turn
    span: Span | None = None
    """Which words, if it is part of a turn."""

    @property
    def kind(self) -> str:
        kinds = {ProfileFact: "fact", TimelineEvent: "event", Sentence: "summary_sentence", Turn: "words"}
        return kinds[type(self.owner)]


class Plan:
    def __init__(self, contents: StoreContents) -> None:
        self.contents = contents
        self.store = contents.store
        self.cuts: Cuts = defaultdict(list)
        self.items: dict[UUID, Item] = {}
        self.sentences: dict[int, Sentence] = {}
        self.lost_sources: list[Source] = []
        self.signatures: list[Signature] = []
        self.guards: list[Signature] = []
        """With `signatures`, what a late transcript is screened for. Too loose to search a store by."""
        self.withholds_name = False
        """Whether the PAL is no longer to be told the name on the participant record."""
        self.staying_pins: list[PinnedMemory] = []
        """Pins that speak of the same thing. They stay, and the person is told so."""
        self.statements: list[str] = []
        """The thing in a few wordings, by which to find what is related to it."""
        self.related: list[Related] = []
        """Filled in for a preview. None of it goes."""
        self.kept: dict[UUID, Item] = {}
        """Items that would go, but that the person chose to keep."""
        self.lookalikes: list[Item] = []
        """Items that share its key word, and are about someone or something else. They are only offered."""
        self.names: list[str] = []
        """The people and places that a topic covers too."""
        self.unread_turns = 0
        """How many turns of a long history have yet to be read for a topic's meaning."""
        self.conversation: Conversation | None = None
        """One that goes whole. Its turns are not in `cuts`."""
        self.twins: list[Plan] = []
        """For a group's item, the plans that take it from the other members who said it."""
        self.dependents: set[UUID] = set()
        """Other members' events that have their words from one that goes. The database deletes them."""
        self._signatures: dict[tuple[object, ...], Signature] = {}

    @property
    def facts(self) -> list[ProfileFact]:
        return [item for item in self.items.values() if isinstance(item, ProfileFact)]

    @property
    def events(self) -> list[TimelineEvent]:
        return [item for item in self.items.values() if isinstance(item, TimelineEvent)]

    @property
    def passages(self) -> list[tuple[Turn, str]]:
        """The saved words that would go, each with its turn, oldest first."""
        turns = sorted((self.contents.turns[i] for i in self.cuts), key=lambda t: (t.said_at, t.order))
        found = ((turn, span.of(turn.text)) for turn in turns for span in spans.merge(self.cuts[turn.id]))
        return [(turn, words) for turn, words in found if words]

    @property
    def summary_sentences(self) -> list[Sentence]:
        """The sentences that would go, without their repeats in roll-ups."""
        return [sentence for sentence in self.sentences.values() if sentence.rests_on_id is None]

    @property
    def guarded(self) -> list[Signature]:
        return list(dict.fromkeys([*self.signatures, *self.guards]))

    def counts(self) -> dict[str, int]:
        return {
            "facts": len(self.facts),
            "events": len(self.events),
            "sentences": len(self.summary_sentences),
            "passages": len(self.passages),
        }

    def signature(self, item: Item, keep: str = "") -> Signature:
        subject = item.subject if isinstance(item, ProfileFact) else ""
        quotes, keep = self.contents.quotes_of(item), unframed(keep)
        if introduced := self.terms_of(self._introductions(item)):
            keep = f"{keep} {lead_of(item.text)}"
            quotes = [quote for quote in quotes if not introduced.issuperset(content_terms(quote))]
        key = (item.form, item.text, subject, keep, *sorted(set(quotes)))
        if key in self._signatures:
            return self._signatures[key]
        if item.form == Form.QUOTE:
            weigh = len(self.items) <= _MOST_WEIGHED
            signature = signature_of_quotation(
                item.text, subject=subject, quotes=quotes, keep=keep, weigh_words=weigh
            )
        else:
            signature = signature_of(item.text, subject=subject, quotes=quotes, keep=keep)
        return self._signatures.setdefault(key, signature)

    def mentioning_items(self) -> list[Item]:
        """The items that state what the plan's signatures stand for."""
        return [
            item
            for item in self.contents.load_items(self.contents.item_words.stating(self.signatures))
            if (quotation_mentions if item.form == Form.QUOTE else mentions)(self.signatures, item.text)
        ]

    def mentioning_sentences(self, signatures: Sequence[Signature]) -> list[Sentence]:
        found = self.contents.load_sentences(self.contents.sentence_words.stating(signatures))
        return [sentence for sentence in found if mentions(signatures, sentence.text)]

    def take(self, item: Item, signature: Signature | None = None) -> None:
        """Plan to delete the item and the words that it was learned from."""
        self.items[item.id] = item
        self.cut_sources(item, signature)

    def take_all(self, items: Sequence[Item]) -> None:
        self.items |= {item.id: item for item in items}
        # One query for them all.
        self.contents.sources_in(s.turn_id for item in items for s in self.contents.sources_of(item))
        for item in items:
            self.cut_sources(item)

    def cut_sources(self, item: Item, signature: Signature | None = None) -> None:
        for turn_id, own in self._own_words(item, signature):
            self.cuts[turn_id] += own

    def cut(self, turns: Sequence[Turn], found: Mapping[int, Iterable[Span]], allowed: TurnFilter) -> None:
        for index, found_spans in found.items():
            if allowed(turns[index]):
                self.cuts[turns[index].id] += found_spans

    def cut_around(
        self, turn_ids: Iterable[int], find: Finder, allowed: TurnFilter, *, before: int, reach: int
    ) -> None:
        """Cut what `find` finds near these turns, reading on while it is within `reach` of the end."""
        found: Cuts = {}
        wanted, read = set(turn_ids), set()
        while True:
            further = set()
            for turns in self.contents.stretches(wanted, before, 2 * reach):
                if (ends := (turns[0].id, turns[-1].id)) not in read and any(map(allowed, turns)):
                    read.add(ends)
                    found |= {turns[index].id: list(cut) for index, cut in find(turns).items()}
                    further |= {turn.id for turn in turns[-reach:] if turn.id in found}
            if further <= wanted:
                break
            wanted |= further
        for turn in filter(allowed, self.contents.load_turns(found)):
            self.cuts[turn.id] += found[turn.id]

    def cut_mentions(self, signatures: Sequence[Signature], allowed: TurnFilter = any_turn) -> None:
        signatures = list(dict.fromkeys(signatures))

        def find(turns: Sequence[Turn]) -> dict[int, list[Span]]:
            known = {index: self.cuts[turn.id] for index, turn in enumerate(turns) if turn.id in self.cuts}
            return find_mentions(signatures, lines_of(turns), known=known)

        if signatures:
            stating = self.contents.turn_words.stating(signatures, _MENTION_TURNS)
            self.cut_around([*stating, *self.cuts], find, allowed, before=_MENTION_TURNS, reach=2)

    def take_sentences(self, sentences: Iterable[Sentence]) -> None:
        self.sentences |= {sentence.id: sentence for sentence in sentences}

    def take_sentences_said(self, sentences: Iterable[Sentence], allowed: TurnFilter) -> None:
        """Those that rest on allowed turns alone. A roll-up's sentence goes with the one that it repeats."""
        own = [each for each in sentences if each.rests_on_id is None]
        sources, turns = self.contents.sources_of_sentences(own), self.contents.turns
        self.take_sentences(each for each in own if all(allowed(turns[s.turn_id]) for s in sources[each.id]))

    def spare(self, sources: Iterable[Source]) -> None:
        """Cancel any planned cut that reaches into these words."""
        for source in sources:
            if source.turn_id in self.cuts:
                self.cuts[source.turn_id] = [
                    c for c in self.cuts[source.turn_id] if not c.overlaps(source.span)
                ]

    def keep(self, items: Iterable[Item]) -> None:
        """Leave these items, and the words that they were learned from. Call it after the last cut."""
        for item in items:
            self.kept[item.id] = item
            self._put_back(item)

    def leave(self, lookalikes: Sequence[Item]) -> None:
        """As `keep`, but they may yet be chosen."""
        self.lookalikes += lookalikes
        for item in lookalikes:
            self._put_back(item)
        ids = {item.id for item in lookalikes}
        theirs = {id for id, s in self.sentences.items() if (s.about_fact_id or s.about_event_id) in ids}
        self.sentences = {id: s for id, s in self.sentences.items() if theirs.isdisjoint((id, s.rests_on_id))}

    def _put_back(self, item: Item) -> None:
        self.items.pop(item.id, None)
        for turn_id, own in self._own_words(item, None):
            if turn_id in self.cuts:
                text, left = self.contents.turns[turn_id].text, spans.without(self.cuts[turn_id], own)
                self.cuts[turn_id] = [span for span in left if markers.has_words(span.of(text))]

    def complete(self) -> "Plan":
        """Add the items and summary sentences whose sources are among the words to be cut."""
        self.cuts = defaultdict(list, {turn: spans.merge(cut) for turn, cut in self.cuts.items() if cut})
        touched = list(filter(self.touches, self.contents.sources_in(self.cuts)))
        self.take_sentences(self.contents.load_sentences(source.sentence_id for source in touched))
        for item in self.contents.load_items(owner_of(s) for s in touched if s.sentence_id is None):
            if item.id not in self.items and item.id not in self.kept:
                self._take_or_keep(item)
        return self

    def with_all_of(self, others: Iterable["Plan"]) -> "Plan":
        """For saying what went in several steps. The result is not to be applied."""
        for other in others:
            self.items |= other.items
            self.sentences |= other.sentences
            self.dependents |= other.dependents
            for id in other.cuts.keys() - self.cuts.keys():
                self.cuts[id], self.contents.turns[id] = other.cuts[id], other.contents.turns[id]
        return self

    def note_pins(self, about: Callable[[str], bool]) -> None:
        self.staying_pins = [
            pin for pin in self.store.pins.all() if pin in self.staying_pins or about(pin.text)
        ]

    def needs_sources(self, item: Item, lost: Sequence[Source]) -> bool:
        """Whether the item's text has details that only the `lost` sources gave."""
        left = [source for source in self.contents.sources_of(item) if source not in lost]
        return not (self.terms_of(lost) - self.terms_of(left)).isdisjoint(content_terms(unframed(item.text)))

    def terms_of(self, sources: Iterable[Source]) -> set[str]:
        turns = self.contents.turns
        return {term for s in sources for term in content_terms(s.span.of(turns[s.turn_id].text))}

    def _take_or_keep(self, item: Item) -> None:
        """Delete an item whose sources are all cut. If some are left, it loses only the cut ones."""
        sources = self.contents.sources_of(item)
        lost = [source for source in sources if self.touches(source) and not self._still_backs(source, item)]
        if not lost:
            return
        speaker = item.by if isinstance(item, TimelineEvent) else "user"
        left = [s for s in sources if s not in lost and self.contents.turns[s.turn_id].role == speaker]
        # An item that loses a detail is reworded as a quotation of its remaining sources. A group's item, an
        # observation or a tracked event may not be a quotation, so it is deleted instead.
        unquotable = item.contributor_id or item.basis == Basis.OBSERVED or is_tracked(item)
        stranded = bool(unquotable) and self.needs_sources(item, lost)
        if (left and not stranded) or item.origin != Origin.LEARNED:
            self.lost_sources += lost
        else:
            self.items[item.id] = item

    def touches(self, source: Source) -> bool:
        return any(cut.overlaps(source.span) for cut in self.cuts.get(source.turn_id, ()))

    def _still_backs(self, source: Source, item: Item) -> bool:
        """Whether enough of the source is left, after the planned cuts, to support the item."""
        turn = self.contents.turns[source.turn_id]
        if turn.expired:
            return True
        stated = set(content_terms(unframed(item.text)))
        before = stated.intersection(content_terms(source.span.of(turn.text)))
        after = stated.intersection(content_terms(source.span.of(spans.blank(turn.text, self.cuts[turn.id]))))
        # A quotation holds the words themselves, so it cannot outlive any of them.
        return after == before if item.form == Form.QUOTE else 2 * len(after) > len(before)

    def _own_words(self, item: Item, signature: Signature | None) -> list[tuple[int, list[Span]]]:
        """The spans of the item's sources, each with its turn's id."""
        sources = self.contents.sources_of(item)
        self.contents.sources_in(source.turn_id for source in sources)
        return [
            (
                source.turn_id,
                self._narrowed(source, signature or self.signature(item))
                if self._is_shared(source)
                else [source.span],
            )
            for source in sources
            if source not in self._introductions(item)
        ]

    def _introductions(self, item: Item) -> list[Source]:
        """Of About “My son is nine”: “He wets the bed”, the first sentence, if another item rests on it."""
        lead, own = set(content_terms(lead_of(item.text))), own_words(item.text)
        if not lead or _SOMEONE.isdisjoint(word.partition("'")[0] for word in words(own)):
            return []
        told = set(content_terms(own)) - lead
        return [
            source
            for source in self.contents.sources_of(item)
            if told and told.isdisjoint(self.terms_of([source])) and self._is_shared(source)
        ]

    def _narrowed(self, source: Source, signature: Signature) -> list[Span]:
        """Of a source that another item cites too, only the mention."""
        turn = self.contents.turns[source.turn_id]
        quote = source.span.of(turn.text)
        inner = mentions([signature], quote) and find_mentions([signature], [(turn.role, quote)]).get(0)
        return [Span(source.start + s.start, source.start + s.end) for s in inner] if inner else [source.span]

    def _is_shared(self, source: Source) -> bool:
        return any(
            other.sentence_id is None
            and owner_of(other) != owner_of(source)
            and other.span.overlaps(source.span)
            for other in self.contents.sources_in([source.turn_id])
        )
