"""The one way into a console view."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from allauth.mfa.utils import is_mfa_enabled
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from memory.access.gates import Power, caller_for_member
from memory.models import Account, Membership
from portal.common.http import PageRequest
from portal.console.shell import Shell
from portal.signin.access import CURRENT_ACCOUNT

View = Callable[..., HttpResponseBase]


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
