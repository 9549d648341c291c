"""The check for each kind of change. Each gives the change as it may be applied, or None."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import get_args

from consolidation.learners.interface import (
    Citation,
    EventKind,
    FactMention,
    FollowUpChange,
    KnownEvent,
    KnownFact,
    NewEvent,
    NewFact,
    Snapshot,
    SummaryLine,
)
from consolidation.validation import grounding, tidying
from consolidation.validation.dates import checked_dates
from consolidation.validation.evidence import Evidence, gather
from consolidation.validation.misreadings import is_misread, is_only_a_question, only_repeats, says_it_helped
from consolidation.validation.quotes import Transcript
from consolidation.validation.vocabulary import is_english, key, keys, says, tokens
from memory.text.markers import find_markers, has_words

APPROACH = "approach"


class Checks:
    def __init__(self, snapshot: Snapshot) -> None:
        self.parts_refused = 0
        """Notes and replacements that were turned down in facts which were otherwise kept."""
        self._snapshot = snapshot
        self._transcript = Transcript(snapshot.turns)
        self._facts = {fact.ref: fact for fact in snapshot.facts}
        self._events = {event.ref: event for event in snapshot.events}
        self._known: dict[str, KnownFact | KnownEvent] = {**self._facts, **self._events}
        self._pins = {pin.ref for pin in snapshot.pins}

    def fact(self, fact: NewFact) -> NewFact | None:
        evidence = self._evidence(fact.citations)
        if evidence is None or not evidence.quoted or not self._knows_refs_of(fact):
            return None
        subject = tidying.subject(fact.subject)
        section = tidying.section(fact.section, self._snapshot.role, about_someone_else=bool(subject))
        fact = replace(fact, text=tidying.note(fact.text), subject=subject, section=section)
        if not has_words(fact.text) or find_markers(fact.text):
            return None
        text = fact.text if self._bears_out_fact(fact, evidence) else _own_words(fact, evidence)
        if text is None:
            return None
        if text != fact.text:
            # What could not be checked is not trusted to close another fact.
            fact = replace(fact, replaces=())
            self.parts_refused += 1
        if subject and not keys(subject) & keys(text):
            text = f"{subject[0].upper()}{subject[1:]}: {text}"
        replaces = [ref for ref in dict.fromkeys(fact.replaces) if _may_replace(fact, self._facts[ref])]
        self.parts_refused += len(set(fact.replaces)) - len(replaces)
        return replace(
            fact,
            text=text,
            citations=evidence.citations,
            attribute=tidying.label(fact.attribute),
            salience=tidying.salience(fact.salience),
            lasts_days=tidying.days(fact.lasts_days),
            replaces=tuple(replaces),
            ended_by=self._if_later(fact.ended_by, evidence),
        )

    def reinforcement(self, mention: FactMention) -> FactMention | None:
        checked = self._mention(mention)
        if checked is None:
            return None
        known, evidence = checked
        if not grounding.answers(known.text, evidence) and not grounding.has_substance(evidence.quoted):
            return None
        if known.section != APPROACH and is_misread(known.text, known.subject, evidence):
            return None
        return replace(mention, citations=evidence.citations)

    def retirement(self, mention: FactMention) -> FactMention | None:
        checked = self._mention(mention)
        if checked is None or only_repeats(checked[0].text, checked[1]):
            return None
        return replace(mention, citations=checked[1].citations)

    def event(self, event: NewEvent) -> NewEvent | None:
        evidence = self._evidence(event.citations)
        text = tidying.note(event.text)
        if evidence is None or event.kind not in get_args(EventKind) or not has_words(text):
            return None
        if event.settled_by and event.settled_by not in self._known:
            return None
        by_pal = event.by == "assistant" and event.kind == "commitment"
        ahead = event.kind in ("plan", "commitment")
        starts_on, ends_on = checked_dates(event.starts_on, event.ends_on, evidence, ahead=ahead)
        claim = grounding.without_dates(text, evidence, dated=bool(starts_on))
        borne_out = self._bears_out_event(claim, evidence, by_pal=by_pal)
        kept = text if borne_out else None if by_pal else _untranslated(text, evidence)
        if kept is None:
            return None
        return replace(
            event,
            text=kept,
            citations=evidence.citations,
            starts_on=starts_on,
            ends_on=ends_on,
            by="assistant" if by_pal else "user",
            recurs_days=tidying.days(event.recurs_days),
            salience=tidying.salience(event.salience),
            settled_by=self._if_later(event.settled_by, evidence),
        )

    def follow_up(self, change: FollowUpChange) -> FollowUpChange | None:
        known, evidence = self._events.get(change.ref), self._evidence(change.citations)
        if known is None or evidence is None:
            return None
        if change.outcome == "asked":
            borne_out = bool(evidence.pal_quoted) and grounding.related(known.text, evidence.pal_nearby)
        elif known.by == "assistant" and change.outcome == "resolved" and evidence.pal_quoted:
            borne_out = grounding.related(known.text, evidence.pal_nearby)
        else:
            borne_out = _speaks_of(known.text, evidence) or _replies_about(known.text, evidence)
        if not borne_out:
            return None
        starts_on, ends_on = checked_dates(change.starts_on, change.ends_on, evidence, ahead=True)
        return replace(change, citations=evidence.citations, starts_on=starts_on, ends_on=ends_on)

    def summary_line(self, line: SummaryLine) -> SummaryLine | None:
        evidence, text = self._evidence(line.citations), tidying.note(line.text)
        if evidence is None or not has_words(text):
            return None
        claim = grounding.without_dates(text, evidence)
        cited = f"{evidence.sentences}\n{evidence.question}\n{evidence.pal_quoted}"
        said = f"{evidence.nearby}\n{evidence.pal_nearby}"
        borne_out = grounding.shares_a_word(claim, cited) and self._covers(claim, said, grounding.LOOSE)
        kept = text if borne_out else _untranslated(text, evidence)
        return SummaryLine(kept, evidence.citations, tidying.salience(line.salience)) if kept else None

    def _evidence(self, citations: Sequence[Citation]) -> Evidence | None:
        located = self._transcript.locate(citations)
        return gather(tuple(located), self._transcript) if located else None

    def _knows_refs_of(self, fact: NewFact) -> bool:
        return (
            all(ref in self._facts for ref in fact.replaces)
            and (not fact.ended_by or fact.ended_by in self._known)
            and (not fact.contradicts_pin or fact.contradicts_pin in self._pins)
        )

    def _if_later(self, ref: str | None, evidence: Evidence) -> str | None:
        return ref if ref and self._known[ref].said_at > evidence.said_at else None

    def _mention(self, mention: FactMention) -> tuple[KnownFact, Evidence] | None:
        known, evidence = self._facts.get(mention.ref), self._evidence(mention.citations)
        if known is None or evidence is None:
            return None
        # A complaint such as "get to the point" has no word in common with the rule that it repeats.
        restates_a_rule = known.section == APPROACH and says(evidence.quoted, "manner")
        return (known, evidence) if restates_a_rule or _speaks_of(known.text, evidence) else None

    def _bears_out_fact(self, fact: NewFact, evidence: Evidence) -> bool:
        if not keys(fact.subject) - keys(evidence.question) <= self._names:
            return False
        claim = grounding.without_dates(fact.text, evidence)
        helped = says_it_helped(claim, evidence) and (fact.section == APPROACH or says(claim, "uptake"))
        if fact.section == APPROACH and says(evidence.quoted, "manner") and grounding.is_about_manner(claim):
            return True
        if fact.section != APPROACH and is_only_a_question(evidence):
            return False
        if not helped and not grounding.is_from_the_person(claim, evidence):
            return False
        said = [evidence.nearby, evidence.question, fact.subject]
        said += [self._facts[ref].text for ref in fact.replaces if grounding.refers_back(evidence)]
        if helped or grounding.refers_back(evidence):
            said.append(evidence.pal_nearby)
        share = grounding.LOOSE if helped else grounding.STRICT
        if not self._covers(claim, "\n".join(said), share):
            return False
        return helped or not is_english(evidence.nearby) or not is_misread(claim, fact.subject, evidence)

    def _bears_out_event(self, claim: str, evidence: Evidence, *, by_pal: bool) -> bool:
        if by_pal:
            anchored = grounding.shares_a_word(claim, evidence.pal_quoted)
        else:
            takes_up = says(evidence.quoted, "agreement", "uptake") or grounding.refers_back(evidence)
            anchored = grounding.is_from_the_person(claim, evidence) or (
                takes_up and grounding.shares_a_word(claim, evidence.pal_quoted or evidence.question)
            )
        # "It went well" takes its subject from the event that was waiting.
        waiting = [event.text for event in self._events.values() if event.waiting]
        said = [evidence.nearby, evidence.pal_nearby]
        said += [text for text in waiting if grounding.shares_a_word(text, "\n".join(said[:2]))]
        return anchored and self._covers(claim, "\n".join(said), grounding.MOST)

    def _covers(self, claim: str, said: str, share: float) -> bool:
        return grounding.is_covered(claim, said, names=self._names, share=share)

    @cached_property
    def _names(self) -> set[str]:
        texts = [turn.text for turn in self._snapshot.turns if turn.role == "user"]
        texts += [known.text for known in self._known.values()]
        texts += [fact.subject for fact in self._facts.values()]
        return set().union(*map(keys, texts))


def _speaks_of(known: str, evidence: Evidence) -> bool:
    """Whether the person's cited words are about something already known."""
    if grounding.answers(known, evidence):
        return True
    if not grounding.has_substance(evidence.quoted):
        return False
    if grounding.refers_back(evidence) and grounding.shares_a_word(
        known, f"{evidence.nearby}\n{evidence.question}"
    ):
        return True
    return grounding.related(known, evidence.sentences)


def _replies_about(known: str, evidence: Evidence) -> bool:
    """Even "fine, thanks" tells how it went, when that is what the PAL asked."""
    return bool(evidence.question) and grounding.related(known, evidence.pal_nearby)


def _may_replace(new: NewFact, old: KnownFact) -> bool:
    first, second = keys(new.subject), keys(tidying.subject(old.subject))
    # "Ana" and "sister Ana" are one person; "sister Ana" and "sister Mia" are two.
    if bool(first) != bool(second) or not (first <= second or second <= first):
        return False
    if keys(new.attribute.replace("_", " ")) & keys(old.attribute.replace("_", " ")):
        return True
    stated = [
        " ".join(word for word in tokens(f.text) if key(word) not in first | second) for f in (new, old)
    ]
    return bool(keys(stated[0]) & keys(stated[1])) or grounding.related(*stated)


def _own_words(fact: NewFact, evidence: Evidence) -> str | None:
    """An allergy is not lost for the way it was worded: the person's sentence stands in for the note."""
    whole = len(tokens(evidence.quoted)) >= 3 and list(evidence.lead_ins) == [evidence.quoted]
    anchored = whole and grounding.shares_a_word(fact.text, evidence.quoted)
    if fact.essential and anchored and not is_misread(fact.text, fact.subject, evidence):
        return None if is_only_a_question(evidence) else tidying.note(evidence.quoted)
    return _untranslated(fact.text, evidence)


def _untranslated(note: str, evidence: Evidence) -> str | None:
    """An English note on words in another language cannot be checked, so the words themselves stand in."""
    # A list of drug names is not English either, so it takes a sign of some other language too.
    signs = says(evidence.nearby, "foreign") or any(c.isalpha() and not c.isascii() for c in evidence.nearby)
    foreign = signs and not is_english(evidence.nearby) and len(tokens(evidence.quoted)) >= 3
    return tidying.note(evidence.quoted) if foreign and is_english(note) else None
