"""The exact checks, and on top of them those that judge by meaning."""

from dataclasses import replace
from typing import Any

from consolidation.learners import interface as changes
from consolidation.learners.builtin.units import tidied
from consolidation.learners.interface import FactMention, FollowUpChange, KnownFact, NewEvent, NewFact
from consolidation.validation.claim_words import has, terms
from consolidation.validation.evidence import Doubtful, Evidence, Ungrounded, require
from consolidation.validation.exact import ExactChecks, Item
from consolidation.validation.support import ABOUT, ALLUDES, LIKELY, SUPPORTED, Support
from memory.language.negation import is_negated
from memory.language.quotations import LONGEST, own_words, quotation
from memory.language.terms import words
from memory.screening.topics import match_texts
from memory.screening.topics.lexicon import CATEGORIES
from memory.text.cleaning import shorten

_WRONG_DETAILS = ("unknown_name", "unknown_number", "negation")


class MeaningChecks(ExactChecks):
    def __init__(self, snapshot: changes.Snapshot, valid: changes.Proposal) -> None:
        super().__init__(snapshot, valid)
        self._support = Support(snapshot)
        self._ended: list[tuple[KnownFact, set[int]]] = []

    def grounded(self, item: Item, evidence: Evidence) -> Item:
        """An allergy is not lost for the way it was worded: the person's sentence stands in for the note."""
        try:
            return super().grounded(item, evidence)
        except Ungrounded as refusal:
            misworded = getattr(item, "essential", False) and str(refusal) in _WRONG_DETAILS
            # With no embedder, a note in other words cannot be told from an unrelated one.
            unsure = isinstance(refusal, Doubtful) or (
                str(refusal) == "unrelated" and not self._support.has_embedder
            )
            if not (unsure or (misworded and self._about(item.text, *evidence.said))):
                raise
        # What could not be checked is not trusted to close another fact.
        said = shorten(tidied(" ".join(evidence.said[:2])), LONGEST - 2)
        unlinked: dict[str, Any] = {"subject": "", "replaces": ()} if isinstance(item, NewFact) else {}
        item = replace(item, text=quotation(said), form="quote", basis="said", **unlinked)
        cited = [sentence for own in evidence.own for sentence in evidence.sentences(own)]
        return super().grounded(item, Evidence(cited, self.transcript))

    def reinforced(self, mention: FactMention) -> FactMention:
        mention = super().reinforced(mention)
        known, evidence = self.known_facts[mention.ref], Evidence(mention.citations, self.transcript)
        again = NewFact(known.section, own_words(known.text), (), known.subject, basis=known.basis)
        self.with_true_basis(again, evidence)
        return mention

    def retired(self, mention: FactMention) -> FactMention:
        mention = super().retired(mention)
        known, evidence = self.known_facts[mention.ref], Evidence(mention.citations, self.transcript)
        said = " ".join(evidence.said)
        repeats = "still" in said.lower().split() and terms(known.text) <= terms(said)
        require(not repeats or is_negated(said), "still_holds")
        require(self._ends(known, evidence, directly=self._comes_up(known.text, evidence)), "unrelated")
        return mention

    def follow_ups(self, change: FollowUpChange) -> FollowUpChange:
        change = super().follow_ups(change)
        known, evidence = self.known_events[change.ref].text, Evidence(change.citations, self.transcript)
        if change.outcome == "asked" or not evidence.own:
            require(self._about(known, *map(evidence.around, evidence.pal)), "unrelated")
        else:
            require(self._comes_up(known, evidence), "unrelated")
        return change

    def attempts(self, attempt: changes.NewAttempt) -> changes.NewAttempt:
        """A skill's name is a teacher's term, which nobody in the lesson need have used."""
        attempt = super().attempts(attempt)
        evidence = Evidence(attempt.citations, self.transcript)
        # The PAL's words alone must be a verdict on the person, and not an exercise or its memory read back.
        addressed = {"you", "your", "you're", "you've"}.intersection(words(" ".join(evidence.near)))
        require(evidence.own or (addressed and not has("recalling", *evidence.near)), "wrong_speaker")
        require(not self._is_sensitive(attempt.skill, evidence), "sensitive_observation")
        if attempt.helped_by and self._is_sensitive(attempt.helped_by, evidence):
            attempt = replace(attempt, helped_by="")
        return attempt

    def summary(self, line: changes.SummaryLine) -> changes.SummaryLine:
        line = super().summary(line)
        evidence = Evidence(line.citations, self.transcript)
        require(self._about(line.text, *evidence.near, least=ALLUDES), "unrelated")
        self._check_each_part(line.text, evidence)
        return line

    def with_true_basis(self, item: Item, evidence: Evidence) -> Item:
        if item.form == "quote":
            return item
        if isinstance(item, NewEvent) and item.by == "assistant":
            promised = [evidence.around(cited) for cited in evidence.pal]
            require(self._about(item.text, *evidence.near, least=SUPPORTED), "unrelated")
            require(terms(item.text) & terms(*promised) or self._about(item.text, *promised), "unrelated")
            return item
        self._check_each_part(item.text, evidence)
        if item.basis != "observed" or not has("sum", *evidence.near):
            self._support.check_reading(item, evidence)
        basis, exchange = self._support.basis(item, evidence)
        require(basis != "observed" or not self._is_sensitive(item.text, evidence), "sensitive_observation")
        added: list[changes.Citation] = [c for c in exchange if c.position not in evidence.positions]
        return replace(item, basis=basis, citations=(*evidence.citations, *added))

    def may_replace(self, new: NewFact, old: KnownFact, evidence: Evidence) -> bool:
        one, other = terms(new.subject), terms(old.subject)
        # "Ana" and "sister Ana" are one person; "sister Ana" and "sister Mia" are two.
        if not super().may_replace(new, old, evidence) or not (one <= other or other <= one):
            return False
        same_subject = one == other or bool((one | other) & terms(new.text) & terms(old.text))
        stated = [" ".join(w for w in f.text.split() if not terms(w) & (one | other)) for f in (new, old)]
        shared = terms(stated[0], new.attribute) & terms(stated[1], old.attribute)
        related = bool(shared) or self._about(*stated, least=ALLUDES)
        ended = bool(one) and self._support.chance(new.text, "ending") > LIKELY
        return self._ends(old, evidence, directly=same_subject and (related or ended))

    def _check_each_part(self, note: str, evidence: Evidence) -> None:
        """A true statement must not carry an invented one in with it."""
        for part in note.split(" and ")[1:]:
            if len(terms(part)) > 1 and terms(part).isdisjoint(self._support.heard):
                require(self._about(part, *evidence.near, least=ALLUDES), "unrelated")

    def _about(self, note: str, *texts: str, least: float = ABOUT) -> bool:
        return self._support.score(note, *texts) >= least

    def _comes_up(self, known: str, evidence: Evidence) -> bool:
        """Whether the person speaks of it, answers the PAL about it, or has just taught an item about it."""
        items: list[NewFact | NewEvent] = [*self.valid.facts, *self.valid.events]
        news = [i.text for i in items if any(cited.position in evidence.positions for cited in i.citations)]
        asked = [p.quote for p, reply in evidence.exchanges if self._support.answers(p.quote, reply.quote)]
        spoken = [text for text in (*evidence.said, *map(evidence.around, evidence.own)) if terms(text)]
        return self._about(known, *spoken, least=ALLUDES) or self._about(known, *news, *asked)

    def _ends(self, fact: KnownFact, evidence: Evidence, *, directly: bool) -> bool:
        """A fact also ends with one that the same turn has ended, as a fault goes with its router."""
        ended = [other for other, turns in self._ended if turns & evidence.positions and not fact.essential]
        for other in ended:
            told_together = fact.said_at.date() == other.said_at.date()
            directly |= self._about(fact.text, other.text, least=ALLUDES / 2 if told_together else ABOUT)
        if directly:
            self._ended.append((fact, evidence.positions))
        return directly

    def _is_sensitive(self, note: str, evidence: Evidence) -> bool:
        """The prices and the pills of a word problem are not the person's, unless they speak of their own."""
        sums = [turn.text for turn in self.snapshot.turns if has("sum", turn.text)]
        problems = set() if has("their_life", *evidence.said) else terms(*sums)
        rest = " ".join(word for word in note.split() if not terms(word) & problems)
        return match_texts([name for name in CATEGORIES if name != "money" or not problems], [rest])[0]
