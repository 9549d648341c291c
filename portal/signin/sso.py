"""OpenID Connect. A member is known by the provider's id for them, never by an address that it claims."""

from allauth.socialaccount.providers.openid_connect import views as oidc
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

PROVIDER_ID = "sso"


@require_POST
def start(request: HttpRequest, provider_id: str = PROVIDER_ID) -> HttpResponse:
    try:
        response = oidc.login(request, provider_id)
    except (OSError, KeyError):
        return render(request, "socialaccount/authentication_error.html", {"unreachable": True}, status=502)
    if not response.has_header("Location"):
        return response
    # The policy's form-action also binds a form's redirects, so the browser leaves from a page instead.
    return render(request, "signin/leaving.html", {"destination": response["Location"]})
