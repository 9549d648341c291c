"""How long a follow-up lasts, and what the index of follow-ups holds.

`memory.context.followups` decides what is due. The index only leaves out what cannot be, in any time zone.
"""

from datetime import timedelta

from django.contrib.postgres.fields import DateRangeField
from django.db.models import Case, DateField, Func, Q, Value, When

PLAN_LIFE = timedelta(days=30)
THREAD_LIFE = timedelta(days=60)
GOAL_LIFE = timedelta(days=120)

MAY_COME_DUE = Q(ask=True, superseded=False, marked_wrong=False) & (
    Q(follow_up="waiting") | Q(follow_up="asked", recurs_days__gt=0)
)


def _sum(*terms: Func | str | int) -> Func:
    # In alphabetical order, as a migration writes them, or Django would see a different index.
    return Func(*terms, arg_joiner=" + ", template="(%(expressions)s)", output_field=DateField())


def _days(first: Func | str | None, last: Func) -> Func:
    return Func(first, last, Value("[]"), function="daterange", output_field=DateRangeField())


_CONFIRMED_ON = Func("confirmed_at", template="(%(expressions)s AT TIME ZONE 'UTC')::date")
_GOAL_ENDS = _sum(_CONFIRMED_ON, "recurs_days", GOAL_LIFE.days + 1)

# The days on which it may be due, with one to spare at each end for the person's time zone.
DUE_WINDOW = Case(
    When(follow_up="asked", then=_days(_sum(_CONFIRMED_ON, "recurs_days", -1), _GOAL_ENDS)),
    When(recurs_days__gt=0, then=_days(None, _GOAL_ENDS)),
    When(ends_on__isnull=False, then=_days("ends_on", _sum("ends_on", PLAN_LIFE.days + 1))),
    default=_days(None, _sum(_CONFIRMED_ON, THREAD_LIFE.days + 1)),
)
