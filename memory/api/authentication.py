"""API keys, and their rate limit."""

from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, Throttled
from rest_framework.request import Request

from memory.access.gates import Caller, caller_for_key
from memory.actions.keys import key_digest
from memory.db.prepared import fetch
from memory.models import Account, ApiKey

# One round trip finds the key and counts the request, for every process and machine alike.
_FIND_AND_COUNT = """
WITH key AS (
    SELECT id, level, pal_ids, account_id FROM memory_apikey WHERE digest = %(digest)s AND revoked_at IS NULL
), counted AS (
    INSERT INTO memory_keyusage AS usage (key_id, minute, requests)
    SELECT id, date_trunc('minute', statement_timestamp()), 1 FROM key
    ON CONFLICT (key_id) DO UPDATE SET
        requests = CASE WHEN usage.minute >= excluded.minute THEN usage.requests + 1 ELSE 1 END,
        minute = greatest(usage.minute, excluded.minute)
    RETURNING requests
)
SELECT key.id, key.level, key.pal_ids, counted.requests, account.id, account.name, account.hash_key
FROM key JOIN memory_account account ON account.id = key.account_id, counted
"""


def caller_for_secret(secret: str) -> Caller:
    rows = fetch(_FIND_AND_COUNT, {"digest": key_digest(secret)})
    if not rows:
        raise AuthenticationFailed("This API key is not valid, or has been revoked.")
    key_id, level, pal_ids, requests, *account = rows[0]
    now = timezone.now()
    if requests > settings.RATE_LIMIT:
        raise Throttled(
            60 - now.second, f"This key is past its limit of {settings.RATE_LIMIT:,} requests a minute."
        )
    if requests == 1:
        ApiKey.objects.filter(id=key_id).update(last_used_at=now)
    loaded = Account.from_db(connection.alias, ["id", "name", "hash_key"], account)
    return caller_for_key(ApiKey(id=key_id, level=level, pal_ids=pal_ids, account=loaded))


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
