"""Setting new notes against what is known: the same again, a change, or an end."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from consolidation.learners.builtin.approach import common_rule
from consolidation.learners.builtin.comparing import Index, ends, restates, same_subject
from consolidation.learners.builtin.followups import same_matter
from consolidation.learners.builtin.lexicon import says
from consolidation.learners.builtin.notes import KINDS, Note
from consolidation.learners.interface import (
    EventKind,
    FactMention,
    KnownEvent,
    KnownFact,
    NewEvent,
    NewFact,
    Proposal,
    Snapshot,
)
from memory.language.conflicts import Claim, conflict, contradicts, read_claim


def revise(snapshot: Snapshot, notes: Sequence[Note], kept: Sequence[Note]) -> Proposal:
    """The changes that the kept notes make. A note that the role has no use for may still end a fact."""
    revision = _Revision(snapshot)
    for note in kept:
        if note.is_fact:
            revision.add_fact(note)
        elif not note.only_ends:
            revision.add_event(note)
    for note in notes:
        if note.ends:
            revision.retire(note)
    return revision.proposal


class _Revision:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self.proposal = snapshot, Proposal()
        self._facts: Index[KnownFact] = Index()
        for fact in snapshot.facts:
            self._facts.add(fact, fact.text, fact.attribute or _attribute_of(fact))
        began = min((turn.said_at for turn in snapshot.turns), default=None)
        self._later = [
            event for event in snapshot.events if began and event.said_at > began and not event.waiting
        ]

    def _related(self, note: Note, attribute: str) -> list[KnownFact]:
        return [
            fact
            for fact in self._facts.near(note.text, attribute)
            if same_subject(note.subject, fact.subject)
        ]

    def add_fact(self, note: Note) -> None:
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
            self._mention(self.proposal.reinforced, same, note)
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
        self.proposal.facts.append(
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

    def retire(self, note: Note) -> None:
        # A fact that has a successor is linked to it, and not merely retired.
        replaced = {ref for fact in self.proposal.facts for ref in fact.replaces}
        for fact in self._facts.near(note.text, "employer" if says("job_ending", note.text) else ""):
            is_open = fact.current and fact.said_at <= note.clause.said_at and fact.ref not in replaced
            if (
                is_open
                and (not fact.subject or same_subject(note.subject, fact.subject))
                and ends(note.text, fact.text)
            ):
                self._mention(self.proposal.retired, fact, note)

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

    def add_event(self, note: Note) -> None:
        starts_on, ends_on = note.days or (None, None)
        if _is_known(note, self._snapshot.events):
            return
        told = [
            event
            for event in self._later_than(note)
            if note.follow_up and not note.recurs_days and _tells_outcome(event, note)
        ]
        self.proposal.events.append(
            NewEvent(
                kind=cast(EventKind, note.kind),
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
    return (event.said_at.date() - note.days[0]).days >= 0 and (
        event.starts_on is None or abs((event.starts_on - note.days[0]).days) <= 7
    )
