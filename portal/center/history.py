"""Who has looked at or changed this memory: the audit log in the person's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, Q, QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.models import Audit, AuditEntry, Membership, Store
from portal.center.gate import CenterRequest, center_view, show
from portal.common.http import paginate

ACTION_WORDING = {
    Audit.STORE_VIEWED: gettext_lazy("Looked at this memory"),
    Audit.PARTICIPANT_CHANGED: gettext_lazy("Changed your name, e-mail address or time zone"),
    Audit.STORE_PAUSED: gettext_lazy("Paused memory"),
    Audit.STORE_RESUMED: gettext_lazy("Turned memory back on"),
    Audit.STORE_RESET: gettext_lazy("Erased everything"),
    Audit.STORE_MERGED: gettext_lazy("Brought together memories that were kept under two sign-ins"),
    Audit.STORE_EXPORTED: gettext_lazy("Downloaded a copy"),
    Audit.STORE_IMPORTED: gettext_lazy("Brought in earlier memories"),
    Audit.CENTER_LINK_ISSUED: gettext_lazy("Made a link that opens these pages"),
    Audit.CENTER_OPENED: gettext_lazy("Signed in to these pages"),
    Audit.CONSENT_GIVEN: gettext_lazy("Gave permission to remember"),
    Audit.CONSENT_WITHDRAWN: gettext_lazy("Took back permission to remember"),
    Audit.OUTREACH_TURNED_ON: gettext_lazy("Allowed messages that ask how things went"),
    Audit.OUTREACH_TURNED_OFF: gettext_lazy("Turned off messages that ask how things went"),
    Audit.CONVERSATION_REDATED: gettext_lazy("Corrected the date of a conversation"),
    Audit.CONVERSATION_IMPORTED: gettext_lazy("Brought in an earlier conversation"),
    Audit.CONVERSATION_MOVED: gettext_lazy("Moved a conversation to the right person"),
    Audit.CONVERSATION_REQUEUED: gettext_lazy("Had a conversation read again"),
    Audit.CONVERSATION_ERASED: gettext_lazy("Deleted a conversation"),
    Audit.PIN_ADDED: gettext_lazy("Added a note"),
    Audit.PIN_CHANGED: gettext_lazy("Changed a note"),
    Audit.PIN_REMOVED: gettext_lazy("Deleted a note"),
    Audit.FACT_ADDED: gettext_lazy("Added a memory"),
    Audit.FACT_CORRECTED: gettext_lazy("Corrected a memory"),
    Audit.FACT_CONFIRMED: gettext_lazy("Said that a memory is right"),
    Audit.FACT_REJECTED: gettext_lazy("Said that something noticed was wrong"),
    Audit.FACT_FORGOTTEN: gettext_lazy("Had a memory forgotten"),
    Audit.FACT_FLAGGED: gettext_lazy("Asked for a memory to be checked"),
    Audit.FACT_MARKED_WRONG: gettext_lazy("Said that a memory is wrong"),
    Audit.FACT_FLAG_DISMISSED: gettext_lazy("Checked a memory, and left it as it is"),
    Audit.FACT_CONFLICT_DISMISSED: gettext_lazy("Checked a memory, and left it as it is"),
    Audit.FACT_OBSERVATION_DISMISSED: gettext_lazy("Checked a memory, and left it as it is"),
    Audit.EVENT_ADDED: gettext_lazy("Added to the timeline"),
    Audit.EVENT_CORRECTED: gettext_lazy("Corrected the timeline"),
    Audit.EVENT_CONFIRMED: gettext_lazy("Said that part of the timeline is right"),
    Audit.EVENT_REJECTED: gettext_lazy("Said that something noticed was wrong"),
    Audit.EVENT_FORGOTTEN: gettext_lazy("Had part of the timeline forgotten"),
    Audit.EVENT_FLAGGED: gettext_lazy("Asked for part of the timeline to be checked"),
    Audit.EVENT_MARKED_WRONG: gettext_lazy("Said that part of the timeline is wrong"),
    Audit.EVENT_FLAG_DISMISSED: gettext_lazy("Checked part of the timeline, and left it as it is"),
    Audit.EVENT_OBSERVATION_DISMISSED: gettext_lazy("Checked part of the timeline, and left it as it is"),
    Audit.SHARED_CORRECTED: gettext_lazy("Corrected something that you shared with a group"),
    Audit.SHARED_FORGOTTEN: gettext_lazy("Had something that you shared with a group forgotten"),
    Audit.THEME_DISMISSED: gettext_lazy("Dismissed a theme"),
    Audit.FOLLOW_UP_DISMISSED: gettext_lazy("Called off a question"),
    Audit.FOLLOW_UP_RESTORED: gettext_lazy("Allowed a question again"),
    Audit.FOLLOW_UP_ANNOUNCED: gettext_lazy("Noted that it was time to ask you how something went"),
    Audit.NAME_WITHHELD: gettext_lazy("Stopped your name from being used"),
    Audit.SUBJECT_FORGOTTEN: gettext_lazy("Asked, in a conversation, for something to be forgotten"),
    Audit.RELATED_FORGOTTEN: gettext_lazy("Had related things forgotten too"),
    Audit.RELATED_KEPT: gettext_lazy("Chose to keep related things"),
    Audit.TOPIC_CLEARING: gettext_lazy("Started clearing out an off-limits topic"),
    Audit.TOPIC_CHANGED: gettext_lazy("Changed an off-limits topic"),
    Audit.TOPIC_ADDED: gettext_lazy("Put a topic off limits"),
    Audit.TOPIC_REMOVED: gettext_lazy("Allowed a topic again"),
    Audit.TRANSCRIPT_EXPIRED: gettext_lazy("Deleted the words of old conversations"),
    Audit.MEMORY_EXPIRED: gettext_lazy("Deleted old memories"),
}
# Everyday entries that the history leaves out. It lists what to hide, so that a new action is shown.
ROUTINE = Q(
    action__in=[
        Audit.STORE_CREATED,
        Audit.STORE_READ,
        Audit.CONVERSATION_STARTED,
        Audit.CONVERSATION_IMPORTED,
        Audit.CONVERSATION_EXTENDED,
        Audit.CONVERSATION_ENDED,
        Audit.CONVERSATION_IDENTIFIED,
        Audit.CONVERSATION_CONSOLIDATED,
        Audit.RUN_FAILED,
        Audit.TOPIC_SCREENED,
        Audit.THEMES_RENEWED,
        Audit.TIMELINE_ROLLED_UP,
        Audit.CENTER_LINK_ISSUED,
    ]
) & ~Q(actor_kind="member")
ICONS = {"person": "person", "member": "eye", "system": "clock"}


@dataclass(frozen=True)
class HistoryLine:
    what: str
    who: str
    icon: str
    by_staff: bool
    at: datetime
    reason: str


@center_view("GET")
def history(request: CenterRequest, store: Store) -> HttpResponse:
    staff_only = request.GET.get("by") == "staff"
    entries = history_entries(store)
    page = paginate(request, entries.filter(actor_kind="member") if staff_only else entries)
    return show(
        request, "history", page=page, history=history_lines(request, page.rows), staff_only=staff_only
    )


def history_entries(store: Store) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.of_store_and_its_person(store).exclude(ROUTINE)
    return entries.annotate(given_reason=F("reason__text")).newest_first()


def history_lines(request: CenterRequest, entries: Sequence[AuditEntry]) -> list[HistoryLine]:
    """Staff are named by their role, never by their address."""
    support = Membership.objects.filter(account=request.store.account_id, role=Membership.Role.SUPPORT)
    in_support = {str(user_id) for user_id in support.values_list("user_id", flat=True)}

    def who(entry: AuditEntry) -> str:
        if entry.actor_kind == "person":
            return _("You")
        if entry.actor_kind == "system":
            return _("Automatic")
        if entry.actor_kind != "member":
            return _("The %s app") % request.brand.own_name if request.brand.own_name else _("The app")
        return (_("Support at %s") if entry.actor_id in in_support else _("Staff at %s")) % request.brand.name

    wording = {action.value: str(words) for action, words in ACTION_WORDING.items()}
    return [
        HistoryLine(
            what=wording.get(entry.action) or _("Worked on this memory"),
            who=who(entry),
            icon=ICONS.get(entry.actor_kind, "settings"),
            by_staff=entry.actor_kind == "member",
            at=entry.at,
            reason=getattr(entry, "given_reason", None) or "",
        )
        for entry in entries
    ]
