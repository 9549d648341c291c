"""Audit entries in words. An entry holds only ids, so names are looked up when it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power
from memory.models import Account, Audit, AuditEntry, AuditReason, Participant, Store
from memory.text.cleaning import shorten
from portal.console.audit_targets import Target, member_name, targets_of, uuids_among
from portal.console.store.gate import stores_open_to
from portal.templatetags.ui import counts_in_words

ACTOR_KINDS = {
    "member": gettext_lazy("A member"),
    "key": gettext_lazy("An API key"),
    "person": gettext_lazy("The person"),
    "platform": gettext_lazy("The voice platform"),
    "system": gettext_lazy("Throughline"),
}
ACTOR_ICONS = {"member": "person", "key": "key", "person": "heart", "platform": "chat", "system": "spark"}
# Counts of 1 that stand for a choice, not for a number of things.
CHOICES = {
    "role_owner": gettext_lazy("role: owner"),
    "role_developer": gettext_lazy("role: developer"),
    "role_support": gettext_lazy("role: support"),
    "on": gettext_lazy("learning is on"),
    "review": gettext_lazy("staff approve what is learned"),
    "off": gettext_lazy("pins only"),
}
# The fields that a count named `changed_<field>` can stand for, where the field's name would not do.
FIELDS = {
    "email": gettext_lazy("e-mail address"),
    "phone": gettext_lazy("phone number"),
    "assistant_id": gettext_lazy("Vapi assistant"),
    "variables": gettext_lazy("variables of inbound calls"),
    "timezone": gettext_lazy("time zone"),
    "overrides": gettext_lazy("role"),
    "document_ids": gettext_lazy("documents"),
    "document_tags": gettext_lazy("document tags"),
    "document_retrieval_strategy": gettext_lazy("search strategy"),
    "holdout_percent": gettext_lazy("hold-out"),
}
WORDS_SHOWN = 80


@dataclass(frozen=True)
class AuditLine:
    entry: AuditEntry
    actor: str
    # As it is now.
    actor_role: str
    store: Store | None
    person: Participant | None
    target: Target | None
    reason: str

    @property
    def action(self) -> str:
        return action_in_words(self.entry.action)

    @property
    def icon(self) -> str:
        return ACTOR_ICONS.get(self.entry.actor_kind, "spark")

    @property
    def details(self) -> str:
        counts = dict(self.entry.counts)
        chosen = [str(words) for name, words in CHOICES.items() if counts.pop(name, 0)]
        changed = [name.removeprefix("changed_") for name in counts if name.startswith("changed_")]
        fields = [str(FIELDS.get(name, name.replace("_", " "))) for name in changed]
        numbers = counts_in_words({name: n for name, n in counts.items() if not name.startswith("changed_")})
        which = _("changed: %s") % ", ".join(fields) if fields else ""
        return "; ".join(filter(None, [*chosen, which, numbers]))


def action_in_words(action: str) -> str:
    label = str(Audit(action).label) if action in Audit.values else action
    return capfirst(" ".join(word if word.isupper() else word.lower() for word in label.split())) or ""


def audit_lines(caller: Caller, entries: Sequence[AuditEntry]) -> list[AuditLine]:
    """The rows of console/audit_table.html and of the CSV, in a fixed number of queries."""
    account = caller.account
    store_ids = {entry.store_id for entry in entries if entry.store_id}
    found = account.stores.select_related("pal", "participant").known_by(*store_ids)
    stores: dict[UUID | None, Store] = {store_id: store for store in found for store_id in store.all_ids}
    people = _people_of(account, entries, store_ids - stores.keys())
    actors, targets = _actors_of(account, entries), _targets_for(caller, entries)
    reasons = dict(AuditReason.objects.filter(entry__in=entries).values_list("entry_id", "text"))

    def line(entry: AuditEntry) -> AuditLine:
        unnamed = (str(ACTOR_KINDS.get(entry.actor_kind, "")), "")
        actor, role = actors.get((entry.actor_kind, entry.actor_id), unnamed)
        store = stores.get(entry.store_id)
        person = (
            store.participant if store else people.get(entry.target_id) or people.get(str(entry.store_id))
        )
        target = targets.get(entry.id)
        if (
            entry.target_id
            and not target
            and not (entry.names_a_person or entry.action == Audit.STORE_MERGED)
        ):
            target = Target(_("No longer kept"))
        return AuditLine(entry, actor, role, store, person, target, reasons.get(entry.id, ""))

    return list(map(line, entries))


def _targets_for(caller: Caller, entries: Sequence[AuditEntry]) -> dict[int, Target]:
    """Remembered words show only during a visit to their store, or the log would be a way to read unseen.

    Support follows the link, to a page that masks what they may not see.
    """
    targets = targets_of(caller.account, entries)
    visited = stores_open_to(caller, {target.store_id for target in targets.values() if target.store_id})

    def as_shown(target: Target) -> Target:
        may_read = caller.power >= Power.RUN and (target.store_id is None or target.store_id in visited)
        return replace(
            target,
            url=target.url if caller.power >= target.power else "",
            words=shorten(target.words, WORDS_SHOWN) if may_read else "",
        )

    return {entry_id: as_shown(target) for entry_id, target in targets.items()}


def _actors_of(account: Account, entries: Sequence[AuditEntry]) -> dict[tuple[str, str], tuple[str, str]]:
    """Each actor's name and role, by their kind and id."""
    user_ids = {entry.actor_id for entry in entries if entry.actor_kind == "member"}
    roles = {member.user_id: member.get_role_display() for member in account.memberships.all()}
    actors = {
        ("member", str(user.id)): (member_name(user), roles.get(user.id) or _("No longer a member"))
        for user in User.objects.filter(id__in=filter(str.isdecimal, user_ids))
    }
    for key in account.keys.all():
        role = _("Revoked key") if key.revoked_at else _("%s key") % key.get_level_display()
        actors["key", str(key.id)] = (key.name, role)
    return actors


def _people_of(account: Account, entries: Sequence[AuditEntry], erased: set[UUID]) -> dict[str, Participant]:
    """The people whom entries name, by their ids and by those of their `erased` stores."""
    erasures = account.audit_entries.filter(action=Audit.STORE_ERASED, store_id__in=erased)
    owners = dict(erasures.values_list("store_id", "target_id"))
    ids = uuids_among([*owners.values(), *(entry.target_id for entry in entries if entry.names_a_person)])
    found = account.participants.filter(id__in=ids).select_related("merged_into")
    people = {str(person.id): person.merged_into or person for person in found}
    return people | {str(store_id): people[owner] for store_id, owner in owners.items() if owner in people}
