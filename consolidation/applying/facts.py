"""Adding, reinforcing, replacing and retiring facts. The last said is current, in any order of upload."""

from datetime import datetime, timedelta

from consolidation.applying.writer import CitedWords, ItemWriter, is_ruled_out, stronger_basis
from consolidation.learners.interface import NewEvent, NewFact, Proposal
from memory.actions.pins import opposing_pin
from memory.forgetting.contents import Item
from memory.language.quotations import LONGEST, lead_of, own_words, quotation, unframed
from memory.language.terms import content_terms
from memory.models import Basis, Form, Origin, Overtaking, PinnedMemory, ProfileFact, TimelineEvent
from memory.text.cleaning import shorten


def apply_facts(writer: ItemWriter, proposal: Proposal) -> None:
    for mention in proposal.reinforced:
        fact, evidence = writer.known(mention.ref, ProfileFact), writer.evidence(mention.citations)
        _reinforce(writer, fact, evidence, Basis.SAID if states(evidence, fact.text) else fact.basis)
    for new in proposal.facts:
        evidence = writer.evidence(new.citations)
        if is_ruled_out(writer, new, evidence):
            continue
        fact = _add_or_update(writer, new, evidence)
        for ref in new.replaces:
            rival = writer.known(ref, ProfileFact)
            if new.basis != Basis.OBSERVED or rival.is_unconfirmed_observation:
                _resolve_conflict(writer, fact, rival, evidence.last_said)
                if rival.replaced_by_id == fact.id:
                    writer.overtake(rival, evidence, Overtaking.Reason.CHANGED)
        later = writer.known(new.ended_by, ProfileFact) or writer.known(new.ended_by, TimelineEvent)
        if later and later.confirmed_at > fact.confirmed_at and not fact.ended and _may_end(later, fact):
            fact.close(later.confirmed_at, None)
    for mention in proposal.retired:
        fact, evidence = writer.known(mention.ref, ProfileFact), writer.evidence(mention.citations)
        allowed = fact.is_unconfirmed_observation or not _only_observed(writer, evidence, proposal)
        if allowed and not fact.ended and _outdates(evidence.last_said, fact):
            fact.close(evidence.last_said, None)
            writer.overtake(fact, evidence, Overtaking.Reason.CHANGED)
            writer.counts["facts_retired"] += 1


def states(evidence: CitedWords, text: str) -> bool:
    """Whether the person's words say the item's text. Making an observed mistake again is not saying it."""
    terms = set(content_terms(unframed(text)))
    return 2 * len(terms.intersection(content_terms(evidence.own_words))) > len(terms)


def _only_observed(writer: ItemWriter, evidence: CitedWords, proposal: Proposal) -> bool:
    """A retirement has no basis of its own, so it takes that of the new items that cite the same words."""
    own = [cited for cited in evidence.cited if cited.turn.role == "user"]
    items: list[NewFact | NewEvent] = [*proposal.facts, *proposal.events]
    bases = {
        new.basis
        for new in items
        for turn, span in writer.evidence(new.citations).cited
        if any(turn == cited.turn and span.overlaps(cited.span) for cited in own)
    }
    return not own or bases == {Basis.OBSERVED}


def _may_end(later: Item, fact: ProfileFact) -> bool:
    return later.basis != Basis.OBSERVED or fact.is_unconfirmed_observation


def _add_or_update(writer: ItemWriter, new: NewFact, evidence: CitedWords) -> ProfileFact:
    if fact := writer.learned_before(ProfileFact, new.text, evidence):
        alone = writer.rests_here_alone(fact)
        writer.cite(fact, evidence, afresh=alone)
        if alone:
            _copy_fields(writer, fact, new, evidence)
            fact.save()
            writer.reworded[fact.id] = fact
        return fact
    twins = [
        item
        for item in writer.items.values()
        if isinstance(item, ProfileFact)
        and (item.text.casefold(), item.subject) == (new.text.casefold(), new.subject)
    ]
    if twins:
        twin = max(twins, key=lambda twin: (not twin.ended, twin.confirmed_at))
        return _reinforce(writer, twin, evidence, new.basis)
    fact = ProfileFact(valid_from=evidence.first_said)
    _copy_fields(writer, fact, new, evidence)
    writer.add(fact, evidence)
    writer.counts["facts_added"] += 1
    writer.counts["pin_conflicts"] += bool(fact.contradicts)
    return fact


def _copy_fields(writer: ItemWriter, fact: ProfileFact, new: NewFact, evidence: CitedWords) -> None:
    fact.version += bool(fact.text) and fact.text != new.text
    fact.text, fact.section, fact.subject, fact.attribute = new.text, new.section, new.subject, new.attribute
    fact.basis, fact.form = new.basis, new.form
    fact.salience, fact.essential, fact.confirmed_at = new.salience, new.essential, evidence.last_said
    if not fact.ended:
        fact.valid_until = evidence.last_said + timedelta(days=new.lasts_days) if new.lasts_days else None
    pins = [row for row in writer.rows.known.values() if isinstance(row, PinnedMemory)]
    fact.contradicts = writer.known(new.contradicts_pin, PinnedMemory) or opposing_pin(pins, new.text)


def _reinforce(writer: ItemWriter, fact: ProfileFact, evidence: CitedWords, basis: str) -> ProfileFact:
    writer.confirm(fact)
    over = fact.valid_until is not None and evidence.last_said > fact.valid_until
    already = any(cited.meets(source) for cited in evidence.cited for source in writer.sources(fact))
    if fact.contributor_id != writer.contributor_id or (over and not already):
        return _restate(writer, fact, evidence, basis)
    # An observation does not refresh a fact that the person stated: they have not said it again.
    if basis == Basis.OBSERVED != fact.basis or not writer.cite(fact, evidence):
        return fact
    fact.basis = stronger_basis(fact.basis, basis)
    if evidence.last_said > fact.confirmed_at:
        if fact.valid_until and not fact.ended:
            fact.valid_until += evidence.last_said - fact.confirmed_at
        fact.confirmed_at = evidence.last_said
    fact.valid_from = min(fact.valid_from, evidence.first_said)
    fact.received_at = max(fact.received_at, evidence.received_at)
    fact.mentions = fact.sources.values("turn__conversation").distinct().count()
    fact.save()
    writer.counts["facts_reinforced"] += 1
    return fact


def _restate(writer: ItemWriter, old: ProfileFact, evidence: CitedWords, basis: str) -> ProfileFact:
    """A fact of its own, for something that is true again or that another member of a group also says."""
    fact = writer.learned_before(ProfileFact, old.text, evidence)
    if fact is None:
        same = ("text", "form", "section", "subject", "attribute", "salience", "essential", "contradicts_id")
        fact = ProfileFact(valid_from=evidence.first_said, confirmed_at=evidence.last_said, basis=basis)
        for field in same:
            setattr(fact, field, getattr(old, field))
        if old.form == Form.QUOTE and evidence.own_words and own_words(old.text) not in evidence.own_words:
            # The new fact is dated by this conversation, so it has to quote this conversation's words.
            fact.text = quotation(shorten(evidence.own_words, LONGEST), about=lead_of(old.text))
        if old.valid_until and not old.ended:
            fact.valid_until = evidence.last_said + (old.valid_until - old.confirmed_at)
        writer.add(fact, evidence)
        writer.counts["facts_added"] += 1
    seen = {old.id, fact.id}
    while (
        isinstance(newer := writer.items.get(old.replaced_by_id or old.id), ProfileFact)
        and newer.id not in seen
    ):
        _resolve_conflict(writer, fact, newer, evidence.last_said)
        seen.add(newer.id)
        old = newer
    return fact


def _resolve_conflict(writer: ItemWriter, fact: ProfileFact, rival: ProfileFact, said_at: datetime) -> None:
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
        # The fact was said after the rival but before the rival's successor, so that successor ends it.
        if not fact.ended and fact.confirmed_at < rival.valid_until:
            fact.close(rival.valid_until, rival.replaced_by)
    rival.close(since, fact)
    writer.counts["facts_replaced"] += 1


def _outdates(said_at: datetime, fact: ProfileFact) -> bool:
    return said_at > fact.confirmed_at or (said_at == fact.confirmed_at and fact.origin != Origin.CORRECTED)
