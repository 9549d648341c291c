"""Signing a person in and out of the memory center, by a link or by a code sent to their address.

allauth makes the code, writes the message and counts the requests. Its own sign-in by code is not used,
because that needs a user for each person and would sign them in to the console's session.
"""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import rotate_token
from django.shortcuts import redirect, render
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from memory.access.actors import PERSON
from memory.actions.center_links import spend_center_link
from memory.models import Account, ApiKey, Participant, Store
from portal.actions.center import (
    confirm_code,
    end_visit,
    prolong_visit,
    save_code,
    spend_code,
    start_visit,
)
from portal.center.access import (
    CODE_COOKIE,
    VISIT_COOKIE,
    account_named_in,
    live_center_link,
    live_visit,
    pending_code,
    people_behind,
)
from portal.center.forms import CodeForm, EmailForm
from portal.center.gate import CenterRequest, entry_url, to_sign_in
from portal.common.branding import brand_of
from portal.common.forms import bind
from portal.common.http import page_with_form
from portal.common.mail import fixed_wait, send_in_background
from portal.models import CenterCode, CenterVisit

COOKIE_PATH = "/center"


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    visit = live_visit(request)
    return redirect("center:about", visit.store_id) if visit else to_sign_in(request)


@page_with_form
def link(request: CenterRequest, token: str) -> HttpResponse:
    account = _brand(request, token)
    found = live_center_link(token)
    # Only a button press spends it: mail scanners and chat programs fetch links to look at them.
    if found and request.method != "POST":
        return render(request, "center/entry/link.html", {"pal": found.store.pal.name})
    if found and spend_center_link(found):
        return _sign_in_to(request, found.store, found.key)
    return _ways_in(request, "link_spent", account, status=410)


@require_safe
def away(request: CenterRequest) -> HttpResponse:
    """Where an idle page goes. It does not prolong the visit, or two tabs would keep it alive."""
    return _ways_in(request, "away", _brand(request), minutes=CenterVisit.IDLE.seconds // 60)


@require_safe
def still_here(request: HttpRequest) -> HttpResponse:
    """The page's script calls this while the person is reading or typing."""
    if visit := live_visit(request):
        prolong_visit(visit)
    return HttpResponse(status=204) if visit else to_sign_in(request)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    end_visit(request.COOKIES.get(VISIT_COOKIE, ""))
    messages.success(request, _("You are signed out."))
    response = redirect(entry_url("sign_in", account_named_in(request.COOKIES.get(VISIT_COOKIE, ""))))
    response.delete_cookie(VISIT_COOKIE, path=COOKIE_PATH)
    return response


@page_with_form
def sign_in(request: CenterRequest) -> HttpResponse:
    account, form = _brand(request), bind(EmailForm, request)
    if settings.SENDS_MAIL and form.is_valid():
        email = form.cleaned_data["email"]
        if _may_ask_for_code(request, email):
            return _send_code(request, email, account, then=entry_url("code", account))
        form.add_error(None, _("Too many codes have been asked for. Wait a while, then try again."))
    return render(request, "center/entry/sign_in.html", {"form": form})


@page_with_form
def code(request: CenterRequest) -> HttpResponse:
    account, pending, form = _brand(request), pending_code(request), bind(CodeForm, request)
    again = entry_url("sign_in", account)
    if pending and (pending.confirmed or (form.is_valid() and _is_right(request, pending, form))):
        return _enter(request, pending, again)
    if not pending or pending.attempts >= CenterCode.ATTEMPTS:
        return _start_again(request, again)
    return render(request, "center/entry/code.html", {"form": form, "again": again})


def _is_right(request: HttpRequest, pending: CenterCode, form: CodeForm) -> bool:
    right = confirm_code(pending, request.COOKIES[CODE_COOKIE], form.cleaned_data["code"])
    if not right:
        form.add_error("code", _("That is not the code. Check it and try again."))
    return right


def _enter(request: HttpRequest, pending: CenterCode, again: str) -> HttpResponse:
    """Where the address stands for several people, the reader picks one."""
    people = people_behind(pending)
    chosen = (
        people.get(request.POST.get("person", "")) if len(people) > 1 else next(iter(people.values()), None)
    )
    if people and not chosen:
        choices = [(person, brand_of(stores[0].account), stores) for person, stores in people.items()]
        return render(request, "center/entry/choose.html", {"choices": choices})
    if not (chosen and spend_code(pending)):
        return _start_again(request, again)
    response = _sign_in_to(request, chosen[0])
    response.delete_cookie(CODE_COOKIE, path=COOKIE_PATH)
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
    visit = live_visit(request)
    context |= {
        "signed_in": visit and visit.store.account == account,
        "sign_in_url": entry_url("sign_in", account),
    }
    return render(request, f"center/entry/{template}.html", context, status=status)


def _may_ask_for_code(request: HttpRequest, email: str) -> bool:
    # Keyed, so that the cache cannot be searched for an address.
    key = salted_hmac("portal.center.codes", email.lower(), algorithm="sha256").hexdigest()
    return bool(ratelimit.consume(request, action="center_code", key=key))


@fixed_wait()
def _send_code(request: HttpRequest, email: str, account: Account | None, *, then: str) -> HttpResponse:
    """Redirect to `then`, whether or not the address is known. With no account, it may be known in any."""
    known = Participant.objects.filter(email__iexact=email, stores__isnull=False).distinct()
    people = list(known.filter(account=account) if account else known)
    code = get_adapter().generate_login_code()
    secret = save_code(code, people)
    # To the address as it is on record: another spelling that compares equal may be another mailbox.
    address = people[0].email if people else email
    mail = get_adapter().render_mail(
        "center/email/code", address, {"code": code, "brand": getattr(request, "brand", None)}
    )
    if people:
        send_in_background(mail)
    return _with_cookie(HttpResponseRedirect(then), CODE_COOKIE, secret)


def _sign_in_to(request: HttpRequest, store: Store, key: ApiKey | None = None) -> HttpResponse:
    """Sign the browser in, in place of whoever was using it, and send it to the store's first page."""
    end_visit(request.COOKIES.get(VISIT_COOKIE, ""))
    secret = start_visit(store, key, actor=PERSON)
    rotate_token(request)
    return _with_cookie(redirect("center:about", store.id), VISIT_COOKIE, secret)


def _with_cookie(response: HttpResponse, name: str, secret: str) -> HttpResponse:
    # No expiry date, so that closing the browser signs out.
    response.set_cookie(
        name, secret, path=COOKIE_PATH, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax"
    )
    return response
