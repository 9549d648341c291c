"""The one way into a page of the memory center, and what its views share."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django_htmx.http import trigger_client_event

from memory.models import Account, Store
from portal.actions.center import prolong_visit
from portal.center.access import (
    VISIT_COOKIE,
    access_own_store,
    account_named_in,
    live_visit,
    stores_open_to,
)
from portal.common.branding import Brand, brand_of
from portal.common.http import PageRequest
from portal.common.plans import say_what_went
from portal.models import CenterVisit

View = Callable[..., HttpResponse]


class CenterRequest(PageRequest):
    brand: Brand
    store: Store
    stores: list[Store]


def center_view(*methods: str) -> Callable[[View], View]:
    """Call the view as `view(request, store, **arguments)`, if the store is the signed-in person's.

    The store is named in the URL, not kept with the visit: two tabs may show two PALs.
    """
    allowed = [*methods, "HEAD"] if "GET" in methods else list(methods)

    def decorate(view: View) -> View:
        @wraps(view)
        def gated(request: CenterRequest, store_id: UUID, **arguments: Any) -> HttpResponse:
            visit = live_visit(request)
            if not visit:
                return to_sign_in(request)
            if request.method not in allowed:
                return HttpResponseNotAllowed(allowed)
            prolong_visit(visit)
            request.brand, request.stores = brand_of(visit.store.account), list(stores_open_to(visit))
            request.store = store = access_own_store(request.stores, store_id)
            zone = timezone.get_current_timezone() if "zone" in request.COOKIES else store.zone
            with timezone.override(zone):
                return view(request, store, **arguments)

        return gated

    return decorate


def entry_url(name: str, account: Account | None) -> str:
    return reverse(f"center:{name}", query={"account": account.id.hex} if account else None)


def to_sign_in(request: HttpRequest) -> HttpResponse:
    """A browser that still has its cookie was signed out without asking to be, and is told so."""
    account = account_named_in(request.COOKIES.get(VISIT_COOKIE, ""))
    return redirect(entry_url("away" if account else "sign_in", account))


def show(request: CenterRequest, template: str, **context: Any) -> HttpResponse:
    shared = {
        "store": request.store,
        "pal": request.store.pal.name,
        "idle_seconds": int(CenterVisit.IDLE.total_seconds()),
    }
    return render(request, f"center/{template}.html", shared | context)


def way_back(request: CenterRequest, page: str) -> str:
    """The page that the reader came from or, where that is not known, the named one."""
    here = request.htmx.current_url_abs_path if request.htmx else None
    home = reverse("center:about", args=[request.store.id])
    # Not a belief's own page, which is gone once the belief has been forgotten.
    if here and here.startswith(home) and not here.startswith((f"{home}/facts/", f"{home}/events/")):
        return here
    return reverse(f"center:{page}", args=[request.store.id])


def done(request: CenterRequest, message: str, page: str) -> HttpResponse:
    """`message` travels in a cookie, so it must hold nothing that is remembered."""
    messages.success(request, message)
    return _go_back(request, page)


def done_forgetting(request: CenterRequest, message: str, page: str) -> HttpResponse:
    say_what_went(request, message, reverse("center:search", args=[request.store.id]))
    return _go_back(request, page)


def _go_back(request: CenterRequest, page: str) -> HttpResponse:
    back = way_back(request, page)
    if urlsplit(back).path == reverse("center:search", args=[request.store.id]):
        # The words searched for are only in the page, so it searches again in place of reloading.
        return trigger_client_event(HttpResponse(status=204), "memory-changed")
    return redirect(back)
