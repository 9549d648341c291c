"""The one way into a console view, and what the frame around every page shows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, cast

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.access.gates import Caller, Power, caller_for_member
from memory.models import Account, Membership
from portal.actions.users import can_sign_in
from portal.common.http import PageRequest
from portal.signin.access import CURRENT_ACCOUNT

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

View = Callable[..., HttpResponseBase]

# URL name, icon and label.
SECTIONS = [
    ("overview", "overview", gettext_lazy("Overview")),
    ("people", "people", gettext_lazy("People")),
    ("stores", "stores", gettext_lazy("Stores")),
    ("review", "flag", gettext_lazy("Review")),
    ("playground", "chat", gettext_lazy("Playground")),
    ("pals", "pal", gettext_lazy("PALs")),
    ("knowledge", "book", gettext_lazy("Knowledge")),
    ("runs", "runs", gettext_lazy("Runs")),
    ("audit", "audit", gettext_lazy("Audit")),
    ("settings", "settings", gettext_lazy("Settings")),
]


@dataclass(frozen=True)
class NavigationLink:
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
    def navigation(self) -> list[NavigationLink]:
        links = []
        for name, icon, label in SECTIONS:
            url = reverse(f"console:{name}")
            current = self.path == url if name == "overview" else self.path.startswith(url)
            if name not in ("review", "playground") or self.can["run"]:
                links.append(NavigationLink(label, url, icon, current))
        return links


class ConsoleRequest(PageRequest):
    shell: Shell


def console_view(
    *, get: Power | None = None, post: Power | None = None, before_mfa: bool = False
) -> Callable[[View], View]:
    """Call the view as `view(request, caller, **arguments)`, if the member has the method's power.

    A method with no power given is not allowed. `before_mfa` lets in a member who has yet to set up
    the second factor that the account requires.
    """
    powers = {"GET": get, "HEAD": get, "POST": post}
    needed = {method: power for method, power in powers.items() if power is not None}

    def decorate(view: View) -> View:
        @wraps(view)
        def gated(request: ConsoleRequest, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(_way_back(request))
            if request.method not in needed:
                return HttpResponseNotAllowed(needed)
            shell = _shell_for(request)
            if not shell:
                return render(request, "signin/no_account.html", status=403)
            request.shell = shell
            if not before_mfa and requires_mfa(shell.membership.account) and not is_mfa_enabled(request.user):
                return redirect("console:mfa_needed")
            shell.caller.require(needed[request.method])
            return view(request, shell.caller, **arguments)

        return gated

    return decorate


def requires_mfa(account: Account) -> bool:
    return hasattr(account, "sign_in_policy") and account.sign_in_policy.require_mfa


def _way_back(request: PageRequest) -> str:
    """The page that the reader is on: not a dialog's address, nor one that only takes a POST."""
    if request.htmx:
        return request.htmx.current_url_abs_path or "/"
    return request.get_full_path() if request.method == "GET" else "/"


def _shell_for(request: PageRequest) -> Shell | None:
    memberships = list(
        Membership.objects.filter(user=cast(User, request.user))
        .select_related("user", "account__sign_in_policy")
        .order_by("created_at")
    )
    if not memberships:
        return None
    chosen = request.session.get(CURRENT_ACCOUNT)
    current = next((each for each in memberships if str(each.account_id) == chosen), memberships[0])
    others = [each for each in memberships if each is not current]
    return Shell(current, others, caller_for_member(current), request.path)
