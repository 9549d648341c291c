"""The recurring tasks, as django-q2 schedules."""

from django.db import connection, transaction
from django_q.models import Schedule

EVERY_MINUTES = {
    "consolidation.tasks.sweep": 1,
    "consolidation.tasks.expire": 10,
    "memory.webhooks.sending.send_due": 1,
    "memory.webhooks.sending.prune_log": 24 * 60,
}


@transaction.atomic
def install_schedules() -> None:
    # Schedule names are not unique, and several machines may start at once.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('throughline schedules'))")
    for task, minutes in EVERY_MINUTES.items():
        timing = {"func": task, "schedule_type": Schedule.MINUTES, "minutes": minutes, "repeats": -1}
        Schedule.objects.update_or_create(name=task, defaults=timing)
