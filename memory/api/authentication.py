"""API keys, and their rate limit."""

from typing import Any

from django.conf import settings
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, Throttled
from rest_framework.request import Request

from memory.access.gates import Caller, caller_for_key
from memory.actions.keys import count_request, mark_key_used


def caller_for_secret(secret: str) -> Caller:
    found = count_request(secret)
    if not found:
        raise AuthenticationFailed("This API key is not valid, or has been revoked.")
    key, requests = found
    now = timezone.now()
    if requests > settings.RATE_LIMIT:
        raise Throttled(
            60 - now.second, f"This key is past its limit of {settings.RATE_LIMIT:,} requests a minute."
        )
    if requests == 1:
        mark_key_used(key)
    return caller_for_key(key)


def presented_secret(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return (request.headers.get("X-Api-Key") or (token if scheme.lower() == "bearer" else "")).strip()


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        secret = presented_secret(request)
        if not secret:
            raise NotAuthenticated("Send an API key in the x-api-key header, or as a bearer token.")
        return None, caller_for_secret(secret)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "ApiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "Also accepted as `Authorization: Bearer`."
        return {"type": "apiKey", "in": "header", "name": "x-api-key", "description": description}
