"""What goes from one store because the other put it off limits, forgot it or rejected it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from uuid import UUID

from memory.forgetting.contents import Item, StoreContents
from memory.forgetting.guards import rejection_digests, term_hasher
from memory.forgetting.plan import Plan
from memory.forgetting.term_signatures import OWN, Signature, figures_in
from memory.forgetting.topic_planning import plan_topic
from memory.forgetting.topic_shortlist import READ_WHOLE
from memory.language.terms import content_terms, terms
from memory.merging.controls import MergedTopic
from memory.models import Basis, ForgetGuard, Source, Store
from memory.models.conversations import LONGEST_CALL


@dataclass
class Removals:
    off_limits: Plan
    forgotten: Plan
    at_once: Plan
    """What the merge's own transaction takes: both of those, unless the topics are cleared afterwards."""
    rejected: list[Item] = field(default_factory=list)
    """Observations, which go without their source words."""
    reads_turns: bool = False
    """Whether one more turn could change `at_once`."""

    @property
    def item_ids(self) -> set[UUID]:
        return {*self.off_limits.items, *self.at_once.items, *(item.id for item in self.rejected)}


def plan_removals(
    contents: StoreContents, other: StoreContents, topics: Sequence[MergedTopic], *, read_topics: bool
) -> Removals:
    """It adds to the topics' names, and marks those to be cleared afterwards: all, without `read_topics`."""
    store = contents.store
    new = [topic for topic in topics if topic.is_new_to(store)]
    later = not read_topics or store.turns.order_by()[READ_WHOLE:].exists()
    for topic in new:
        topic.to_clear |= later
    off_limits = [_plan_topic(contents, other, topic) for topic in new if read_topics]
    guards = list(other.store.guards.filter(forgotten=True))
    forgotten = list(_plan_guards(contents, other.store, guards))
    at_once = _together(contents, forgotten if later else [*off_limits, *forgotten])
    return Removals(
        _together(contents, off_limits),
        _together(contents, forgotten),
        at_once,
        [item for item in _rejected(contents, other.store) if item.id not in at_once.items],
        reads_turns=bool(guards or (new and not later)),
    )


def _together(contents: StoreContents, plans: Iterable[Plan]) -> Plan:
    whole = Plan(contents)
    for plan in plans:
        whole.items |= plan.items
        whole.kept |= plan.kept
        whole.sentences |= plan.sentences
        whole.guards += plan.guarded
        whole.withholds_name |= plan.withholds_name
        for turn_id, cut in plan.cuts.items():
            whole.cuts[turn_id] += cut
    return whole.complete()


def _plan_topic(contents: StoreContents, other: StoreContents, topic: MergedTopic) -> Plan:
    store, own = contents.store, topic.row_in(contents.store)
    if own is None:
        plan = plan_topic(store, topic.topic, thorough=False, plan=Plan(contents))
        # A name that the topic's own store still holds was dropped from it, or has a life apart from it.
        topic.found_names = [name for name in plan.names if not _holds(other, name)]
        if set(topic.all_names) == set(plan.names):
            return plan
    keep = own.kept_ids if own else ()
    return plan_topic(
        store, topic.topic, names=topic.all_names, keep=keep, thorough=False, plan=Plan(contents)
    )


def _holds(contents: StoreContents, name: str) -> bool:
    return bool(contents.turn_words.with_any(content_terms(name)))


def _plan_guards(contents: StoreContents, holder: Store, guards: Sequence[ForgetGuard]) -> Iterator[Plan]:
    """A guard holds only hashes. Hashing this store's words in the same way shows which they stand for."""
    if not guards:
        return
    said = _vocabulary(contents)
    for made_in in {guard.made_in for guard in guards}:
        hasher = term_hasher(holder.account, made_in or holder.id)
        plain = {hasher(term): term for term in said}
        for guard in (guard for guard in guards if guard.made_in == made_in):
            # A hash that is left as it is matches no word.
            readable = (_unhashed(Signature.from_json(each), plain) for each in guard.signatures)
            if signatures := [each for each in readable if any(needed <= said for needed in each.sets)]:
                yield _plan_guard(contents, signatures, guard, _covered_by(guard, holder, contents.store))


def _vocabulary(contents: StoreContents) -> set[str]:
    indexes = (contents.turn_words.texts, contents.item_words.texts, contents.sentence_words.texts)
    said: set[str] = set()
    for text in set(chain(*(texts.values() for texts in indexes))):
        said.update(terms(text), figures_in(text))
    return said | {OWN + term for term in said}


def _unhashed(signature: Signature, plain: dict[str, str]) -> Signature:
    return signature.mapped(lambda digest: plain.get(digest, digest))


def _covered_by(guard: ForgetGuard, holder: Store, store: Store) -> set[UUID]:
    """The conversations that the forgetting would have reached, had the two stores been one."""
    calls = store.conversations.all()
    if asked_in := holder.conversations.filter(id=guard.spoken_in).first() if guard.spoken_in else None:
        calls = calls.filter(started_at__lte=asked_in.started_at + (guard.created_at - asked_in.received_at))
    else:
        under_way = calls.filter(started_at__range=(guard.created_at - LONGEST_CALL, guard.created_at))
        calls = calls.filter(received_at__lte=guard.created_at) | under_way
    return set(calls.values_list("id", flat=True))


def _plan_guard(
    contents: StoreContents, signatures: list[Signature], guard: ForgetGuard, covered: set[UUID]
) -> Plan:
    """What was said again after the forgetting is new, and stays."""
    plan = Plan(contents)
    plan.signatures = signatures

    def are_old(sources: Iterable[Source]) -> bool:
        return all(contents.turns[source.turn_id].conversation_id in covered for source in sources)

    def known_before(item: Item) -> bool:
        sources = contents.sources_of(item)
        return are_old(sources) if sources else item.received_at <= guard.created_at

    plan.take_all(list(filter(known_before, plan.mentioning_items())))
    plan.cut_mentions(signatures, lambda turn: turn.conversation_id in covered)
    sentences = [each for each in plan.mentioning_sentences(signatures) if each.rests_on_id is None]
    cited = contents.sources_of_sentences(sentences)
    plan.take_sentences(each for each in sentences if are_old(cited[each.id]))
    return plan.complete()


def _rejected(contents: StoreContents, holder: Store) -> list[Item]:
    digests = set(chain(*holder.rejections.values_list("digests", flat=True)))
    unconfirmed = {"store": contents.store, "basis": Basis.OBSERVED, "confirmed_by": ""}
    items: list[Item] = [*contents.facts.filter(**unconfirmed), *contents.events.filter(**unconfirmed)]
    return [item for item in items if digests.intersection(rejection_digests(item.text, ()))]
