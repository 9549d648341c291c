"""The questions that the audit log can be asked."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import limits
from memory.models import Account, Audit, AuditEntry, Participant, Store
from memory.models.audit import AuditQuerySet
from portal.common.http import PageRequest
from portal.console.audit_lines import ACTOR_KINDS, action_in_words
from portal.console.audit_targets import member_name, uuids_among
from portal.console.finding import find_groups, find_people, named_exactly
from portal.console.search_form import SearchForm

MOST_MATCHES = 100
LOOKING = Q(
    action__in=[
        Audit.STORE_VIEWED,
        Audit.STORE_READ,
        Audit.STORE_EXPORTED,
        Audit.PARTICIPANT_EXPORTED,
        Audit.CENTER_OPENED,
        Audit.AUDIT_EXPORTED,
    ]
)
KINDS_OF_ACTION = {"looks": LOOKING, "changes": ~LOOKING}


@dataclass(frozen=True)
class Subjects:
    """Whom the typed words were taken to mean."""

    people: list[Participant]
    groups: list[Store]
    member: User | None
    # An id that was typed. It finds the entries of a store or a person even after an erasure.
    ids: set[UUID]


class StartOfDayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"})

    def clean(self, value: Any) -> datetime | None:
        """The day's first moment in the reader's zone."""
        day = super().clean(value)
        if day and not 1970 <= day.year <= 9000:
            raise forms.ValidationError(self.error_messages["invalid"])
        return day and timezone.make_aware(datetime.combine(day, time.min))


class AuditFilter(SearchForm):
    private_field = "store"

    store = forms.CharField(
        label=gettext_lazy("Person or group"),
        required=False,
        max_length=limits.NAME_CHARACTERS,
        widget=forms.TextInput(
            {"placeholder": gettext_lazy("Name, e-mail, tag or ID"), "spellcheck": "false"}
        ),
    )
    actor = forms.ChoiceField(label=gettext_lazy("Who"), required=False)
    action = forms.ChoiceField(label=gettext_lazy("What"), required=False)
    since = StartOfDayField(label=gettext_lazy("From"), required=False)
    until = StartOfDayField(label=gettext_lazy("To"), required=False)

    def __init__(self, request: PageRequest, account: Account) -> None:
        super().__init__(request, account)
        present = list(User.objects.filter(memberships__account=account).order_by("email"))
        removed = account.audit_entries.filter(action=Audit.MEMBER_REMOVED).values_list(
            "target_id", flat=True
        )
        former = (
            User.objects.filter(id__in=list(removed)).exclude(memberships__account=account).order_by("email")
        )
        self.members = [*present, *former]
        groups = [
            (_("Members"), [(f"member:{user.id}", member_name(user)) for user in present]),
            (_("Former members"), [(f"member:{user.id}", member_name(user)) for user in former]),
            (_("API keys"), [(f"key:{key.id}", key.name) for key in account.keys.order_by("name")]),
        ]
        self.fields["actor"].choices = [  # type: ignore[attr-defined]
            ("", _("Anyone")),
            *ACTOR_KINDS.items(),
            *(group for group in groups if group[1]),
        ]
        actions = sorted(
            ((action, action_in_words(action)) for action in Audit.values), key=lambda each: each[1]
        )
        self.fields["action"].choices = [  # type: ignore[attr-defined]
            ("", _("Anything")),
            ("looks", _("Any view, read or download")),
            ("changes", _("Any change")),
            (_("One action"), actions),
        ]

    def clean_store(self) -> Subjects | None:
        """A whole tag, name or address means just its owner: "Ann Lee" is not also Joann Leeds."""
        words, account = self.cleaned_data["store"], self.account
        if not words:
            return None
        ids, most = uuids_among([words]), MOST_MATCHES + 1
        member = next((user for user in self.members if user.email == words.lower()), None)
        people, groups = named_exactly(account, words, most)
        if not (people or groups or member):
            people, groups = find_people(account, words, most), find_groups(account, words, most)
        if len(people) + len(groups) > MOST_MATCHES:
            raise forms.ValidationError(
                _("More than %d people and groups match. Type more, or a whole tag.") % MOST_MATCHES
            )
        return Subjects(
            list(account.participants.filter(id__in=[*people, *ids]).order_by("name", "tag")),
            list(account.stores.filter(id__in=groups).select_related("pal").order_by("group_tag")),
            member,
            ids,
        )

    def entries(self) -> QuerySet[AuditEntry]:
        entries = self.account.audit_entries.newest_first()
        if not self.is_valid():
            return entries.none()
        asked = self.cleaned_data
        if subjects := asked["store"]:
            entries = self._entries_about(subjects).newest_first()
        if action := asked["action"]:
            entries = entries.filter(KINDS_OF_ACTION.get(action, Q(action=action)))
        kind, _colon, actor_id = asked["actor"].partition(":")
        conditions = {
            "actor_kind": kind,
            "actor_id": actor_id,
            "at__gte": asked["since"],
            "at__lt": asked["until"] and asked["until"] + timedelta(days=1),
        }
        return entries.filter(**{name: value for name, value in conditions.items() if value})

    def _entries_about(self, subjects: Subjects) -> AuditQuerySet:
        entries = self.account.audit_entries.all()
        stores = [*subjects.groups, *self.account.stores.known_by(*subjects.ids)]
        about = entries.about(
            {*subjects.ids, *(person.id for person in subjects.people)},
            {*subjects.ids, *(store_id for store in stores for store_id in store.all_ids)},
        )
        if subjects.member is None:
            return about
        user_id = str(subjects.member.id)
        theirs = Q(actor_kind="member", actor_id=user_id) | Q(action__startswith="member.", target_id=user_id)
        return about | entries.filter(theirs)
