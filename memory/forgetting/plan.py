"""What one act of forgetting takes. A preview shows a plan; `applying.apply_plan` applies it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from uuid import UUID

from memory.forgetting.contents import Cuts, Item, StoreContents, lines_of
from memory.forgetting.mentions import find_mentions, mentions, quotation_mentions, signature_of_quotation
from memory.forgetting.term_signatures import Signature, signature_of
from memory.language.quotations import unframed
from memory.language.terms import content_terms
from memory.models import (
    Basis,
    Form,
    Origin,
    PinnedMemory,
    ProfileFact,
    Sentence,
    Source,
    TimelineEvent,
    Turn,
)
from memory.text import spans
from memory.text.spans import Span

TurnFilter = Callable[[Turn], bool]

# Weighing a quotation's words takes the embedder, which is too slow where much of a store goes at once.
_MOST_WEIGHED = 50


class Plan:
    def __init__(self, contents: StoreContents) -> None:
        self.contents = contents
        self.store = contents.store
        self.cuts: Cuts = defaultdict(list)
        self.items: dict[UUID, Item] = {}
        self.sentences: dict[int, Sentence] = {}
        self.lost_sources: list[Source] = []
        self.signatures: list[Signature] = []
        self.withholds_name = False
        """Whether the PAL is no longer to be told the name on the participant record."""
        self.staying_pins: list[PinnedMemory] = []
        """Pins that speak of the same thing. They stay, and the person is told so."""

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
        if item.form == Form.QUOTE:
            weigh = len(self.items) <= _MOST_WEIGHED
            return signature_of_quotation(
                item.text, subject=subject, quotes=quotes, keep=keep, weigh_words=weigh
            )
        return signature_of(item.text, subject=subject, quotes=quotes, keep=keep)

    def is_mentioned_by(self, item: Item) -> bool:
        return (quotation_mentions if item.form == Form.QUOTE else mentions)(self.signatures, item.text)

    def take(self, item: Item, signature: Signature | None = None) -> None:
        """Plan to delete the item and the words that it was learned from."""
        self.items[item.id] = item
        self.cut_sources(item, signature or self.signature(item))

    def cut_sources(self, item: Item, signature: Signature) -> None:
        for source in self.contents.sources_of(item):
            self.cuts[source.turn_id] += self._narrowed(source, signature)

    def cut(self, turns: Sequence[Turn], found: Mapping[int, Iterable[Span]], allowed: TurnFilter) -> None:
        for index, found_spans in found.items():
            if allowed(turns[index]):
                self.cuts[turns[index].id] += found_spans

    def cut_mentions(self, signatures: Sequence[Signature], allowed: TurnFilter = lambda turn: True) -> None:
        if not signatures:
            return
        for turns in self.contents.conversations.values():
            if any(map(allowed, turns)):
                known = {
                    index: self.cuts[turn.id] for index, turn in enumerate(turns) if turn.id in self.cuts
                }
                self.cut(turns, find_mentions(signatures, lines_of(turns), known=known), allowed)

    def take_sentences(self, goes: Callable[[Sentence], bool]) -> None:
        self.sentences |= {sentence.id: sentence for sentence in self.contents.sentences if goes(sentence)}

    def spare(self, items: Iterable[Item]) -> None:
        """Cancel any planned cut of the words that these items were learned from."""
        for source in (source for item in items for source in self.contents.sources_of(item)):
            if source.turn_id in self.cuts:
                self.cuts[source.turn_id] = [
                    c for c in self.cuts[source.turn_id] if not c.overlaps(source.span)
                ]

    def complete(self) -> "Plan":
        """Add the items and summary sentences whose sources are among the words to be cut."""
        self.cuts = defaultdict(list, {turn: spans.merge(cut) for turn, cut in self.cuts.items() if cut})
        touched = {source.sentence_id for source in self.contents.sources if self._touches(source)}
        self.take_sentences(lambda sentence: sentence.id in touched)
        for item in self.contents.items:
            if item.id not in self.items:
                self._take_or_keep(item)
        return self

    def note_pins(self, about: Callable[[str], bool]) -> None:
        self.staying_pins = [pin for pin in self.store.pins.all() if about(pin.text)]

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
        lost = [source for source in sources if self._touches(source) and not self._still_backs(source, item)]
        if not lost:
            return
        speaker = item.by if isinstance(item, TimelineEvent) else "user"
        left = [s for s in sources if s not in lost and self.contents.turns[s.turn_id].role == speaker]
        # An item that loses a detail is reworded as a quotation of its remaining sources. A group's item or
        # an observation may not be a quotation, so it is deleted instead.
        stranded = bool(item.contributor_id or item.basis == Basis.OBSERVED) and self.needs_sources(
            item, lost
        )
        if (left and not stranded) or item.origin != Origin.LEARNED:
            self.lost_sources += lost
        else:
            self.items[item.id] = item

    def _touches(self, source: Source) -> bool:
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

    def _narrowed(self, source: Source, signature: Signature) -> list[Span]:
        """The spans to cut for a source: all of it or, if another item cites it too, only the mention."""
        turn = self.contents.turns[source.turn_id]
        quote = source.span.of(turn.text)
        if not self._is_shared(source) or not mentions([signature], quote):
            return [source.span]
        inner = find_mentions([signature], [(turn.role, quote)]).get(0)
        return [Span(source.start + s.start, source.start + s.end) for s in inner] if inner else [source.span]

    def _is_shared(self, source: Source) -> bool:
        return any(
            other.turn_id == source.turn_id
            and other.sentence_id is None
            and (other.fact_id, other.event_id) != (source.fact_id, source.event_id)
            and other.span.overlaps(source.span)
            for other in self.contents.sources
        )
