import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.access.gates import Caller, Power
from memory.actions.audit import record_audit_export
from memory.errors import Refused
from memory.models import Account, Audit, AuditEntry
from portal.common.paging import paginate
from portal.console.audit_lines import ACTOR_KINDS, AuditLine, action_in_words, audit_lines
from portal.console.gate import console_view

COLUMNS = [
    "time",
    "action",
    "actor_kind",
    "actor_id",
    "actor",
    "memory_store_id",
    "target_id",
    "counts",
    "reason",
]
EXPORT_BATCH = 2000
# With their full-width forms, which some spreadsheets read the same way.
FORMULA_STARTS = tuple("=+-@＝＋－＠")


class DayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"})

    def clean(self, value: Any) -> datetime | None:
        """The day's first moment in the reader's zone."""
        day = super().clean(value)
        if day and not 1970 <= day.year <= 9000:
            raise forms.ValidationError(self.error_messages["invalid"])
        return day and timezone.make_aware(datetime.combine(day, time.min))


class AuditFilter(forms.Form):
    actor = forms.ChoiceField(label=_("Who"), required=False)
    action = forms.ChoiceField(label=_("What"), required=False)
    store = forms.CharField(
        label=_("Store"), required=False, widget=forms.TextInput(attrs={"placeholder": _("Tag or id")})
    )
    since = DayField(label=_("From"), required=False)
    until = DayField(label=_("To"), required=False)

    def __init__(self, request: HttpRequest, account: Account) -> None:
        super().__init__(request.GET)
        self.account = account
        members = account.memberships.values_list("user_id", "user__email").order_by("user__email")
        self.fields["actor"].choices = [  # type: ignore[attr-defined]
            ("", _("Anyone")),
            *ACTOR_KINDS.items(),
            (_("Members"), [(f"member:{user_id}", email or _("Owner")) for user_id, email in members]),
            (_("API keys"), [(f"key:{key.id}", key.name) for key in account.keys.order_by("name")]),
        ]
        actions = [(action, action_in_words(action)) for action in sorted(Audit.values)]
        self.fields["action"].choices = [("", _("Anything")), *actions]  # type: ignore[attr-defined]

    def entries(self) -> QuerySet[AuditEntry]:
        entries = self.account.audit_entries.order_by("-at", "-id")
        if not self.is_valid():
            return entries.none()
        asked = self.cleaned_data
        kind, _colon, actor_id = asked["actor"].partition(":")
        conditions = {
            "actor_kind": kind,
            "actor_id": actor_id,
            "action": asked["action"],
            "at__gte": asked["since"],
            "at__lt": asked["until"] and asked["until"] + timedelta(days=1),
        }
        entries = entries.filter(**{name: value for name, value in conditions.items() if value})
        return entries.filter(store_id__in=self._store_ids(asked["store"])) if asked["store"] else entries

    def _store_ids(self, text: str) -> list[UUID]:
        tagged = self.account.stores.filter(Q(participant__tag=text) | Q(group_tag=text))
        ids = list(tagged.values_list("id", flat=True))
        try:
            # An erased store's entries can still be found by its id.
            return [*ids, UUID(text)]
        except ValueError:
            return ids


@console_view(get=Power.READ)
def audit(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = AuditFilter(request, caller.account)
    page = paginate(request, form.entries(), size=50)
    context = {"form": form, "page": page, "lines": audit_lines(caller.account, page.rows)}
    return render(request, "console/audit.html", context)


@console_view(get=Power.READ)
def export(request: HttpRequest, caller: Caller) -> StreamingHttpResponse:
    form = AuditFilter(request, caller.account)
    if not form.is_valid():
        raise Refused(str(_("One of the filters is not valid. Correct it on the audit page.")))
    record_audit_export(caller.account, actor=caller.actor)
    return StreamingHttpResponse(
        _csv(caller.account, form.entries()),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="audit-{timezone.localdate()}.csv"'},
    )


def inert(cell: str) -> str:
    """The cell as text that no spreadsheet takes for a formula."""
    risky = cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if risky else cell


def _csv(account: Account, entries: QuerySet[AuditEntry]) -> Iterator[str]:
    yield _rows([COLUMNS])
    remaining = entries
    while batch := list(remaining[:EXPORT_BATCH]):
        yield _rows(map(_cells, audit_lines(account, batch)))
        last = batch[-1]
        remaining = entries.filter(at__lte=last.at).exclude(at=last.at, id__gte=last.id)


def _cells(line: AuditLine) -> list[str]:
    entry = line.entry
    who = [entry.actor_kind, entry.actor_id, line.actor]
    what = [str(entry.store_id or ""), entry.target_id, line.counts, line.reason]
    return [entry.at.isoformat(), entry.action, *who, *what]


def _rows(rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    # Quoted throughout, so that a reader who splits on semicolons finds no new cell inside one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()
