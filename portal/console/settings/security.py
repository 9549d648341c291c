from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memory.access.gates import Caller, Power
from portal.actions.accounts import set_mfa_requirement
from portal.common.http import origin_of
from portal.console.gate import ConsoleRequest, console_view, requires_mfa
from portal.signin import sso


@console_view(get=Power.READ)
def security(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    user = request.shell.membership.user
    context = {
        "has_mfa": is_mfa_enabled(user),
        "mfa_required": requires_mfa(caller.account),
        "uses_sso": SocialAccount.objects.filter(user=user).exists(),
        "redirect_uri": origin_of(request) + reverse("openid_connect_callback", args=[sso.PROVIDER_ID]),
    }
    return render(request, "console/settings/security.html", context)


@console_view(post=Power.OWN)
def require_mfa(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    required = request.POST.get("required") == "yes"
    set_mfa_requirement(caller.account, required, by=request.shell.membership.user)
    done = (
        _("Every member now needs an authenticator app.")
        if required
        else _("An authenticator app is now optional.")
    )
    messages.success(request, done)
    return redirect("console:security")


@console_view(get=Power.READ, before_mfa=True)
def mfa_needed(request: ConsoleRequest, caller: Caller) -> HttpResponse:
    if is_mfa_enabled(request.user) or not requires_mfa(caller.account):
        return redirect("console:overview")
    return render(request, "console/settings/mfa_needed.html")
