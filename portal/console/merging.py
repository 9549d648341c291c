"""Merging two people who are the same: finding the other one, and the preview."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power, access_store
from memory.actions.merging import merge_participants, preview_merge
from memory.errors import Conflict, OverLimit
from memory.merging.summary import Effect, MergeSummary
from memory.shares import SCANS
from portal.common.http import PageRequest, paginate
from portal.console.access import access_person, access_tag
from portal.console.gate import console_view
from portal.console.people import PeopleFilter, page_of_people
from portal.console.store.gate import StoreVisit
from portal.templatetags.ui import counts_in_words

CHANGES_SHOWN = 50
# Each effect's name, and what introduces its cause.
EFFECTS = {
    Effect.OFF_LIMITS: (gettext_lazy("Deleted: off limits"), ""),
    Effect.FORGOTTEN: (gettext_lazy("Deleted: forgotten under the other tag"), ""),
    Effect.PIN_DROPPED: (gettext_lazy("Deleted: same key"), gettext_lazy("The pin that stays:")),
    Effect.REPLACED: (gettext_lazy("Becomes history"), gettext_lazy("Later:")),
    Effect.OVERRULED: (gettext_lazy("Overruled by a pin"), gettext_lazy("The pin:")),
    Effect.NOT_ASKED: (gettext_lazy("Not asked about"), gettext_lazy("Same matter as:")),
    Effect.SETTLED: (gettext_lazy("Follow-up settled"), gettext_lazy("Later:")),
    Effect.REPEATED: (gettext_lazy("In both, kept once"), ""),
}
KINDS = {
    "fact": gettext_lazy("Fact"),
    "event": gettext_lazy("Timeline event"),
    "pin": gettext_lazy("Pin"),
    "words": gettext_lazy("Words in a conversation"),
    "summary_sentence": gettext_lazy("Sentence of a summary"),
}


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def choose(request: PageRequest, caller: Caller, person_id: UUID) -> HttpResponse:
    person, form = access_person(caller, person_id), PeopleFilter(request, caller.account)

    def results() -> HttpResponse:
        words = form.cleaned_data["q"] if form.is_valid() else ""
        page = page_of_people(request, caller, words) if words else None
        others = [each for each in page or () if each != person]
        context = {"person": person, "form": form, "page": page, "others": others}
        return render(request, "console/people/merge_choose.html", context)

    return form.respond(results)


@console_view(get=Power.ADMIN, post=Power.ADMIN)
@SCANS.limit
def merge(request: PageRequest, caller: Caller, person_id: UUID, other_id: UUID) -> HttpResponse:
    """The other person is merged into this one."""
    person, other = access_person(caller, person_id), access_tag(caller, other_id)
    context = {"person": person, "other": other}
    try:
        if request.method == "POST":
            summary = merge_participants(other, person, actor=caller.actor)
        else:
            summary = preview_merge(other, person)
    except (Conflict, OverLimit) as refusal:
        return render(request, "console/people/merge.html", {**context, "problem": refusal.message})
    if request.method == "POST" or summary.already_merged:
        messages.success(request, _what_was_done(summary))
        return redirect("console:person", summary.person_id)
    for store_id in summary.stores_read:
        StoreVisit(caller, access_store(caller, store_id)).enter()
    changes = [
        (store.pal_name, change, KINDS[change.kind], *EFFECTS[change.effect])
        for store in summary.stores
        for change in store.changes
    ]
    changes.sort(key=lambda row: not row[1].is_loss)
    shown = {
        "summary": summary,
        "page": paginate(request, changes, CHANGES_SHOWN),
        "losses": _losses(summary),
    }
    return render(request, "console/people/merge.html", context | shown)


def _losses(summary: MergeSummary) -> str:
    lost = [change.kind for store in summary.stores for change in store.changes if change.is_loss]
    names = {kind: "passages" if kind == "words" else f"{kind}s" for kind in KINDS}
    return counts_in_words({name: lost.count(kind) for kind, name in names.items()})


def _what_was_done(summary: MergeSummary) -> str:
    """It travels in a cookie, so it holds no tag and nothing remembered."""
    if summary.already_merged:
        return _("These two are one person already.")
    lines = [_("They are one person now.")]
    if losses := _losses(summary):
        lines.append(_("Deleted: %s.") % losses)
    if any(store.clearing for store in summary.stores):
        lines.append(
            _("Off-limits topics are still being cleared out. Until then the PAL has only the pins.")
        )
    return " ".join(lines)
