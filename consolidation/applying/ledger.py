"""What applying one proposal keeps track of: sources, counts, and what an earlier run learned here."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from consolidation.learners.interface import Citation
from consolidation.snapshots import Reading
from memory.forgetting.contents import Item
from memory.language.quotations import is_quotation, unframed
from memory.language.terms import content_terms
from memory.models import Basis, Form, ProfileFact, Source, TimelineEvent, Turn
from memory.text.spans import Span

T = TypeVar("T", ProfileFact, TimelineEvent)


class Cited(NamedTuple):
    turn: Turn
    span: Span

    def meets(self, source: Source) -> bool:
        return source.turn_id == self.turn.id and source.span.overlaps(self.span)


class Evidence(NamedTuple):
    cited: list[Cited]
    own: list[Cited]
    """Without the other party's question, which several items may cite."""
    first_said: datetime
    last_said: datetime
    received_at: datetime

    @property
    def own_words(self) -> str:
        return " ".join(span.of(turn.text) for turn, span in self.cited if turn.role == Turn.Role.USER)


def firmer(basis: str, other: str) -> str:
    return min(basis, other, key=["said", "agreed", "observed"].index)


def likeness(first: str, second: str) -> float:
    one, other = set(content_terms(unframed(first))), set(content_terms(unframed(second)))
    return len(one & other) / len(one | other) if one or other else 0.0


class Ledger:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.store, self.conversation = reading.store, reading.conversation
        self.contributor_id = self.conversation.store_id if self.store.is_group else None
        self.counts: Counter[str] = Counter()
        self.reworded: dict[UUID, Item] = {}
        self.items: dict[UUID, Item] = {
            item.id: item
            for item in (*reading.known.values(), *reading.earlier)
            if isinstance(item, ProfileFact | TimelineEvent)
        }
        self._unconfirmed = {item.id: item for item in reading.earlier}
        # As they were before this run added to them.
        self.earlier_sources = {
            item_id: [source for source in held if not source.withdrawn]
            for item_id, held in reading.sources.items()
            if item_id in self.items
        }

    def known(self, ref: str | None, kind: type[Any]) -> Any:
        found = self.reading.known.get(ref or "")
        return found if isinstance(found, kind) else None

    def evidence(self, citations: Sequence[Citation], speaker: str = "user") -> Evidence:
        """The cited spans, timed by the speaker's own words among them."""
        cited = [
            Cited(self.reading.turns[c.position], Span(c.start or 0, (c.start or 0) + len(c.quote)))
            for c in citations
        ]
        own = [each for each in cited if each.turn.role == speaker] or cited
        times = [turn.said_at for turn, _ in own]
        return Evidence(cited, own, min(times), max(times), max(turn.received_at for turn, _ in own))

    def resting_on(self, evidence: Evidence) -> list[Item]:
        """The items that cited these words before this run, and that it has not written again."""
        return [
            self.items[item_id]
            for item_id, held in self.earlier_sources.items()
            if item_id not in self.reworded and any(c.meets(s) for c in evidence.own for s in held)
        ]

    def can_be_reworded(self, item: Item) -> bool:
        return item.id in self._unconfirmed and self.rests_here_alone(item)

    def learned_before(self, kind: type[T], text: str, evidence: Evidence) -> T | None:
        """The item that an earlier run made from the same words. It keeps its id and its history."""
        rivals = [
            item
            for item in self._unconfirmed.values()
            if isinstance(item, kind) and any(c.meets(s) for c in evidence.cited for s in self.sources(item))
        ]
        if is_quotation(text):
            # It holds the words themselves, so it says what a note on them said, in whatever wording.
            older = [i for i in self.resting_on(evidence) if i.basis != Basis.OBSERVED]
            rivals = [i for i in rivals if i.text == text or (i in older and self.rests_here_alone(i))]
        else:
            rivals = [item for item in rivals if item.text == text or likeness(item.text, text)]
        best = max(rivals, key=lambda item: (item.text == text, likeness(item.text, text)), default=None)
        if best:
            self.confirm(best)
        return best

    def confirm(self, item: Item) -> None:
        self._unconfirmed.pop(item.id, None)

    def rests_here_alone(self, item: Item) -> bool:
        return not item.sources.exclude(turn__conversation=self.conversation).exists()

    def sources(self, item: Item) -> list[Source]:
        return self.reading.sources[item.id]

    def add(self, item: Item, evidence: Evidence) -> None:
        item.store, item.conversation = self.store, self.conversation
        item.contributor_id, item.received_at = self.contributor_id, evidence.received_at
        item.save(force_insert=True)
        self.items[item.id] = self.reworded[item.id] = item
        self.cite(item, evidence)

    def cite(self, item: Item, evidence: Evidence, *, afresh: bool = False) -> bool:
        """Add the evidence to the item's sources, and say whether any of it was new."""
        held = self.sources(item)
        if afresh:
            Source.objects.filter(id__in=[source.id for source in held]).delete()
            held.clear()
        owner: dict[str, Any] = {"fact" if isinstance(item, ProfileFact) else "event": item}
        before = len(held)
        for cited in evidence.cited:
            if not any(map(cited.meets, held)):
                start, end = cited.span
                held.append(Source(store=self.store, turn=cited.turn, start=start, end=end, **owner))
        Source.objects.bulk_create(held[before:])
        return len(held) > before

    def drop_unconfirmed(self) -> None:
        """What an earlier run learned here and this one did not goes, unless something else rests on it."""
        for item in self._unconfirmed.values():
            # What is over stays, or a later run would find it in the transcript and take it for new.
            if item.is_over or not self.rests_here_alone(item):
                continue
            if heir := self._quotation_of(item):
                item.replaces.exclude(id=heir.id).update(replaced_by=heir)
            if heir or not item.replaces.exists():
                del self.items[item.id]
                type(item).objects.filter(id=item.id).delete()
                self.counts["unlearned"] += 1

    def _quotation_of(self, item: Item) -> Item | None:
        """A quotation that this run has made of the words that the item rests on."""
        own = [Cited(s.turn, s.span) for s in self.sources(item) if s.turn.role == Turn.Role.USER]
        quotations = (
            new for new in self.reworded.values() if type(new) is type(item) and new.form == Form.QUOTE
        )
        return next(
            (new for new in quotations if any(c.meets(s) for c in own for s in self.sources(new))), None
        )
