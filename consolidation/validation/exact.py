"""The checks that need no judgement. Each gives a change as it may be applied, or raises Ungrounded."""

import math
import re
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from os.path import commonprefix
from typing import TypeVar, get_args

from consolidation.learners import interface as changes
from consolidation.learners.interface import FactMention, FollowUpChange, KnownFact, NewEvent, NewFact
from consolidation.validation.claim_words import PATTERNS, PEOPLE, has, terms
from consolidation.validation.evidence import Evidence, Ungrounded, require
from consolidation.validation.quotes import QuoteFinder
from memory.language.dates import find_dates
from memory.language.numbers import numbers
from memory.language.quotations import own_words, unframed
from memory.language.terms import STOP_WORDS, stem, words
from memory.language.vocabulary import commonness
from memory.over_time.attempt_text import HELP_CHARACTERS, NAME_CHARACTERS
from memory.text.cleaning import clean, shorten
from memory.text.markers import find_markers, has_words

Item = TypeVar("Item", NewFact, NewEvent)
Worded = TypeVar("Worded", NewFact, NewEvent, changes.SummaryLine)

_INNER_WORD = re.compile(r"(?:(?<=[^\s.!?:;\"“(])|\b(?:Dr|Mr|Mrs|Ms|Prof|St)\.) +([^\W\d_]{3,})")


class ExactChecks:
    def __init__(self, snapshot: changes.Snapshot, valid: changes.Proposal) -> None:
        self.snapshot, self.valid, self.transcript = snapshot, valid, QuoteFinder(snapshot.turns)
        self.known_facts = {fact.ref: fact for fact in snapshot.facts}
        self.known_events = {event.ref: event for event in snapshot.events}
        lists = (snapshot.facts, snapshot.events, snapshot.pins, snapshot.turns)
        self._texts = [item.text for items in lists for item in items]

    def facts(self, fact: NewFact) -> NewFact:
        evidence, pins = Evidence(fact.citations, self.transcript), [pin.ref for pin in self.snapshot.pins]
        require(not fact.contradicts_pin or fact.contradicts_pin in pins, "unknown_ref")
        require(self.known_facts.keys() >= set(fact.replaces), "unknown_ref")
        require(not find_markers(fact.text), "malformed")
        fact = replace(fact, subject=_line(fact.subject, 60), attribute=_line(fact.attribute, 60))
        fact = self.grounded(replace(fact, ended_by=self._if_later(fact.ended_by, evidence)), evidence)
        refs = dict.fromkeys(fact.replaces)
        replaces = tuple(ref for ref in refs if self.may_replace(fact, self.known_facts[ref], evidence))
        for ref in refs.keys() - replaces:
            self.valid.refuse(FactMention(ref, fact.citations), "cannot_replace")
        if fact.subject and fact.form == "note" and not terms(fact.subject) & terms(fact.text):
            fact = replace(fact, text=f"{fact.subject[0].upper()}{fact.subject[1:]}: {fact.text}")
        return replace(fact, lasts_days=_days(fact.lasts_days), replaces=replaces)

    def events(self, event: NewEvent) -> NewEvent:
        evidence, ahead = Evidence(event.citations, self.transcript), event.kind in ("plan", "commitment")
        require(event.kind in get_args(changes.EventKind), "malformed")
        first, last = evidence.dates(event.starts_on, event.ends_on, ahead=ahead)
        event = replace(event, starts_on=first, ends_on=last, recurs_days=_days(event.recurs_days))
        event = replace(event, by=event.by if event.kind == "commitment" else "user")
        return self.grounded(replace(event, settled_by=self._if_later(event.settled_by, evidence)), evidence)

    def reinforced(self, mention: FactMention) -> FactMention:
        require(mention.ref in self.known_facts, "unknown_ref")
        evidence = Evidence(mention.citations, self.transcript)
        require(evidence.own, "wrong_speaker")
        return replace(mention, citations=evidence.citations)

    retired = reinforced

    def follow_ups(self, change: FollowUpChange) -> FollowUpChange:
        require(change.ref in self.known_events, "unknown_ref")
        evidence = Evidence(change.citations, self.transcript)
        keeps_promise = self.known_events[change.ref].by == "assistant" and change.outcome == "resolved"
        require(evidence.pal if change.outcome == "asked" else evidence.own or keeps_promise, "wrong_speaker")
        first, last = evidence.dates(change.starts_on, change.ends_on, ahead=True)
        return replace(change, citations=evidence.citations, starts_on=first, ends_on=last)

    def attempts(self, attempt: changes.NewAttempt) -> changes.NewAttempt:
        require(self.snapshot.keeps_attempts, "malformed")
        evidence, skill = Evidence(attempt.citations, self.transcript), _line(attempt.skill, NAME_CHARACTERS)
        attempt = replace(
            attempt, skill=skill.strip("#>*•. "), helped_by=_line(attempt.helped_by, HELP_CHARACTERS)
        )
        require(has_words(attempt.skill) and not find_markers(attempt.text), "malformed")
        require(evidence.own or attempt.basis == "observed", "wrong_speaker")
        try:
            self._check_names_and_numbers(attempt.helped_by, "", evidence)
        except Ungrounded:
            attempt = replace(attempt, helped_by="")
        return replace(attempt, citations=evidence.citations)

    def summary(self, line: changes.SummaryLine) -> changes.SummaryLine:
        evidence = Evidence(line.citations, self.transcript)
        line = _tidied(line, evidence, 400)
        self._check_names_and_numbers(line.text, "", evidence)
        return line

    def grounded(self, item: Item, evidence: Evidence) -> Item:
        # A quotation is longer by its lead, and would not be one without its closing mark.
        item = _tidied(item, evidence, 800 if item.form == "quote" else 400)
        by_pal = isinstance(item, NewEvent) and item.by == "assistant"
        if item.form == "quote":
            self._check_quotation(item.text, evidence, of_pal=by_pal or item.basis != "said")
        else:
            self._check_names_and_numbers(item.text, getattr(item, "subject", ""), evidence)
        item = self.with_true_basis(item, evidence)
        evidence = Evidence(item.citations, self.transcript)
        spoke = evidence.own and (item.basis == "said" or evidence.exchanges)
        require(evidence.pal if by_pal else item.basis == "observed" or spoke, "wrong_speaker")
        return item

    def with_true_basis(self, item: Item, evidence: Evidence) -> Item:
        """Only meaning can show that a basis is mislabelled."""
        return item

    def may_replace(self, new: NewFact, old: KnownFact, evidence: Evidence) -> bool:
        return new.basis != "observed" or old.basis == "observed"

    def _if_later(self, ref: str | None, evidence: Evidence) -> str | None:
        known = self.known_facts.get(ref or "") or self.known_events.get(ref or "")
        require(known or not ref, "unknown_ref")
        return ref if known and known.said_at > evidence.said_at else None

    @cached_property
    def _words_and_numbers(self) -> tuple[set[str], set[str]]:
        text = "\n".join([*self._texts, *(fact.subject for fact in self.snapshot.facts)])
        return set(re.findall(r"[^\W\d_]+", " ".join(words(text)))), numbers(text)

    def _check_names_and_numbers(self, note: str, subject: str, evidence: Evidence) -> None:
        cited = "\n".join(citation.quote for citation in evidence.citations)
        if set(words(f"{note} {subject}")) - STOP_WORDS <= set(words(cited)):
            return
        # A date may be worked out from words such as "last spring" or "for six years".
        if has("duration", *evidence.near) or find_dates("\n".join(evidence.near)):
            for phrase in reversed(find_dates(note)):
                years = PATTERNS["year"].findall(note[phrase.start : phrase.end])
                if all(abs(int(year) - evidence.said_at.year) <= 1 for year in years):
                    note = f"{note[: phrase.start]} on {note[phrase.end :]}"
            if has("duration", *evidence.near):
                note = PATTERNS["year"].sub("", note)
        note = PATTERNS["no_count"].sub("", note)
        figures = numbers(note) - numbers(cited)
        for figure in figures:  # "A '68" is from 1968.
            ways = {figure, figure[2:] if has("year", figure) else figure}
            require(ways & self._words_and_numbers[1], "unknown_number")
        names = [word for word in _INNER_WORD.findall(f"{note} of {subject}") if word[0].isupper()]
        names += [word for word in PATTERNS["opening_name"].findall(note) if commonness(word.lower()) < 4]
        for name in set(words(" ".join(names))) - set(words(cited)) - STOP_WORDS - {"pal"}:
            require(stem(name) in PEOPLE or _is_among(name, self._words_and_numbers[0]), "unknown_name")

    def _check_quotation(self, text: str, evidence: Evidence, *, of_pal: bool) -> None:
        """Words may be left out of a quotation, but none put in. Its lead is from the talk or the store."""
        spoken, sides = words(own_words(text)), [evidence.own, evidence.pal if of_pal else []]
        said = [
            " ".join(c.quote for c in sorted(side, key=lambda c: (c.position, c.start))) for side in sides
        ]
        require(spoken and own_words(text) != text and _is_within(spoken, said), "misquoted")
        leads = [" ".join(citation.quote for citation in evidence.citations), *self._texts]
        require(_is_within(words(unframed(text))[: -len(spoken)], leads), "misquoted")


def _is_within(wanted: list[str], texts: list[str]) -> bool:
    return any(all(word in said for word in wanted) for said in (iter(words(text)) for text in texts))


def _is_among(name: str, said: set[str]) -> bool:
    """Also "Italian" for "Italy" and "Chicago" for "chicgo", but not "Australia" for "Austria"."""
    near = [word for word in said if word[0] == name[0]]
    grown = (len(commonprefix([name, w])) >= max(4, min(len(name), len(w)) - 1) for w in near)  # noqa: RUF071
    return name in said or any(grown) or any(commonness(w) < 4 for w in get_close_matches(name, near, 3, 0.8))


def _tidied(item: Worded, evidence: Evidence, longest: int) -> Worded:
    text = _line(item.text, longest).lstrip("#>*• ").removeprefix("- ")
    require(has_words(text), "malformed")
    salience = 0.5 if math.isnan(item.salience) else min(1.0, max(0.0, item.salience))
    return replace(item, text=text, citations=evidence.citations, salience=salience)


def _line(text: str, longest: int) -> str:
    return shorten(clean(text), longest)


def _days(value: int | None) -> int | None:
    return min(value, 3650) if value and value > 0 else None
