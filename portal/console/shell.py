"""What the frame around every console page shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power
from memory.models import Membership
from portal.actions.users import can_sign_in

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# URL name, icon and label.
SECTIONS = [
    ("overview", "overview", gettext_lazy("Overview")),
    ("stores", "stores", gettext_lazy("Stores")),
    ("playground", "chat", gettext_lazy("Playground")),
    ("pals", "pal", gettext_lazy("PALs")),
    ("runs", "runs", gettext_lazy("Runs")),
    ("audit", "audit", gettext_lazy("Audit")),
    ("settings", "settings", gettext_lazy("Settings")),
]


@dataclass(frozen=True)
class Link:
    label: "StrOrPromise"
    url: str
    icon: str
    current: bool


@dataclass
class Shell:
    membership: Membership
    other_memberships: list[Membership]
    caller: Caller
    path: str

    @property
    def name(self) -> str:
        return self.membership.user.email or _("Owner")

    @property
    def model(self) -> str:
        return settings.MODEL

    @cached_property
    def can(self) -> dict[str, bool]:
        """For hiding what would be refused: `can.pause`, `can.run`, `can.admin`, `can.own`."""
        return {power.name.lower(): self.caller.power >= power for power in Power}

    @cached_property
    def lacks_sign_in(self) -> bool:
        return not can_sign_in(self.membership.user)

    @property
    def navigation(self) -> list[Link]:
        links = []
        for name, icon, label in SECTIONS:
            url = reverse(f"console:{name}")
            current = self.path == url if name == "overview" else self.path.startswith(url)
            if name != "playground" or self.can["run"]:
                links.append(Link(label, url, icon, current))
        return links
