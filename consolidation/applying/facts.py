"""Adding, reinforcing, replacing and retiring facts. The last said is current, in any order of upload."""

from datetime import datetime, timedelta

from consolidation.applying.ledger import Evidence, Ledger, firmer
from consolidation.applying.relearning import is_ruled_out
from consolidation.learners.interface import NewEvent, NewFact, Proposal
from memory.actions.pins import opposing_pin
from memory.forgetting.contents import Item
from memory.language.quotations import LONGEST, lead_of, own_words, quotation, unframed
from memory.language.terms import content_terms
from memory.models import Basis, Form, Origin, PinnedMemory, ProfileFact, TimelineEvent
from memory.text.cleaning import shorten


def apply_facts(ledger: Ledger, proposal: Proposal) -> None:
    for mention in proposal.reinforced:
        fact, evidence = ledger.known(mention.ref, ProfileFact), ledger.evidence(mention.citations)
        _reinforce(ledger, fact, evidence, Basis.SAID if _states(evidence, fact) else fact.basis)
    for new in proposal.facts:
        evidence = ledger.evidence(new.citations)
        if is_ruled_out(ledger, new, evidence):
            continue
        fact = _place(ledger, new, evidence)
        for ref in new.replaces:
            rival = ledger.known(ref, ProfileFact)
            if new.basis != Basis.OBSERVED or rival.is_unconfirmed_observation:
                _settle(ledger, fact, rival, evidence.last_said)
        later = ledger.known(new.ended_by, ProfileFact) or ledger.known(new.ended_by, TimelineEvent)
        if later and later.confirmed_at > fact.confirmed_at and not fact.ended and _may_end(later, fact):
            fact.close(later.confirmed_at, None)
    for mention in proposal.retired:
        fact, evidence = ledger.known(mention.ref, ProfileFact), ledger.evidence(mention.citations)
        allowed = fact.is_unconfirmed_observation or not _only_observed(ledger, evidence, proposal)
        if allowed and not fact.ended and _outdates(evidence.last_said, fact):
            fact.close(evidence.last_said, None)
            ledger.counts["facts_retired"] += 1


def _states(evidence: Evidence, fact: ProfileFact) -> bool:
    """Whether the person's words say the fact. Making an observed mistake again is not saying it."""
    terms = set(content_terms(unframed(fact.text)))
    return 2 * len(terms.intersection(content_terms(evidence.own_words))) > len(terms)


def _only_observed(ledger: Ledger, evidence: Evidence, proposal: Proposal) -> bool:
    """A retirement has no basis of its own, so it takes that of the new items that cite the same words."""
    own = [cited for cited in evidence.cited if cited.turn.role == "user"]
    items: list[NewFact | NewEvent] = [*proposal.facts, *proposal.events]
    bases = {
        new.basis
        for new in items
        for turn, span in ledger.evidence(new.citations).cited
        if any(turn == cited.turn and span.overlaps(cited.span) for cited in own)
    }
    return not own or bases == {Basis.OBSERVED}


def _may_end(later: Item, fact: ProfileFact) -> bool:
    return later.basis != Basis.OBSERVED or fact.is_unconfirmed_observation


def _place(ledger: Ledger, new: NewFact, evidence: Evidence) -> ProfileFact:
    if fact := ledger.learned_before(ProfileFact, new.text, evidence):
        alone = ledger.rests_here_alone(fact)
        ledger.cite(fact, evidence, afresh=alone)
        if alone:
            _describe(ledger, fact, new, evidence)
            fact.save()
            ledger.reworded[fact.id] = fact
        return fact
    twins = [
        item
        for item in ledger.items.values()
        if isinstance(item, ProfileFact)
        and (item.text.casefold(), item.subject) == (new.text.casefold(), new.subject)
    ]
    if twins:
        twin = max(twins, key=lambda twin: (not twin.ended, twin.confirmed_at))
        return _reinforce(ledger, twin, evidence, new.basis)
    fact = ProfileFact(valid_from=evidence.first_said)
    _describe(ledger, fact, new, evidence)
    ledger.add(fact, evidence)
    ledger.counts["facts_added"] += 1
    ledger.counts["pin_conflicts"] += bool(fact.contradicts)
    return fact


def _describe(ledger: Ledger, fact: ProfileFact, new: NewFact, evidence: Evidence) -> None:
    fact.version += bool(fact.text) and fact.text != new.text
    fact.text, fact.section, fact.subject, fact.attribute = new.text, new.section, new.subject, new.attribute
    fact.basis, fact.form = new.basis, new.form
    fact.salience, fact.essential, fact.confirmed_at = new.salience, new.essential, evidence.last_said
    if not fact.ended:
        fact.valid_until = evidence.last_said + timedelta(days=new.lasts_days) if new.lasts_days else None
    pins = [row for row in ledger.reading.known.values() if isinstance(row, PinnedMemory)]
    fact.contradicts = ledger.known(new.contradicts_pin, PinnedMemory) or opposing_pin(pins, new.text)


def _reinforce(ledger: Ledger, fact: ProfileFact, evidence: Evidence, basis: str) -> ProfileFact:
    ledger.confirm(fact)
    over = fact.valid_until is not None and evidence.last_said > fact.valid_until
    already = any(cited.meets(source) for cited in evidence.cited for source in ledger.sources(fact))
    if fact.contributor_id != ledger.contributor_id or (over and not already):
        return _restate(ledger, fact, evidence, basis)
    # Noticing what they said must not make it look as if they had said it again.
    if basis == Basis.OBSERVED != fact.basis or not ledger.cite(fact, evidence):
        return fact
    fact.basis = firmer(fact.basis, basis)
    if evidence.last_said > fact.confirmed_at:
        if fact.valid_until and not fact.ended:
            fact.valid_until += evidence.last_said - fact.confirmed_at
        fact.confirmed_at = evidence.last_said
    fact.valid_from = min(fact.valid_from, evidence.first_said)
    fact.received_at = max(fact.received_at, evidence.received_at)
    fact.mentions = fact.sources.values("turn__conversation").distinct().count()
    fact.save()
    ledger.counts["facts_reinforced"] += 1
    return fact


def _restate(ledger: Ledger, old: ProfileFact, evidence: Evidence, basis: str) -> ProfileFact:
    """A fact of its own, for something that is true again or that another member of a group also says."""
    fact = ledger.learned_before(ProfileFact, old.text, evidence)
    if fact is None:
        same = ("text", "form", "section", "subject", "attribute", "salience", "essential", "contradicts_id")
        fact = ProfileFact(valid_from=evidence.first_said, confirmed_at=evidence.last_said, basis=basis)
        for field in same:
            setattr(fact, field, getattr(old, field))
        if old.form == Form.QUOTE and evidence.own_words and own_words(old.text) not in evidence.own_words:
            # The old words were not said on this day.
            fact.text = quotation(shorten(evidence.own_words, LONGEST), about=lead_of(old.text))
        if old.valid_until and not old.ended:
            fact.valid_until = evidence.last_said + (old.valid_until - old.confirmed_at)
        ledger.add(fact, evidence)
        ledger.counts["facts_added"] += 1
    seen = {old.id, fact.id}
    while (
        isinstance(newer := ledger.items.get(old.replaced_by_id or old.id), ProfileFact)
        and newer.id not in seen
    ):
        _settle(ledger, fact, newer, evidence.last_said)
        seen.add(newer.id)
        old = newer
    return fact


def _settle(ledger: Ledger, fact: ProfileFact, rival: ProfileFact, said_at: datetime) -> None:
    """Of two facts that cannot both hold, the one that was said last stands."""
    if fact.id in (rival.id, rival.replaced_by_id) or fact.replaced_by_id == rival.id:
        return
    if not _outdates(fact.confirmed_at, rival):
        until = rival.valid_from if rival.valid_from > fact.confirmed_at else rival.confirmed_at
        if _may_end(rival, fact) and (not fact.ended or (fact.valid_until and until < fact.valid_until)):
            fact.close(until, rival)
        return
    if not _may_end(fact, rival):
        return
    since = said_at if said_at >= rival.confirmed_at else fact.confirmed_at
    if rival.ended:
        if rival.valid_until is None or rival.valid_until <= since:
            return
        # It falls between the rival and what ended the rival.
        if not fact.ended and fact.confirmed_at < rival.valid_until:
            fact.close(rival.valid_until, rival.replaced_by)
    rival.close(since, fact)
    ledger.counts["facts_replaced"] += 1


def _outdates(said_at: datetime, fact: ProfileFact) -> bool:
    return said_at > fact.confirmed_at or (said_at == fact.confirmed_at and fact.origin != Origin.CORRECTED)
