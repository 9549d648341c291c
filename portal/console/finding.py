"""Finding people and stores by any part of a name, an e-mail address or a tag, whatever its case and accents.

A whole phone number finds them too. The likeliest matches come first. Each way of matching reads one index
and stops when it has enough.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet, UUIDField, Value
from django.db.models.functions import Coalesce, Collate

from memory.models import Account, Conversation, Participant, Store
from memory.models.tenancy import Fold, folded_key, last_word_key, prefix_key
from memory.text.phones import international

Row = TypeVar("Row", bound=Model)

_START_OF_AN_ID = re.compile(r"[0-9a-f]{6,32}")
_LAST_CHARACTER = "\U0010ffff"
# Each is one more condition for PostgreSQL to plan, and nobody has more names than this.
_MOST_WORDS = 12


def find_people(account: Account, words: str, most: int) -> list[UUID]:
    people = account.participants.filter(merged_into=None)
    by_former_tag = people.filter(id__in=_merged_from(account, words)).order_by("id")
    return _first(most, [*_people_matching(people, words), by_former_tag])


def find_groups(account: Account, words: str, most: int) -> list[UUID]:
    return _first(most, _groups_matching(account.stores.all(), words))


def find_stores(account: Account, stores: QuerySet[Store], words: str, most: int) -> list[UUID]:
    """Also by the start of a store's id, or a conversation's whole id."""
    calls = Conversation.objects.filter(account=account, public_id=words)
    by_tag, *otherwise = _people_matching(stores.filter(participant__account=account), words, "participant__")
    groups_by_tag, groups_otherwise = _groups_matching(stores, words)
    by_id = [*_by_id(stores, words), stores.filter(id__in=calls.values("store"))]
    by_former_tag = stores.filter(participant__in=_merged_from(account, words)).order_by("id")
    return _first(most, [*by_id, by_tag, groups_by_tag, *otherwise, groups_otherwise, by_former_tag])


def named_exactly(account: Account, words: str, most: int) -> tuple[list[UUID], list[UUID]]:
    """The ids of the people whose whole tag, name or address this is, and of the groups with this tag."""
    whole = Q(tag=words) | Q(folded_name=Fold(Value(words))) | Q(email__iexact=words)
    people = account.participants.alias(folded_name=Fold("name")).filter(_having("search_text", words), whole)
    groups = _beginning(account.stores.exclude(group_tag=""), prefix_key("group_tag"), prefix_key, words)
    person_ids = people.values_list(Coalesce("merged_into", "id", output_field=UUIDField()), flat=True)
    return list(person_ids[:most]), _first(most, [groups.filter(group_tag=words)])


def _first(most: int, ways: Iterable[QuerySet[Any]]) -> list[UUID]:
    found: dict[UUID, None] = {}
    for matches in ways:
        found |= dict.fromkeys(matches.values_list("id", flat=True)[:most])
        if len(found) >= most:
            break
    return list(found)[:most]


def _people_matching(rows: QuerySet[Row], words: str, person: str = "") -> Iterator[QuerySet[Row]]:
    """`person` is the path from a row to its participant."""
    tag, name, order = f"{person}tag", f"{person}name", (f"{person}id", "id")
    yield _beginning(rows, prefix_key(tag), prefix_key, words).order_by("key", *order)
    if phone := international(words):
        yield rows.filter(**{f"{person}phone": phone}).order_by(*order)
    for key in (folded_key(name), last_word_key(name), last_word_key(tag)):
        yield _beginning(rows, key, folded_key, words).order_by("key", *order)
    # Ids are random, so for a common word a walk in their order soon has enough, wherever it sorts.
    yield _containing(rows, f"{person}search_text", words).order_by(*order)


def _groups_matching(stores: QuerySet[Store], words: str) -> Iterator[QuerySet[Store]]:
    groups, key = stores.exclude(group_tag=""), prefix_key("group_tag")
    yield _beginning(groups, key, prefix_key, words).order_by("key", "id")
    yield _containing(groups.alias(folded=Fold("group_tag")), "folded", words).order_by(key, "id")


def _merged_from(account: Account, words: str) -> QuerySet[Participant, Any]:
    """The ids of the people who had such a tag before it was merged into theirs."""
    former = account.participants.exclude(merged_into=None)
    return _containing(former, "search_text", words).values("merged_into")


def _by_id(stores: QuerySet[Store], words: str) -> Iterator[QuerySet[Store]]:
    digits = words.lower().replace("-", "")
    if _START_OF_AN_ID.fullmatch(digits):
        yield stores.filter(id__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f")))).order_by(
            "id"
        )


def _beginning(
    rows: QuerySet[Row], key: Collate, as_key: Callable[[Value], Collate], words: str
) -> QuerySet[Row]:
    least, most = as_key(Value(words)), as_key(Value(words + _LAST_CHARACTER))
    return rows.alias(key=key).filter(key__gte=least, key__lte=most)


def _containing(rows: QuerySet[Row], field: str, words: str) -> QuerySet[Row]:
    # Nearly everyone has an "a" somewhere, so a single letter is taken for an initial.
    return rows.none() if len(words) == 1 and words.isascii() else rows.filter(_having(field, words))


def _having(field: str, words: str) -> Q:
    """Every word is somewhere in the folded field, in any order: "García, José" finds José García."""
    parts = words.replace(",", " ").split()[:_MOST_WORDS] or [words]
    return Q(*(Q(**{f"{field}__contains": Fold(Value(part))}) for part in parts))
