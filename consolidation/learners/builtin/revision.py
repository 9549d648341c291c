"""Setting new notes against each other and against what is known: the same again, a change, or an end."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from consolidation.learners.builtin.approach import common_rule
from consolidation.learners.builtin.followups import same_matter
from consolidation.learners.builtin.lexicon import says, topic_terms
from consolidation.learners.builtin.notes import KINDS, Note
from consolidation.learners.interface import (
    FactMention,
    KnownEvent,
    KnownFact,
    NewEvent,
    NewFact,
    Proposal,
    Snapshot,
)
from memory.text.conflicts import Claim, conflict, contradicts, read_claim
from memory.text.terms import content_terms

Item = TypeVar("Item")

_ENDING_TERMS = topic_terms(
    "leave left quit stop give sell resign cancel drop retire rid longer anymore use fired laid redundant lose break split died pass away rehome"
)
_JOB_TERMS = topic_terms("job work")
_NEUTRAL_TERMS = frozenset(content_terms("asked started new keep take"))
_MOST_COMPARED = 40


class _Index(Generic[Item]):
    """Finds the few items worth comparing with a text, out of a thousand."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._by_term: dict[str, list[int]] = defaultdict(list)

    def add(self, item: Item, text: str, attribute: str = "") -> None:
        for term in {*content_terms(text), f"={attribute}"} - {"="}:
            self._by_term[term].append(len(self._items))
        self._items.append(item)

    def near(self, text: str, attribute: str = "") -> list[Item]:
        scores: dict[int, float] = defaultdict(float)
        for term in {*content_terms(text), f"={attribute}"}:
            holders = self._by_term.get(term, [])
            for number in holders[-5 * _MOST_COMPARED :]:
                scores[number] += 1 if term.startswith("=") else 1 / len(holders)
        return [
            self._items[number]
            for number in sorted(scores, key=lambda number: (-scores[number], number))[:_MOST_COMPARED]
        ]


def restates(new: Claim, old: Claim) -> bool:
    """Whether the new claim says what the old one does, and no more."""
    if (new.about, new.negated, new.liking) != (old.about, old.negated, old.liking):
        return False
    if new.attribute and new.attribute == old.attribute:
        return new.value <= old.value
    said, known = new.terms - _NEUTRAL_TERMS, old.terms - _NEUTRAL_TERMS
    if not set(new.numbers) <= set(old.numbers) or not said:
        return False
    return said == known or (said < known and len(said) >= 2 and not new.negated)


def ends(change: str, fact: str) -> bool:
    """Whether "Left the bakery" or "No longer jogs" puts an end to the fact."""
    ending, claim = read_claim(change), read_claim(fact)
    if ending.about != claim.about:
        return False
    if claim.negated and not claim.liking:
        return False
    ended, stated = topic_terms(change) - _ENDING_TERMS, topic_terms(fact)
    if ending.about and says("death", change):
        return claim.attribute != "name"
    if claim.attribute in ("employer", "occupation") and ended <= _JOB_TERMS and says("job_ending", change):
        return True
    ended -= _JOB_TERMS - stated
    if claim.liking and not ending.liking and len(stated - ended) > 1:
        return False
    return bool(ended) and ended <= stated and (len(stated - ended) <= 3 or len(ended) > 1)


def merged(notes: Iterable[Note]) -> list[Note]:
    """One note for each thing said in a conversation, where what was said later wins."""
    kept: list[Note] = []
    dropped: set[int] = set()
    index: _Index[tuple[Note, Claim]] = _Index()
    for note in notes:
        claim = read_claim(note.text)
        is_new = True
        for earlier, earlier_claim in index.near(note.text, note.attribute):
            if id(earlier) in dropped or not _same_subject(note.subject, earlier.subject):
                continue
            if _repeats(note, claim, earlier, earlier_claim):
                earlier.cite(note.citations)
                earlier.days = note.days or earlier.days
                is_new = False
                break
            if _overrules(note, claim, earlier, earlier_claim):
                dropped.add(id(earlier))
            elif _repeats(earlier, earlier_claim, note, claim):
                note.cite(earlier.citations)
                dropped.add(id(earlier))
        if is_new:
            kept.append(note)
            index.add((note, claim), note.text, note.attribute)
    return [note for note in kept if id(note) not in dropped]


def _repeats(note: Note, claim: Claim, earlier: Note, earlier_claim: Claim) -> bool:
    if note.is_fact != earlier.is_fact or note.follow_up != earlier.follow_up:
        return False
    if not note.is_fact and note.days and earlier.days and note.days != earlier.days:
        return (
            note.follow_up
            and says("corrects", note.clause.citation.quote)
            and same_matter(earlier.text, note.text)
        )
    if note.kind == earlier.kind == "plan" and note.days and note.days == earlier.days:
        return same_matter(earlier.text, note.text)
    return note.text == earlier.text or restates(claim, earlier_claim)


def _overrules(note: Note, claim: Claim, earlier: Note, earlier_claim: Claim) -> bool:
    if not earlier.is_fact or earlier.clause is note.clause:
        return False
    if note.ends:
        return ends(note.text, earlier.text)
    return note.is_fact and conflict(claim, earlier_claim)


def _same_subject(one: str, other: str) -> bool:
    first, second = set(content_terms(one)), set(content_terms(other))
    return bool(first) == bool(second) and (first <= second or second <= first)


class Revision:
    def __init__(self, snapshot: Snapshot, proposal: Proposal) -> None:
        self._snapshot, self._proposal = snapshot, proposal
        self._facts: _Index[KnownFact] = _Index()
        for fact in snapshot.facts:
            self._facts.add(fact, fact.text, fact.attribute or _attribute_of(fact))
        began = min((turn.said_at for turn in snapshot.turns), default=None)
        self._later = [
            event for event in snapshot.events if began and event.said_at > began and not event.waiting
        ]

    def add(self, note: Note) -> None:
        if note.is_fact:
            self._add_fact(note)
            return
        if note.ends:
            self._retire(note)
        self._add_event(note)

    def _related(self, note: Note, attribute: str) -> list[KnownFact]:
        return [
            fact
            for fact in self._facts.near(note.text, attribute)
            if _same_subject(note.subject, fact.subject)
        ]

    def _add_fact(self, note: Note) -> None:
        claim = read_claim(note.text)
        related = [(fact, _claim_of(fact, note)) for fact in self._related(note, note.attribute)]
        rivals = [
            fact
            for fact, known in related
            if conflict(claim, known) and (fact.current or fact.said_at > note.clause.said_at)
        ]
        same = next(
            (
                fact
                for fact, known in related
                if fact.current and (fact.text == note.text or restates(claim, known))
            ),
            None,
        )
        if same and not any(same.said_at > rival.said_at > note.clause.said_at for rival in rivals):
            self._mention(self._proposal.reinforced, same, note)
            return
        outgrown = [
            fact
            for fact, known in related
            if fact.current
            and fact.origin == "learned"
            and fact.said_at <= note.clause.said_at
            and restates(known, claim)
        ]
        pin = next((pin for pin in self._snapshot.pins if contradicts(pin.text, note.text)), None)
        ending = [
            event
            for event in self._later_than(note)
            if event.kind == "change" and says("has_ended", event.text) and ends(event.text, note.text)
        ]
        self._proposal.facts.append(
            NewFact(
                section=note.section,
                text=note.text,
                citations=note.citations,
                subject=note.subject,
                attribute=note.attribute,
                salience=round(note.salience, 2),
                essential=KINDS[note.kind].essential,
                lasts_days=note.lasts_days,
                replaces=tuple(dict.fromkeys(fact.ref for fact in [*rivals, *outgrown])),
                ended_by=ending[0].ref if ending else None,
                contradicts_pin=pin.ref if pin else None,
            )
        )

    def _retire(self, note: Note) -> None:
        attribute = "employer" if says("job_ending", note.text) else ""
        for fact in self._related(note, attribute):
            if fact.current and fact.said_at <= note.clause.said_at and ends(note.text, fact.text):
                self._mention(self._proposal.retired, fact, note)

    def _mention(self, mentions: list[FactMention], fact: KnownFact, note: Note) -> None:
        for number, mention in enumerate(mentions):
            if mention.ref == fact.ref:
                mentions[number] = replace(mention, citations=[*mention.citations, *note.citations])
                return
        mentions.append(FactMention(fact.ref, note.citations))

    def _later_than(self, note: Note) -> list[KnownEvent]:
        return sorted(
            (event for event in self._later if event.said_at > note.clause.said_at),
            key=lambda event: event.said_at,
        )

    def _add_event(self, note: Note) -> None:
        starts_on, ends_on = note.days or (None, None)
        if _is_known(note, self._snapshot.events):
            return
        told = [
            event
            for event in self._later_than(note)
            if note.follow_up and not note.recurs_days and _tells_outcome(event, note)
        ]
        self._proposal.events.append(
            NewEvent(
                kind=note.kind,  # type: ignore[arg-type]
                text=note.text,
                citations=note.citations,
                starts_on=starts_on,
                ends_on=ends_on,
                by=note.clause.speaker,
                follow_up=note.follow_up,
                recurs_days=note.recurs_days,
                salience=round(note.salience, 2),
                settled_by=told[0].ref if told else None,
            )
        )


def _attribute_of(fact: KnownFact) -> str:
    """A fact that was stated through the API or imported has no attribute of its own."""
    return read_claim(fact.text).attribute if fact.section == "identity" or fact.origin != "learned" else ""


def _claim_of(fact: KnownFact, note: Note) -> Claim:
    rule = common_rule(fact.text) if note.kind == "rule" else None
    return read_claim(rule[1] if rule else fact.text)


def _is_known(note: Note, events: Sequence[KnownEvent]) -> bool:
    starts_on = note.days[0] if note.days else None
    for event in events:
        if event.text == note.text and event.kind == note.kind and event.starts_on == starts_on:
            # With no date to tell them apart, the same words on another day are another happening.
            return bool(starts_on) or event.waiting or event.said_at.date() == note.clause.said_at.date()
    return False


def _tells_outcome(event: KnownEvent, note: Note) -> bool:
    if event.kind not in ("moment", "milestone", "change", "decision") or not same_matter(
        note.text, event.text
    ):
        return False
    if says("called_off", event.text):
        return True
    if note.days is None:
        return says("settled", event.text)
    return 0 <= (event.said_at.date() - note.days[0]).days and (
        event.starts_on is None or abs((event.starts_on - note.days[0]).days) <= 7
    )
