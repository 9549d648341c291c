"""Keeping what is forgotten or off limits out of the reasons that staff give for their flags.

A reason is free text that cites nothing, and losing one costs little. So it goes whole, on a looser match
than a memory would. Its flag stays.
"""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.forgetting.contents import Item
from memory.forgetting.mentions import mentions
from memory.forgetting.plan import Plan
from memory.language.quotations import unframed
from memory.language.terms import content_terms
from memory.language.vocabulary import is_specific_term
from memory.models import Flag, OffLimitsTopic, Participant, ProfileFact, Store, TimelineEvent
from memory.screening.topics import match_texts


def is_off_limits(reason: str, item: Item) -> bool:
    """For a group's item, the topics of the member who said it count too."""
    topics = OffLimitsTopic.objects.filter(store__in=[item.store_id, item.contributor_id])
    subjects = [subject for topic in topics for subject in topic.subjects]
    return bool(subjects) and match_texts(subjects, [reason])[0]


def screen_reasons(plan: Plan) -> None:
    """Drop the reasons that speak of what the plan takes, or of a topic. Call it before any turn is cut."""
    if flags := _with_reasons(plan.store):
        going = {term for item in plan.items.values() for term in content_terms(unframed(item.text))}
        going |= _specific_terms(words for _, words in plan.passages)
        if plan.conversation:
            going |= _specific_terms(plan.conversation.turns.values_list("text", flat=True))
        _drop(
            flag
            for flag in flags
            if _speaks_of(going, flag)
            or mentions(plan.guarded, flag.reason)
            or is_off_limits(flag.reason, flag.item)
        )


def screen_reasons_in_groups(store_ids: Sequence[UUID]) -> None:
    """Drop the reasons that name these members or what is known of them. Call it before emptying them."""
    if flags := list(_in_groups_of(store_ids)):
        theirs = Q(store__in=store_ids) | Q(contributor__in=store_ids)
        going: set[str] = set()
        for model in (ProfileFact, TimelineEvent):
            going |= _specific_terms(model.objects.filter(theirs).values_list("text", flat=True))
        people = Participant.objects.filter(stores__in=store_ids)
        for details in people.values_list("tag", "name", "email", "phone"):
            going.update(content_terms(" ".join(details)))
        _drop(flag for flag in flags if _speaks_of(going, flag))


def drop_off_limits_reasons(store: Store) -> None:
    _drop(flag for flag in _with_reasons(store) if is_off_limits(flag.reason, flag.item))


def _with_reasons(store: Store) -> list[Flag]:
    """The flags on the store's items, on those that its person gave to groups, and in their groups."""
    flags = Flag.objects.exclude(reason="").order_by()
    given = (flags.filter(fact__contributor=store), flags.filter(event__contributor=store))
    return list(flags.filter(store=store).union(*given, _in_groups_of([store.id])))


def _in_groups_of(store_ids: Sequence[UUID]) -> QuerySet[Flag]:
    """A reason may speak of one member, though it is about what another said."""
    groups = Store.objects.filter(group_conversations__store__in=store_ids)
    return Flag.objects.filter(store__in=groups).exclude(reason="").order_by()


def _speaks_of(terms: set[str], flag: Flag) -> bool:
    # A word of the flagged item itself gives nothing away while that item stays.
    return bool(terms.intersection(content_terms(flag.reason)).difference(content_terms(flag.item.text)))


def _specific_terms(texts: Iterable[str]) -> set[str]:
    return {term for text in texts for term in content_terms(text) if is_specific_term(term)}


def _drop(flags: Iterable[Flag]) -> None:
    Flag.objects.filter(id__in=[flag.id for flag in flags]).update(reason="")
