"""The audit page and its CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import tzinfo

from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from memory.access.gates import Caller, Power
from memory.actions.audit import record_audit_export
from memory.models import AuditEntry
from memory.shares import EXPORTS
from portal.common.http import PageRequest, origin_of, paginate
from portal.console.audit_filter import AuditFilter
from portal.console.audit_lines import AuditLine, audit_lines
from portal.console.gate import console_view

# New columns go at the end, for programs that read by position.
COLUMNS = [
    *(
        "time",
        "action",
        "actor_kind",
        "actor_id",
        "actor",
        "memory_store_id",
        "target_id",
        "counts",
        "reason",
    ),
    *(
        "local_time",
        "time_zone",
        "what",
        "actor_role",
        "person_or_group",
        "tag",
        "email",
        "pal",
        "target",
        "link",
    ),
]
EXPORT_BATCH = 2000
# Without it, Excel reads the file in the computer's legacy encoding.
BYTE_ORDER_MARK = "\ufeff"
# With their full-width forms, which some spreadsheets read the same way.
FORMULA_STARTS = tuple("=+-@＝＋－＠")


@console_view(get=Power.READ, post=Power.READ)
def audit(request: PageRequest, caller: Caller) -> HttpResponse:
    form = AuditFilter(request, caller.account)
    return form.respond(lambda: _page(request, caller, form))


@console_view(get=Power.READ, post=Power.READ)
@EXPORTS.limit
def export(request: PageRequest, caller: Caller) -> HttpResponseBase:
    form = AuditFilter(request, caller.account)
    if not form.is_valid():
        return _page(request, caller, form, status=400)
    record_audit_export(caller.account, actor=caller.actor)
    return StreamingHttpResponse(
        _csv(caller, form.entries(), timezone.get_current_timezone(), origin_of(request)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="audit-{timezone.localdate()}.csv"'},
    )


def _page(request: PageRequest, caller: Caller, form: AuditFilter, status: int = 200) -> HttpResponse:
    page = paginate(request, form.entries(), size=50)
    context = {"form": form, "page": page, "lines": audit_lines(caller, page.rows)}
    return render(request, "console/audit.html", context, status=status)


def inert(cell: str) -> str:
    """The cell as text that no spreadsheet takes for a formula."""
    risky = cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if risky else cell


def _csv(caller: Caller, entries: QuerySet[AuditEntry], zone: tzinfo, origin: str) -> Iterator[str]:
    yield BYTE_ORDER_MARK + _rows([COLUMNS])
    remaining = entries
    while batch := list(remaining[:EXPORT_BATCH]):
        # This runs after the middleware that knows the reader's zone has returned.
        with timezone.override(zone):
            rows = [_cells(line, origin) for line in audit_lines(caller, batch)]
        yield _rows([cells.get(column, "") for column in COLUMNS] for cells in rows)
        last = batch[-1]
        remaining = entries.filter(at__lte=last.at).exclude(at=last.at, id__gte=last.id)


def _cells(line: AuditLine, origin: str) -> dict[str, str]:
    """With no remembered words: forgetting cannot reach a file, and support may download this one."""
    entry, person, store, target = line.entry, line.person, line.store, line.target
    cells = {
        "time": entry.at.isoformat(),
        "action": entry.action,
        "actor_kind": entry.actor_kind,
        "actor_id": entry.actor_id,
        "actor": line.actor,
        "memory_store_id": str(entry.store_id or ""),
        "target_id": entry.target_id,
        "counts": line.details,
        "reason": line.reason,
        "local_time": f"{timezone.localtime(entry.at):%Y-%m-%d %H:%M:%S}",
        "time_zone": timezone.get_current_timezone_name(),
        "what": line.action,
        "actor_role": line.actor_role,
    }
    if store:
        cells |= {"person_or_group": store.group_tag, "tag": store.group_tag, "pal": store.pal.name}
    if person:
        cells |= {"person_or_group": person.name or person.tag, "tag": person.tag, "email": person.email}
    if target:
        cells |= {"target": target.name, "link": target.url and origin + target.url}
    return cells


def _rows(rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    # Quoted throughout, so that a reader who splits on semicolons finds no new cell inside one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()
