"""Finding stores. Each query walks one index in order and stops, so the account's size does not matter."""

import re
from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Collate

from memory.models import Account, Conversation, Pal, Store
from memory.models.prefixes import last_word, whole

_START_OF_AN_ID = re.compile(r"[0-9a-f]{6,32}")
_LAST_CHARACTER = "\U0010ffff"


def in_state(stores: QuerySet[Store], state: str, pals: Sequence[Pal]) -> QuerySet[Store]:
    def having(mode: str) -> Q:
        return Q(pal__in=[pal.id for pal in pals if pal.memory_mode == mode])

    off = having(Pal.MemoryMode.OFF)
    unasked = having(Pal.MemoryMode.OPT_IN) & Q(consented_at=None, group_tag="")
    held_out = Q(
        *(Q(pal=pal, lot__lt=pal.holdout_percent) for pal in pals if pal.holdout_percent), _connector="OR"
    )
    conditions = {
        "on": Q(paused=False) & ~off & ~unasked & ~held_out,
        "paused": Q(paused=True) & ~off,
        "no_consent": Q(paused=False) & unasked,
        "memory_off": off | held_out,
        "group": ~Q(group_tag=""),
        "playground": Q(playground__isnull=False),
    }
    return stores.filter(conditions[state]) if state else stores


def search_stores(account: Account, stores: QuerySet[Store], words: str, most: int) -> list[UUID]:
    """Up to `most` ids: matches by id, then by tag, then by name, each in alphabetical order."""
    found: dict[UUID, None] = {}
    for matches in _ways_to_match(account, stores, words):
        found |= dict.fromkeys(matches.values_list("id", flat=True)[:most])
        if len(found) >= most:
            break
    return list(found)[:most]


def _ways_to_match(account: Account, stores: QuerySet[Store], words: str) -> Iterator[QuerySet[Store]]:
    digits = words.lower().replace("-", "")
    if _START_OF_AN_ID.fullmatch(digits):
        span = UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))
        yield stores.filter(id__range=span).order_by("id")
    yield stores.filter(id__in=Conversation.objects.filter(account=account, public_id=words).values("store"))
    people = stores.filter(participant__account=account)
    tag, name = "participant__tag", "participant__name"
    yield _beginning(people, whole(tag), words).order_by("key", "participant__id", "id")
    yield _beginning(stores.exclude(group_tag=""), whole("group_tag"), words).order_by("key", "id")
    for key in (whole(name), last_word(name), last_word(tag)):
        yield _beginning(people, key, words).order_by("key", "participant__id", "id")


def _beginning(stores: QuerySet[Store], key: Collate, words: str) -> QuerySet[Store]:
    least, most = whole(Value(words)), whole(Value(words + _LAST_CHARACTER))
    return stores.alias(key=key).filter(key__gte=least, key__lte=most)
