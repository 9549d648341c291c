"""Keeping what the PAL read out of a document from being learned about the person, whichever the learner.

An "ok" or a "yes" to a recital says that it was heard. The same "yes" to "Are you allergic to penicillin?" is
an answer, even if the question comes from a document too.
"""

from collections.abc import Callable
from functools import cache, cached_property

from consolidation.learners.interface import Citation, FactMention, NewEvent, NewFact, Proposal, Snapshot
from consolidation.validation.claim_words import has, new_words, terms
from consolidation.validation.evidence import Evidence, Ungrounded
from consolidation.validation.quotes import QuoteFinder
from memory.knowledge.recall import retells_document
from memory.knowledge.scope import Scope
from memory.language.clauses import sentences
from memory.language.quotations import own_words
from memory.search.recall import without_small_talk


def without_recitals(proposal: Proposal, snapshot: Snapshot, scope: Scope | None) -> Proposal:
    """It searches the documents, so call it outside any transaction."""
    if scope is None:
        return proposal
    recitals = _Recitals(snapshot, cache(lambda sentence: retells_document(scope, sentence)))
    for changes in (proposal.facts, proposal.events, proposal.reinforced, proposal.retired):
        for index in reversed(range(len(changes))):
            if recitals.rests_on_one(changes[index]):
                proposal.refuse(changes.pop(index), "from_document")
    return proposal


class _Recitals:
    def __init__(self, snapshot: Snapshot, is_recital: Callable[[str], bool]) -> None:
        self._snapshot, self._is_recital = snapshot, is_recital
        self._transcript = QuoteFinder(snapshot.turns)

    def rests_on_one(self, change: NewFact | NewEvent | FactMention) -> bool:
        try:
            evidence = Evidence(change.citations, self._transcript)
        except Ungrounded:
            return False
        cited = [sentence.quote for each in evidence.pal for sentence in evidence.sentences(each)]
        before = [sentence for own in evidence.own for sentence in self._said_before(own)]
        asked = [sentence for sentence in (*cited, *before) if _asks_about_them(sentence)]
        told = [sentence for sentence in dict.fromkeys((*cited, *before)) if sentence not in asked]
        replies = list(map(evidence.around, evidence.own))
        contributes = bool(terms(without_small_talk(" ".join(replies))))
        if isinstance(change, FactMention):
            known = next(fact.text for fact in self._snapshot.facts if fact.ref == change.ref)
            bare = not contributes and not terms(known) & terms(*asked)
            return bare and any(map(self._is_recital, told))
        if change.basis == "observed" and any(terms(without_small_talk(each)) for each in _stated(*replies)):
            # What they did with an exercise is theirs, wherever the exercise came from.
            return False
        if _takes_it_on(change, replies, asked):
            return False
        # Their own question names what they want to know, and states nothing once the PAL's answer is cited.
        theirs = [*self._statements, *asked, *(() if cited else replies)]
        lent = new_words(change.text, *theirs)
        recited = [
            each for each in told if new_words(change.text, each) & lent != lent and self._is_recital(each)
        ]
        borrowed = lent - new_words(change.text, *recited)
        if change.basis == "said" and getattr(change, "by", "user") == "user":
            # A note of what they said may use a word of the PAL's for it.
            return len(borrowed) > len(new_words(own_words(change.text)) - lent)
        return bool(borrowed) or (
            not contributes and not asked and any(map(self._is_recital, cited)) and bool(lent)
        )

    @cached_property
    def _statements(self) -> list[str]:
        return _stated(*(turn.text for turn in self._snapshot.turns if turn.role == "user"))

    def _said_before(self, own: Citation) -> list[str]:
        turns = self._transcript.other_side(own.position, -1)[:2]
        return [span.of(turn.text) for turn in turns for span in sentences(turn.text)]


def _stated(*texts: str) -> list[str]:
    said = (span.of(text) for text in texts for span in sentences(text))
    return [sentence for sentence in said if not has("question", sentence)]


def _asks_about_them(sentence: str) -> bool:
    return has("inquires", sentence) and not has("informs", sentence)


def _takes_it_on(change: NewFact | NewEvent, replies: list[str], asked: list[str]) -> bool:
    """Whether the person makes the document's words their own: "I'll do that", or "Yes, I am"."""
    if isinstance(change, NewEvent) and change.by == "user" and change.kind in ("plan", "commitment"):
        return has("undertakes", *replies)
    # The question has to be one that points back, as "Are you?" does and "Do you understand?" does not.
    points_back = any(not terms(question) for question in asked)
    return points_back and has("yes", *replies)
