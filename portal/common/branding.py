"""An account's name, logo and accent colour, with shades of the colour that keep text readable."""

from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from memory.models import Account
from portal.models import Branding

Colour = tuple[int, ...]

# The name that `start` gives the account that it makes.
FIRST_ACCOUNT = "Default"
A_YEAR = 365 * 24 * 3600
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
# --surface and --hover in the stylesheet: the easiest and the hardest background for text.
LIGHT = (WHITE, (237, 237, 241))
DARK = ((23, 23, 28), (38, 38, 46))
TEXT_CONTRAST = 4.6
SHAPE_CONTRAST = 3


@dataclass(frozen=True)
class Brand:
    own_name: str
    """Empty while the account has neither branding nor a name that somebody chose."""
    logo_url: str
    stylesheet_url: str

    @property
    def heading(self) -> str:
        return self.own_name or _("Memory center")

    @property
    def name(self) -> str:
        """For the middle of a sentence."""
        return self.own_name or _("this service")

    @property
    def name_first(self) -> str:
        """For the start of one."""
        return self.own_name or _("This service")


def brand_of(account: Account) -> Brand:
    branding = Branding.of(account)
    version, accent = branding.logo_version, branding.accent.removeprefix("#")
    return Brand(
        own_name=branding.name or ("" if account.name == FIRST_ACCOUNT else account.name),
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


def parse_colour(text: str) -> Colour:
    return tuple(bytes.fromhex(text.removeprefix("#")))


def luminance(colour: Colour) -> float:
    shares = (channel / 255 for channel in colour)
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def mix(base: Colour, added: Colour, share: float) -> Colour:
    return tuple(round(b + (a - b) * share) for b, a in zip(base, added, strict=True))


def most_legible_on(background: Colour) -> Colour:
    return max(WHITE, BLACK, key=lambda ink: contrast(ink, background))


def stand_out(colour: Colour, backgrounds: list[Colour], ratio: float) -> Colour:
    """The colour, made just dark or light enough to have this contrast with every background."""
    shades = (mix(colour, most_legible_on(backgrounds[0]), step / 50) for step in range(51))
    return next(shade for shade in shades if all(contrast(shade, each) >= ratio for each in backgrounds))


def accent_tokens(accent: Colour, surface: Colour, hover: Colour) -> dict[str, Colour]:
    fill = stand_out(accent, [surface], SHAPE_CONTRAST)
    soft = mix(surface, fill, 0.12)
    return {
        "accent": fill,
        "on-accent": most_legible_on(fill),
        "accent-ink": stand_out(accent, [surface, hover, soft], TEXT_CONTRAST),
        "accent-soft": soft,
    }


def accent_stylesheet(accent: str) -> str:
    light, dark = (_css_rule(accent_tokens(parse_colour(accent), *theme)) for theme in (LIGHT, DARK))
    return f"{light}\n@media (prefers-color-scheme: dark) {{ {dark} }}\n"


def _css_rule(tokens: dict[str, Colour]) -> str:
    return (
        ".roomy { " + " ".join(f"--{name}: #{bytes(value).hex()};" for name, value in tokens.items()) + " }"
    )
