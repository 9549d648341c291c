"""When a proposed item must not be stored, because of what was already learned from the same words."""

from consolidation.applying.ledger import Evidence, Ledger, likeness
from consolidation.learners.interface import NewEvent, NewFact
from memory.forgetting.contents import Item
from memory.forgetting.guards import rejection_digests
from memory.models import Basis, Form, ProfileFact, TimelineEvent
from memory.text import spans


def is_ruled_out(ledger: Ledger, new: NewFact | NewEvent, evidence: Evidence) -> bool:
    """If it is, the items that it would have taken the place of are kept as they are."""
    older = ledger.resting_on(evidence)
    kind = ProfileFact if isinstance(new, NewFact) else TimelineEvent
    if any(isinstance(item, kind) and item.text == new.text for item in older):
        return False
    if new.basis == Basis.OBSERVED and _was_rejected(ledger, new, evidence):
        in_the_way = [item for item in older if item.basis == Basis.OBSERVED]
    elif any(
        item.confirmed_by and item.basis == new.basis and likeness(item.text, new.text) for item in older
    ):
        in_the_way = []
    else:
        in_the_way = [item for item in older if item.basis != Basis.OBSERVED]
        if new.form != Form.QUOTE or _can_take_the_place_of(ledger, in_the_way, kind, evidence):
            return False
    for item in in_the_way:
        ledger.confirm(item)
    return True


def _was_rejected(ledger: Ledger, new: NewFact | NewEvent, evidence: Evidence) -> bool:
    digests = rejection_digests(new.text, [cited.turn for cited in evidence.cited])
    return ledger.store.rejections.filter(digests__overlap=digests).exists()


def _can_take_the_place_of(ledger: Ledger, older: list[Item], kind: type[Item], evidence: Evidence) -> bool:
    """A quotation repeats all of its words, so it must not revive what is over or double what stays."""
    staying = [item for item in older if not ledger.can_be_reworded(item)]
    if any(item.is_over for item in older):
        # Alone, the old item is reworded and stays over. With others, one state would be wrong for some.
        return len(older) == 1 and not staying and isinstance(older[0], kind)
    held = [source for item in staying for source in ledger.earlier_sources[item.id]]
    repeated = sum(
        max(0, min(span.end, old.end) - max(span.start, old.start))
        for turn, span in evidence.own
        for old in spans.merge(source.span for source in held if source.turn_id == turn.id)
    )
    return 2 * repeated <= sum(span.end - span.start for _, span in evidence.own)
