"""The ways in and out."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from memory.actions.center_links import account_named_in, live_center_link, spend_center_link
from memory.models import Account, Store
from portal.center import codes, visits
from portal.center.forms import CodeForm, EmailForm
from portal.center.gate import CenterRequest, entry_url, to_sign_in
from portal.common.branding import brand_of
from portal.common.forms import bind
from portal.models import CenterCode

page_with_form = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    visit = visits.live_visit(request)
    return redirect("center:about", visit.store_id) if visit else to_sign_in(request)


@page_with_form
def link(request: CenterRequest, token: str) -> HttpResponse:
    account = _brand(request, token)
    found = live_center_link(token)
    # Only a button press spends it: mail scanners and chat programs fetch links to look at them.
    if found and request.method != "POST":
        return render(request, "center/entry/link.html", {"pal": found.store.pal.name})
    if found and spend_center_link(found):
        return visits.start_visit(request, found.store, found.key)
    return _ways_in(request, "link_spent", account, status=410)


@require_safe
def away(request: CenterRequest) -> HttpResponse:
    """Where an idle page goes. It does not prolong the visit, or two tabs would keep it alive."""
    return _ways_in(request, "away", _brand(request), minutes=visits.IDLE.seconds // 60)


@require_safe
def still_here(request: HttpRequest) -> HttpResponse:
    """The page's script calls this while the person is reading or typing."""
    if visit := visits.live_visit(request):
        visits.prolong(visit)
    return HttpResponse(status=204) if visit else to_sign_in(request)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    visits.end_visit(request)
    messages.success(request, _("You are signed out."))
    response = redirect(entry_url("sign_in", account_named_in(request.COOKIES.get(visits.COOKIE, ""))))
    response.delete_cookie(visits.COOKIE, path=visits.COOKIE_PATH)
    return response


@page_with_form
def sign_in(request: CenterRequest) -> HttpResponse:
    account, form = _brand(request), bind(EmailForm, request)
    if settings.SENDS_MAIL and form.is_valid():
        email = form.cleaned_data["email"]
        if codes.may_ask(request, email):
            return codes.send_code(request, email, account, then=entry_url("code", account))
        form.add_error(None, _("Too many codes have been asked for. Wait a while, then try again."))
    return render(request, "center/entry/sign_in.html", {"form": form})


@page_with_form
def code(request: CenterRequest) -> HttpResponse:
    account, pending, form = _brand(request), codes.pending_code(request), bind(CodeForm, request)
    again = entry_url("sign_in", account)
    if pending and (pending.confirmed or (form.is_valid() and _is_right(request, pending, form))):
        return _enter(request, pending, again)
    if not pending or pending.attempts >= codes.ATTEMPTS:
        return _start_again(request, again)
    return render(request, "center/entry/code.html", {"form": form, "again": again})


def _is_right(request: HttpRequest, pending: CenterCode, form: CodeForm) -> bool:
    right = codes.confirm(request, pending, form.cleaned_data["code"])
    if not right:
        form.add_error("code", _("That is not the code. Check it and try again."))
    return right


def _enter(request: HttpRequest, pending: CenterCode, again: str) -> HttpResponse:
    """One address may stand for several people, in one account or in several. The reader picks one."""
    people: dict[str, list[Store]] = {}
    for store in codes.stores_behind(pending):
        people.setdefault(str(store.participant_id), []).append(store)
    chosen = (
        people.get(request.POST.get("person", "")) if len(people) > 1 else next(iter(people.values()), None)
    )
    if people and not chosen:
        choices = [(person, brand_of(stores[0].account), stores) for person, stores in people.items()]
        return render(request, "center/entry/choose.html", {"choices": choices})
    if not (chosen and codes.spend_code(pending)):
        return _start_again(request, again)
    response = visits.start_visit(request, chosen[0])
    response.delete_cookie(codes.COOKIE, path=visits.COOKIE_PATH)
    return response


def _start_again(request: HttpRequest, again: str) -> HttpResponse:
    messages.error(request, _("That code no longer works. Ask for a new one."))
    return redirect(again)


def _brand(request: CenterRequest, token: str = "") -> Account | None:
    """Dress the page for the account that the token or the address names."""
    account = account_named_in(token or request.GET.get("account", ""))
    if account:
        request.brand = brand_of(account)
    return account


def _ways_in(
    request: HttpRequest, template: str, account: Account | None, status: int = 200, **context: Any
) -> HttpResponse:
    visit = visits.live_visit(request)
    context |= {
        "signed_in": visit and visit.store.account == account,
        "sign_in_url": entry_url("sign_in", account),
    }
    return render(request, f"center/entry/{template}.html", context, status=status)
