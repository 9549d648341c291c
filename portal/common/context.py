from typing import Any

from django.conf import settings
from django.http import HttpRequest

from portal.signin.sso import provider_name


def page(request: HttpRequest) -> dict[str, Any]:
    """The console's gate leaves `shell` on the request, and the center's leaves `brand`."""
    shell = getattr(request, "shell", None)
    return {
        "shell": shell,
        "can": shell.can if shell else {},
        "brand": getattr(request, "brand", None),
        "sends_mail": settings.SENDS_MAIL,
        "sso_name": provider_name(),
    }
