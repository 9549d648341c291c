"""Filling the speed benchmark's database by copying rows: learning that much would take hours."""

from django.db import connection, transaction

from memory.db.queue import queue_upkeep
from memory.models import (
    Conversation,
    Participant,
    Passage,
    ProfileFact,
    Sentence,
    Source,
    Store,
    TimelineEvent,
    Turn,
)
from memory.search.index import index_items, index_turns

HISTORY = [Conversation, Turn, ProfileFact, TimelineEvent, Sentence, Source]
# Far above any id that a sequence gives out here.
ID_STEP = 10**7
NAMES = {(Conversation, "public_id"), (Participant, "tag")}


def copy_history(source_id, target_id, times, days):
    """Give the target the source's history several times over, each time that many days earlier."""
    numbers = range(20_000, 20_000 + times)
    with transaction.atomic():
        for model in HISTORY:
            earlier = f"(n - {numbers.start}) * {days}"
            _copy(model, "store_id", source_id, numbers, HISTORY, earlier, store_id=f"'{target_id}'")
        target = Store.objects.get(id=target_id)
        target.last_conversation_at = Store.objects.get(id=source_id).last_conversation_at
        target.save()
        target.events.update(rolled_into=None)
        target.events.filter(kind="rollup").delete()
        index_turns(list(target.turns.all()))
        index_items([*target.facts.all(), *target.events.all()])
        queue_upkeep(target)


def copy_store(store_id, numbers):
    """One more person for each number, with the same rows. They fill the tables and are never searched."""
    copied = [Participant, Store, *HISTORY, Passage]
    with transaction.atomic():
        _copy(Participant, "id", Store.objects.get(id=store_id).participant_id, numbers, copied)
        for model in copied[1:]:
            _copy(model, "id" if model is Store else "store_id", store_id, numbers, copied)


def _copy(model, column, value, numbers, copied, days_earlier="0", **fixed):
    fields = model._meta.concrete_fields
    values = [fixed.get(field.column) or _value(field, copied, days_earlier) for field in fields]
    columns, table = ", ".join(f'"{field.column}"' for field in fields), model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({columns}) SELECT {', '.join(values)} "
            f"FROM {table}, generate_series({numbers.start}, {numbers.stop - 1}) n "
            f"WHERE {column} = %s ORDER BY n, id",
            [value],
        )


def _value(field, copied, days_earlier):
    column, kind = f'"{field.column}"', field.db_type(connection)
    if field.primary_key or field.related_model in copied:
        return f"md5({column}::text || n)::uuid" if kind == "uuid" else f"{column} + n::bigint * {ID_STEP}"
    if (field.model, field.name) in NAMES:
        return f"{column} || '-' || n"
    if kind == "date":
        return f"{column} - {days_earlier}"
    if kind.startswith("timestamp") and field.name != "received_at":
        return f"{column} - {days_earlier} * interval '1 day'"
    return column
