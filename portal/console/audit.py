"""The audit page and its CSV. An entry holds only ids, so names are looked up when it is shown."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power
from memory.actions.audit import record_audit_export
from memory.errors import Refused
from memory.models import Account, Audit, AuditEntry, AuditReason, Store
from memory.shares import EXPORTS
from portal.common.http import paginate
from portal.console.gate import console_view
from portal.templatetags.ui import counts_in_words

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
ACTOR_KINDS = {
    "member": gettext_lazy("A member"),
    "key": gettext_lazy("An API key"),
    "person": gettext_lazy("The person"),
    "platform": gettext_lazy("The voice platform"),
    "system": gettext_lazy("Throughline"),
}
ACTOR_ICONS = {"member": "person", "key": "key", "person": "heart", "platform": "chat", "system": "spark"}


@dataclass(frozen=True)
class AuditLine:
    entry: AuditEntry
    actor: str
    store: Store | None
    target: str
    reason: str

    @property
    def action(self) -> str:
        return action_in_words(self.entry.action)

    @property
    def icon(self) -> str:
        return ACTOR_ICONS.get(self.entry.actor_kind, "spark")

    @property
    def counts(self) -> str:
        return counts_in_words(self.entry.counts)


def action_in_words(action: str) -> str:
    first, *rest = (str(Audit(action).label) if action in Audit.values else action).split()
    return " ".join([first, *(word if word.isupper() else word.lower() for word in rest)])


def audit_lines(account: Account, entries: Sequence[AuditEntry]) -> list[AuditLine]:
    """The rows of console/audit_table.html, in a fixed number of queries."""
    user_ids = {entry.actor_id for entry in entries if entry.actor_kind == "member"}
    user_ids |= {entry.target_id for entry in entries if entry.action.startswith("member.")}
    users = User.objects.filter(id__in=filter(str.isdecimal, user_ids))
    names = {("member", str(user.id)): user.email or _("Owner") for user in users}
    names |= {("key", str(key.id)): key.name for key in account.keys.all()}
    names |= {("pal", str(pal.id)): pal.name for pal in account.pals.all()}
    store_ids = {entry.store_id for entry in entries if entry.store_id}
    stores = account.stores.select_related("pal", "participant").in_bulk(store_ids)
    reasons = dict(AuditReason.objects.filter(entry__in=entries).values_list("entry_id", "text"))
    return [
        AuditLine(
            entry,
            actor=names.get((entry.actor_kind, entry.actor_id)) or str(ACTOR_KINDS.get(entry.actor_kind, "")),
            store=stores.get(entry.store_id),
            target=names.get((entry.action.partition(".")[0], entry.target_id), ""),
            reason=reasons.get(entry.id, ""),
        )
        for entry in entries
    ]


class StartOfDayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"})

    def clean(self, value: Any) -> datetime | None:
        """The day's first moment in the reader's zone."""
        day = super().clean(value)
        if day and not 1970 <= day.year <= 9000:
            raise forms.ValidationError(self.error_messages["invalid"])
        return day and timezone.make_aware(datetime.combine(day, time.min))


class AuditFilter(forms.Form):
    actor = forms.ChoiceField(label=gettext_lazy("Who"), required=False)
    action = forms.ChoiceField(label=gettext_lazy("What"), required=False)
    store = forms.CharField(
        label=gettext_lazy("Store"),
        required=False,
        widget=forms.TextInput(attrs={"placeholder": gettext_lazy("Tag or id")}),
    )
    since = StartOfDayField(label=gettext_lazy("From"), required=False)
    until = StartOfDayField(label=gettext_lazy("To"), required=False)

    def __init__(self, request: HttpRequest, account: Account) -> None:
        super().__init__(request.GET)
        self.account = account
        members = account.memberships.values_list("user_id", "user__email").order_by("user__email")
        self.fields["actor"].choices = [  # type: ignore[attr-defined]
            ("", gettext_lazy("Anyone")),
            *ACTOR_KINDS.items(),
            (
                gettext_lazy("Members"),
                [(f"member:{user_id}", email or gettext_lazy("Owner")) for user_id, email in members],
            ),
            (
                gettext_lazy("API keys"),
                [(f"key:{key.id}", key.name) for key in account.keys.order_by("name")],
            ),
        ]
        actions = [(action, action_in_words(action)) for action in sorted(Audit.values)]
        self.fields["action"].choices = [("", gettext_lazy("Anything")), *actions]  # type: ignore[attr-defined]

    def entries(self) -> QuerySet[AuditEntry]:
        entries = self.account.audit_entries.newest_first()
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
@EXPORTS.limit
def export(request: HttpRequest, caller: Caller) -> StreamingHttpResponse:
    form = AuditFilter(request, caller.account)
    if not form.is_valid():
        raise Refused(_("One of the filters is not valid. Correct it on the audit page."))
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
