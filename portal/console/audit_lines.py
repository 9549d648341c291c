"""Audit entries in words. An entry holds only ids, so names are looked up and go when their owners do."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.models import Account, Audit, AuditEntry, AuditReason, Store
from portal.templatetags.ui import counts_in_words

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
