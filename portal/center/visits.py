"""Signing a person in and out. The cookie holds the account's id and a random secret, and nothing else."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import rotate_token
from django.shortcuts import redirect
from django.utils.timezone import now

from memory.access.actors import PERSON
from memory.actions.audit import record
from memory.actions.keys import key_digest
from memory.db.transactions import lock_store
from memory.models import ApiKey, Audit, Store
from portal.models import CenterVisit

COOKIE = "center"
COOKIE_PATH = "/center"
IDLE = timedelta(minutes=15)
LONGEST = timedelta(hours=8)


def start_visit(request: HttpRequest, store: Store, key: ApiKey | None = None) -> HttpResponse:
    """Sign the browser in, in place of whoever was using it, and send it to the store's first page."""
    secret = f"{store.account_id.hex}{secrets.token_hex(32)}"
    end_visit(request)
    CenterVisit.objects.filter(last_seen_at__lte=now() - IDLE).delete()
    with transaction.atomic():
        CenterVisit.objects.create(digest=key_digest(secret), store=lock_store(store), key=key)
        record(store, Audit.CENTER_OPENED, actor=PERSON)
    rotate_token(request)
    return with_cookie(redirect("center:about", store.id), COOKIE, secret)


def with_cookie(response: HttpResponse, name: str, secret: str) -> HttpResponse:
    # No expiry date, so that closing the browser signs out.
    response.set_cookie(
        name, secret, path=COOKIE_PATH, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax"
    )
    return response


def live_visit(request: HttpRequest) -> CenterVisit | None:
    visits = CenterVisit.objects.filter(
        digest=key_digest(request.COOKIES.get(COOKIE, "")),
        last_seen_at__gt=now() - IDLE,
        started_at__gt=now() - LONGEST,
        key__revoked_at=None,
    )
    return visits.select_related("key", "store__account").first()


def prolong(visit: CenterVisit) -> None:
    CenterVisit.objects.filter(digest=visit.digest).update(last_seen_at=now())


def end_visit(request: HttpRequest) -> None:
    CenterVisit.objects.filter(digest=key_digest(request.COOKIES.get(COOKIE, ""))).delete()
