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

from memory.actions.center_links import account_named_in
from memory.models import Account, Store
from portal.center import visits
from portal.center.access import Gone, stores_open_to
from portal.common.branding import Brand, brand_of
from portal.common.http import PageRequest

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
            visit = visits.live_visit(request)
            if not visit:
                return to_sign_in(request)
            if request.method not in allowed:
                return HttpResponseNotAllowed(allowed)
            visits.prolong(visit)
            request.brand, request.stores = brand_of(visit.store.account), list(stores_open_to(visit))
            store = next((each for each in request.stores if each.id == store_id), None)
            if not store:
                raise Gone
            request.store = store
            zone = timezone.get_current_timezone() if "zone" in request.COOKIES else store.zone
            with timezone.override(zone):
                return view(request, store, **arguments)

        return gated

    return decorate


def entry_url(name: str, account: Account | None) -> str:
    return reverse(f"center:{name}", query={"account": account.id.hex} if account else None)


def to_sign_in(request: HttpRequest) -> HttpResponse:
    """A browser that still has its cookie was signed out without asking to be, and is told so."""
    account = account_named_in(request.COOKIES.get(visits.COOKIE, ""))
    return redirect(entry_url("away" if account else "sign_in", account))


def show(request: CenterRequest, template: str, **context: Any) -> HttpResponse:
    shared = {
        "store": request.store,
        "pal": request.store.pal.name,
        "idle_seconds": int(visits.IDLE.total_seconds()),
    }
    return render(request, f"center/{template}.html", shared | context)


def way_back(request: CenterRequest, page: str) -> str:
    """The page that the reader came from or, where that is not known, the named one."""
    here = request.htmx.current_url_abs_path if request.htmx else None
    if here and here.startswith(reverse("center:about", args=[request.store.id])):
        return here
    return reverse(f"center:{page}", args=[request.store.id])


def done(request: CenterRequest, message: str, page: str) -> HttpResponse:
    """`message` travels in a cookie, so it must hold nothing that is remembered."""
    messages.success(request, message)
    back = way_back(request, page)
    if urlsplit(back).path == reverse("center:search", args=[request.store.id]):
        # The words searched for are only in the page, so it searches again in place of reloading.
        return trigger_client_event(HttpResponse(status=204), "memory-changed")
    return redirect(back)
