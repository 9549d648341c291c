"""The exact checks, and on top of them those that judge by meaning."""

from dataclasses import replace

from consolidation.learners import interface as changes
from consolidation.learners.interface import FactMention, FollowUpChange, KnownFact, NewEvent, NewFact
from consolidation.validation import wording
from consolidation.validation.evidence import Evidence, Ungrounded, require
from consolidation.validation.exact import ExactChecks, Item
from consolidation.validation.grounds import ALLUDES, Grounds, is_approach
from consolidation.validation.wording import has, terms
from memory.language.quotations import own_words, quotation
from memory.privacy.topics import CATEGORIES, match_texts

_SYNONYMS = 0.75


class MeaningChecks(ExactChecks):
    def __init__(self, snapshot: changes.Snapshot, valid: changes.Proposal) -> None:
        super().__init__(snapshot, valid)
        self._grounds = Grounds(snapshot)
        self._ended: list[tuple[KnownFact, set[int]]] = []

    def facts(self, fact: NewFact) -> NewFact:
        """An allergy is not lost for the way it was worded: the person's sentence stands in for the note."""
        try:
            return super().facts(fact)
        except Ungrounded as refusal:
            evidence = Evidence(fact.citations, self.transcript)
            said = " ".join(evidence.said)
            misworded = fact.essential and str(refusal) in ("unknown_name", "unknown_number", "negation")
            unchecked = str(refusal) in ("translated", "swapped_word")
            if not (unchecked or (misworded and self._grounds.about(fact.text, said))):
                raise
        cited = [sentence for own in evidence.own for sentence in evidence.sentences(own)]
        # What could not be checked is not trusted to close another fact.
        fact = replace(fact, citations=cited, basis="said", subject="", replaces=())
        return super().facts(replace(fact, text=quotation(said), form="quote"))

    def reinforced(self, mention: FactMention) -> FactMention:
        mention = super().reinforced(mention)
        known, evidence = self.known_facts[mention.ref], Evidence(mention.citations, self.transcript)
        again = NewFact(known.section, own_words(known.text), (), known.subject, basis=known.basis)
        self.with_true_basis(again, evidence)
        return mention

    def retired(self, mention: FactMention) -> FactMention:
        mention = super().retired(mention)
        known, evidence = self.known_facts[mention.ref], Evidence(mention.citations, self.transcript)
        require(not wording.only_repeats(known.text, " ".join(evidence.said)), "still_holds")
        require(self._ends(known, evidence, directly=self._comes_up(known.text, evidence)), "unrelated")
        return mention

    def follow_ups(self, change: FollowUpChange) -> FollowUpChange:
        change = super().follow_ups(change)
        known, evidence = self.known_events[change.ref].text, Evidence(change.citations, self.transcript)
        if change.outcome == "asked" or not evidence.own:
            require(self._grounds.about(known, *map(evidence.whole, evidence.pal)), "unrelated")
        else:
            require(self._comes_up(known, evidence), "unrelated")
        return change

    def summary(self, line: changes.SummaryLine) -> changes.SummaryLine:
        line = super().summary(line)
        near = Evidence(line.citations, self.transcript).near
        cited = [citation.quote for citation in line.citations]
        require(self._grounds.about(line.text, *cited, *near, least=ALLUDES), "unrelated")
        return line

    def with_true_basis(self, item: Item, evidence: Evidence) -> Item:
        if item.form == "quote":
            return item
        if isinstance(item, NewEvent) and item.by == "assistant":
            require(self._grounds.about(item.text, *map(evidence.whole, evidence.pal)), "unrelated")
            return item
        basis, exchange = self._grounds.of(item, evidence)
        # A true statement must not carry an invented one in with it.
        for extra in wording.PATTERNS["also_stating"].split(item.text)[1:]:
            shared = terms(extra) & terms(*evidence.near)
            require(shared or self._grounds.about(extra, *evidence.near, least=ALLUDES), "unrelated")
        for pair in wording.swapped_words(item.text, evidence) if isinstance(item, NewFact) else ():
            require(self._grounds.similarity(*pair) >= _SYNONYMS, "swapped_word")
        if basis == "observed":
            require(not self._is_sensitive(item.text, evidence), "sensitive_observation")
        elif isinstance(item, NewFact) or item.kind not in ("moment", "thread"):
            own = not getattr(item, "subject", "")
            wording.check_reading(item.text, evidence, of_the_person=own, is_request=is_approach(item))
        added: list[changes.Citation] = [
            cited for cited in exchange if cited.position not in evidence.positions
        ]
        return replace(item, basis=basis, citations=(*evidence.citations, *added))

    def may_replace(self, new: NewFact, old: KnownFact, evidence: Evidence) -> bool:
        one, other = terms(new.subject), terms(old.subject)
        # "Ana" and "sister Ana" are one person; "sister Ana" and "sister Mia" are two.
        if not super().may_replace(new, old, evidence) or not (one <= other or other <= one):
            return False
        same_subject = one == other or bool((one | other) & terms(new.text) & terms(old.text))
        stated = [" ".join(w for w in f.text.split() if not terms(w) & (one | other)) for f in (new, old)]
        shared = terms(stated[0], new.attribute) & terms(stated[1], old.attribute)
        directly = same_subject and bool(
            shared or (one and has("ended", new.text)) or self._grounds.about(*stated, least=ALLUDES)
        )
        return self._ends(old, evidence, directly=directly)

    def _comes_up(self, known: str, evidence: Evidence) -> bool:
        """Whether the person speaks of it, or an item that was just learned from the same turn does."""
        items: list[NewFact | NewEvent] = [*self.valid.facts, *self.valid.events]
        news = [i.text for i in items if any(cited.position in evidence.positions for cited in i.citations)]
        return self._grounds.speaks_of(known, evidence) or any(self._grounds.about(known, n) for n in news)

    def _ends(self, fact: KnownFact, evidence: Evidence, *, directly: bool) -> bool:
        """A fact also ends with one that the same turn has ended, as a fault goes with its router."""

        def goes_with(other: KnownFact) -> bool:
            told_together = fact.said_at.date() == other.said_at.date()
            return self._grounds.about(fact.text, other.text, least=ALLUDES / 2 if told_together else None)

        ended = [other for other, turns in self._ended if turns & evidence.positions and not fact.essential]
        if ends := directly or any(map(goes_with, ended)):
            self._ended.append((fact, evidence.positions))
        return ends

    def _is_sensitive(self, note: str, evidence: Evidence) -> bool:
        """The prices and the pills of a word problem are not the person's, unless they speak of their own."""
        problems = terms(*self._grounds.exercises)
        if not problems or has("their_life", *evidence.said):
            return match_texts(CATEGORIES, [note])[0]
        rest = " ".join(word for word in note.split() if not terms(word) & problems)
        return match_texts([name for name in CATEGORIES if name != "money"], [rest])[0]
