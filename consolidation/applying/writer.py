"""Saving items with their sources, and matching them to what an earlier run learned from the same words."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from consolidation.learners.interface import Citation, NewEvent, NewFact
from consolidation.snapshots import SnapshotRows
from memory.forgetting.contents import Item
from memory.forgetting.guards import rejection_digests
from memory.language.quotations import is_quotation, unframed
from memory.language.terms import content_terms
from memory.models import Basis, Form, Overtaking, ProfileFact, Source, TimelineEvent, Turn
from memory.text import spans
from memory.text.spans import Span

T = TypeVar("T", ProfileFact, TimelineEvent)


class Cited(NamedTuple):
    turn: Turn
    span: Span

    def meets(self, source: Source) -> bool:
        return source.turn_id == self.turn.id and source.span.overlaps(self.span)


class CitedWords(NamedTuple):
    """The spans that one change cites, and when they were said."""

    cited: list[Cited]
    own: list[Cited]
    """Without the other party's question, which several items may cite."""
    first_said: datetime
    last_said: datetime
    received_at: datetime

    @property
    def own_words(self) -> str:
        return " ".join(span.of(turn.text) for turn, span in self.cited if turn.role == Turn.Role.USER)


def stronger_basis(basis: str, other: str) -> str:
    return min(basis, other, key=["said", "agreed", "observed"].index)


def term_overlap(first: str, second: str) -> float:
    one, other = set(content_terms(unframed(first))), set(content_terms(unframed(second)))
    return len(one & other) / len(one | other) if one or other else 0.0


class ItemWriter:
    """Saves one proposal's items and sources, and counts the changes.

    When a conversation is learned from again, the items of its earlier run start as unconfirmed. Those that
    the new proposal does not produce again are deleted by `drop_unconfirmed`.
    """

    def __init__(self, rows: SnapshotRows) -> None:
        self.rows = rows
        self.store, self.conversation = rows.store, rows.conversation
        self.contributor_id = self.conversation.store_id if self.store.is_group else None
        self.counts: Counter[str] = Counter()
        self.reworded: dict[UUID, Item] = {}
        self.items: dict[UUID, Item] = {
            item.id: item
            for item in (*rows.known.values(), *rows.earlier)
            if isinstance(item, ProfileFact | TimelineEvent)
        }
        self._unconfirmed = {item.id: item for item in rows.earlier}
        self._announcements_inherited: set[UUID] = set()
        # As they were before this run added to them.
        self.earlier_sources = {
            item_id: [source for source in held if not source.withdrawn]
            for item_id, held in rows.sources.items()
            if item_id in self.items
        }

    def known(self, ref: str | None, kind: type[Any]) -> Any:
        found = self.rows.known.get(ref or "")
        return found if isinstance(found, kind) else None

    def evidence(self, citations: Sequence[Citation], speaker: str = "user") -> CitedWords:
        """The cited spans, timed by the speaker's own words among them."""
        cited = [
            Cited(self.rows.turns[c.position], Span(c.start or 0, (c.start or 0) + len(c.quote)))
            for c in citations
        ]
        own = [each for each in cited if each.turn.role == speaker] or cited
        times = [turn.said_at for turn, _ in own]
        return CitedWords(cited, own, min(times), max(times), max(turn.received_at for turn, _ in own))

    def resting_on(self, evidence: CitedWords) -> list[Item]:
        """The items that cited these words before this run, and that it has not written again."""
        return [
            self.items[item_id]
            for item_id, held in self.earlier_sources.items()
            if item_id not in self.reworded and any(c.meets(s) for c in evidence.own for s in held)
        ]

    def can_be_reworded(self, item: Item) -> bool:
        return item.id in self._unconfirmed and self.rests_here_alone(item)

    def learned_before(self, kind: type[T], text: str, evidence: CitedWords) -> T | None:
        """The item that an earlier run made from the same words. It keeps its id and its history."""
        rivals = [
            item
            for item in self._unconfirmed.values()
            if isinstance(item, kind) and any(c.meets(s) for c in evidence.cited for s in self.sources(item))
        ]
        if is_quotation(text):
            # A quotation matches any older note that cites the same words, however the note is worded.
            older = [i for i in self.resting_on(evidence) if i.basis != Basis.OBSERVED]
            rivals = [i for i in rivals if i.text == text or (i in older and self.rests_here_alone(i))]
        else:
            rivals = [item for item in rivals if item.text == text or term_overlap(item.text, text)]
        best = max(rivals, key=lambda item: (item.text == text, term_overlap(item.text, text)), default=None)
        if best:
            self.confirm(best)
        return best

    def confirm(self, item: Item) -> None:
        self._unconfirmed.pop(item.id, None)

    def rests_here_alone(self, item: Item) -> bool:
        """Whether all of the item's sources are in this conversation."""
        return not item.sources.exclude(turn__conversation=self.conversation).exists()

    def sources(self, item: Item) -> list[Source]:
        return self.rows.sources[item.id]

    def add(self, item: Item, evidence: CitedWords) -> None:
        item.store, item.conversation = self.store, self.conversation
        item.contributor_id, item.received_at = self.contributor_id, evidence.received_at
        item.save(force_insert=True)
        self.items[item.id] = self.reworded[item.id] = item
        self.cite(item, evidence)

    def inherit_announcement(self, event: TimelineEvent, evidence: CitedWords) -> None:
        """If these words were announced as due under another wording, they are not announced again."""
        for older in self.resting_on(evidence):
            if isinstance(older, TimelineEvent) and older.announced_on:
                event.announced_on = max(older.announced_on, event.announced_on or older.announced_on)
                self._announcements_inherited.add(older.id)

    def cite(self, item: Item, evidence: CitedWords, *, afresh: bool = False) -> bool:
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

    def overtake(self, item: Item, evidence: CitedWords, reason: Overtaking.Reason) -> None:
        """Note that the evidence overtook the words behind the item, so that a search can go on to it."""
        if self.store.is_group or not evidence.own:
            return
        later = evidence.own[-1].turn
        whole = [each.span for each in evidence.own if each.turn == later]
        cited = {each.turn.id for each in evidence.cited}
        Overtaking.objects.bulk_create(
            [
                Overtaking(
                    store=self.store,
                    reason=reason,
                    turn_id=source.turn_id,
                    start=source.start,
                    end=source.end,
                    later=later,
                    later_start=min(whole).start,
                    later_end=max(whole).end,
                )
                for source in item.sources.filter(withdrawn=False).exclude(turn__in=cited)
            ],
            ignore_conflicts=True,
        )

    def drop_unconfirmed(self) -> None:
        """Delete what an earlier run learned here and this one did not, unless it has sources elsewhere."""
        for item in self._unconfirmed.values():
            # Keep an ended item, or a later run would find it in the transcript and learn it as current.
            if item.is_over or not self.rests_here_alone(item):
                continue
            # Likewise one that was announced as due, or a later run would have it announced again.
            if getattr(item, "announced_on", None) and item.id not in self._announcements_inherited:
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


def is_ruled_out(writer: ItemWriter, new: NewFact | NewEvent, evidence: CitedWords) -> bool:
    """Whether a new item must not be stored, given what was learned or rejected from the same words.

    If so, the older items that it would have replaced are confirmed, so that they are kept.
    """
    older = writer.resting_on(evidence)
    kind = ProfileFact if isinstance(new, NewFact) else TimelineEvent
    if any(isinstance(item, kind) and item.text == new.text for item in older):
        return False
    if (new.basis == Basis.OBSERVED or writer.store.is_group) and was_rejected(writer, new.text, evidence):
        in_the_way = [item for item in older if item.basis == Basis.OBSERVED]
    elif any(
        (item.marked_wrong or (item.confirmed_by and item.basis == new.basis))
        and term_overlap(item.text, new.text)
        for item in older
    ):
        in_the_way = []
    else:
        in_the_way = [item for item in older if item.basis != Basis.OBSERVED]
        if new.form != Form.QUOTE or _can_take_the_place_of(writer, in_the_way, kind, evidence):
            return False
    for item in in_the_way:
        writer.confirm(item)
    return True


def was_rejected(writer: ItemWriter, text: str, evidence: CitedWords) -> bool:
    digests = rejection_digests(text, [cited.turn for cited in evidence.cited])
    return writer.store.rejections.filter(digests__overlap=digests).exists()


def _can_take_the_place_of(
    writer: ItemWriter, older: list[Item], kind: type[Item], evidence: CitedWords
) -> bool:
    """Whether a new quotation may replace the older items that cite the same words.

    It may not if it would bring back one that has ended, or mostly repeat items that have to stay.
    """
    staying = [item for item in older if not writer.can_be_reworded(item)]
    if any(item.is_over for item in older):
        # One ended item can be reworded and stay ended. Several cannot share a single quotation's state.
        return len(older) == 1 and not staying and isinstance(older[0], kind)
    held = [source for item in staying for source in writer.earlier_sources[item.id]]
    repeated = sum(
        max(0, min(span.end, old.end) - max(span.start, old.start))
        for turn, span in evidence.own
        for old in spans.merge(source.span for source in held if source.turn_id == turn.id)
    )
    return 2 * repeated <= sum(span.end - span.start for _, span in evidence.own)
