"""What the pages' views share: template context, dialogs, refusals and paging."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults
from django.views.decorators.http import require_http_methods
from django_htmx.http import reswap, trigger_client_event
from django_htmx.middleware import HtmxDetails

from memory.errors import Busy, Refused

Row = TypeVar("Row")

page_with_form = require_http_methods(["GET", "HEAD", "POST"])


class PageRequest(HttpRequest):
    htmx: HtmxDetails


def render_dialog(
    request: HttpRequest, template: str, *, title: str, back: str, **context: Any
) -> HttpResponse:
    """Render a template that extends layouts/dialog.html. Without JavaScript, Cancel leads to `back`."""
    return render(request, template, {"title": title, "back": back, **context})


def render_refusal(request: HttpRequest, refusal: Refused) -> HttpResponse:
    titles = {
        403: _("You cannot do that"),
        404: _("Not found"),
        409: _("Something changed in the meantime"),
        429: _("Busy just now"),
    }
    context = {"title": titles.get(refusal.status, _("That did not work")), "explanation": refusal.message}
    page = render_to_string("refused.html", context, request)
    response = HttpResponse(page, status=refusal.status, headers=refusal.headers)
    if isinstance(refusal, Busy):
        # With htmx it shows as a toast, so that what was typed or chosen is there for the next try.
        trigger_client_event(reswap(response, "none"), "busy", {"message": refusal.message})
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """A form's files are counted before any view is called."""
    if not isinstance(exception, TooManyFilesSent):
        return defaults.bad_request(request, exception)
    message = _("Nothing was uploaded. Go back, and choose at most %d files at a time.")
    return render_refusal(request, Refused(message % settings.DATA_UPLOAD_MAX_NUMBER_FILES))


def origin_of(request: HttpRequest) -> str:
    """The address that others reach this service at, with no final slash."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def page_context(request: HttpRequest) -> dict[str, Any]:
    """What every template can use. `console_view` sets `request.shell`, and `center_view` sets `brand`."""
    providers: dict[str, Any] = settings.SOCIALACCOUNT_PROVIDERS
    shell = getattr(request, "shell", None)
    return {
        "shell": shell,
        "can": shell.can if shell else {},
        "brand": getattr(request, "brand", None),
        "sends_mail": settings.SENDS_MAIL,
        "sso_name": providers["openid_connect"]["APPS"][0].get("name", "") if providers else "",
    }


@dataclass(frozen=True)
class Page(Generic[Row]):
    """Part of a list. Nothing is counted, so a page costs the same however long the list is."""

    rows: list[Row]
    number: int
    previous: int | None
    next: int | None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def paginate(request: HttpRequest, rows: "QuerySet[Any, Row] | Sequence[Row]", size: int = 25) -> Page[Row]:
    asked = request.GET.get("page", "")
    number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 8 else 1
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number, number - 1 or None, number + 1 if len(found) > size else None)
