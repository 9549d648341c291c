"""Filling a benchmark's database by copying rows: learning that much would take hours."""

from hashlib import md5
from uuid import UUID

import numpy as np
from django.core.management.color import no_style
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
from memory.search.corpus import HEADER, conversation_number

HISTORY = [Conversation, Turn, ProfileFact, TimelineEvent, Sentence, Source]
# Far above any id that a sequence gives out here.
ID_STEP = 10**7
NAMES = {(Conversation, "public_id"), (Participant, "tag")}


def copy_history(source_id, target_id, times, days, turn_ending="''"):
    """Give the target the source's history several times over, each time that many days earlier.

    `turn_ending` is SQL for what is added to each turn's text, in which `n` is the copy's number.
    """
    numbers = range(20_000, 20_000 + times)
    earlier = f"(n - {numbers.start}) * {days}"
    fixed = {
        Conversation: {"learned_through": f"learned_through + n::bigint * {ID_STEP}"},
        Turn: {"text": f"text || {turn_ending}"},
    }
    with transaction.atomic():
        for model in HISTORY:
            values = {"store_id": f"'{target_id}'", **fixed.get(model, {})}
            _copy(model, "store_id", source_id, numbers, HISTORY, earlier, **values)
        _copy_index(source_id, target_id, numbers, days)
        target = Store.objects.get(id=target_id)
        target.last_conversation_at = Store.objects.get(id=source_id).last_conversation_at
        target.save()
        target.events.update(rolled_into=None)
        target.events.filter(kind="rollup").delete()
        queue_upkeep(target)
        # What is said from now on must have greater ids than the copies, as it would in use.
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), [Turn, Sentence, Source, Passage]):
                cursor.execute(statement)


def _copy_index(source_id, target_id, numbers, days):
    """With the vectors. A passage's header names its owner and its dates, so each copy gets a new one."""
    passages = list(Passage.objects.filter(store=source_id).select_related("turn", "fact", "event"))
    for number in numbers:
        earlier = (number - numbers.start) * days
        headers = ", ".join(f"'\\x{_header(each, number, earlier).hex()}'" for each in passages)
        place = f"array_position(ARRAY{[each.id for each in passages]}::bigint[], id)"
        values = {"store_id": f"'{target_id}'", "header": f"(ARRAY[{headers}]::bytea[])[{place}]"}
        _copy(Passage, "store_id", source_id, range(number, number + 1), HISTORY, **values)


def _header(passage, number, days_earlier):
    def copied(id):
        return UUID(md5(f"{id}{number}".encode()).hexdigest())

    header = np.frombuffer(passage.header, HEADER).copy()
    owner = passage.turn or passage.fact or passage.event
    halves = (owner.id + number * ID_STEP, 0) if passage.turn else divmod(copied(owner.id).int, 1 << 64)
    header["owner"], header["owner_rest"] = halves
    header["conversation"] = conversation_number(copied(owner.conversation_id))
    header["said_at"] -= days_earlier * 86_400
    header["about"] -= days_earlier if header["about"] else 0
    return header.tobytes()


def copy_store(store_id, numbers):
    """One more person for each number, with the same rows. They fill the tables and are never searched."""
    copied = [Participant, Store, *HISTORY, Passage]
    with transaction.atomic():
        _copy(Participant, "id", Store.objects.get(id=store_id).participant_id, numbers, copied)
        for model in copied[1:]:
            _copy(model, "id" if model is Store else "store_id", store_id, numbers, copied)


def _copy(model, column, value, numbers, copied, days_earlier="0", **fixed):
    fields = [field for field in model._meta.concrete_fields if not field.generated]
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
