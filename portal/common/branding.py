"""An account's name, logo and accent colour, as the memory center shows them."""

from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from memory.models import Account
from portal.common.colours import accent_stylesheet
from portal.models import Branding

A_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Brand:
    name: str
    logo_url: str
    stylesheet_url: str


def brand_of(account: Account) -> Brand:
    branding = Branding.of(account)
    version, accent = branding.logo_version, branding.accent.removeprefix("#")
    return Brand(
        name=branding.name or account.name,
        logo_url=reverse("brand:logo", args=[account.id, version]) if version else "",
        stylesheet_url=reverse("brand:accent", args=[accent]) if accent else "",
    )


# Both are public: the center shows them before anyone has signed in.


@require_safe
def logo(request: HttpRequest, account_id: UUID, version: str) -> HttpResponse:
    branding = get_object_or_404(Branding, account_id=account_id, logo_version=version)
    return _unchanging(HttpResponse(bytes(branding.logo), content_type="image/png"))


@require_safe
def accent(request: HttpRequest, colour: str) -> HttpResponse:
    return _unchanging(HttpResponse(accent_stylesheet(colour), content_type="text/css"))


def _unchanging(response: HttpResponse) -> HttpResponse:
    patch_cache_control(response, public=True, max_age=A_YEAR, immutable=True)
    return response
