"""The middleware that only pages need. API requests go straight past all of it."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urldefrag

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.utils.module_loading import import_string
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from memory.errors import Refused
from memory.language.timezones import zone_names
from portal.common.http import PageRequest, render_refusal

Handler = Callable[[Any], HttpResponse]

NOT_PAGES = ("/v2/", "/healthz")


def is_page(request: HttpRequest) -> bool:
    return not request.path_info.startswith(NOT_PAGES)


class PageMiddleware:
    """Runs settings.PAGE_MIDDLEWARE around pages, and shows a refusal that a view lets through."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        self.get_page: Callable[..., Any] = get_response
        for path in reversed(settings.PAGE_MIDDLEWARE):
            self.get_page = convert_exception_to_response(import_string(path)(self.get_page))

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_page(request) if is_page(request) else self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return render_refusal(request, error) if isinstance(error, Refused) and is_page(request) else None


def never_stored(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not response.has_header("Cache-Control"):
            add_never_cache_headers(response)
        return response

    return middleware


def readers_zone(get_response: Handler) -> Handler:
    """Times are shown in the zone that the page's script left in a cookie."""

    def middleware(request: HttpRequest) -> HttpResponse:
        name = request.COOKIES.get("zone")
        with timezone.override(name if name in zone_names() else None):
            return get_response(request)

    return middleware


def htmx_answers(get_response: Handler) -> Handler:
    """For htmx, a redirect moves the whole page and an error opens in the dialog."""

    def middleware(request: PageRequest) -> HttpResponse:
        response = get_response(request)
        patch_vary_headers(response, ["HX-Request"])
        if not request.htmx:
            return response
        if response.status_code in (301, 302, 303):
            return _move_page(request, response)
        if response.status_code in (400, 403, 404, 409, 413, 429) and "HX-Reswap" not in response:
            response["HX-Retarget"] = "#dialog"
            response["HX-Reswap"] = "innerHTML"
            response["HX-Reselect"] = ".sheet"
            response["HX-Push-Url"] = "false"
        return response

    return middleware


def _move_page(request: PageRequest, redirect: HttpResponse) -> HttpResponse:
    here = urldefrag(request.htmx.current_url_abs_path or "").url
    # A reload keeps the reader's place, and a change of #fragment alone would load nothing.
    staying = urldefrag(redirect["Location"]).url == here
    response = HttpResponseClientRefresh() if staying else HttpResponseClientRedirect(redirect["Location"])
    response.cookies = redirect.cookies
    return response
