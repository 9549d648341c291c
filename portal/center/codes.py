"""Signing in by a code sent to the participant's address.

allauth makes the code, writes the message and counts the requests. Its own sign-in by code is not used,
because that needs a user for each person and would sign them in to the console's session.
"""

import logging
import secrets
from datetime import timedelta

from allauth.account.adapter import get_adapter
from allauth.core import ratelimit
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.timezone import now

from memory.actions.keys import key_digest
from memory.models import Account, Participant, Store
from portal.center.visits import with_cookie
from portal.models import CenterCode

logger = logging.getLogger(__name__)

COOKIE = "center_code"
LIFETIME = timedelta(minutes=10)
ATTEMPTS = 3


class RedirectThenMail(HttpResponseRedirect):
    """Sends once the answer has gone out, so that the wait does not tell a known address from another."""

    mail: EmailMessage | None = None

    def close(self) -> None:
        mail, self.mail = self.mail, None
        try:
            if mail:
                mail.send()
        except OSError as error:
            # Only the kind of error: its message may quote the address.
            logger.error("The mail server did not take a memory center code: %s.", type(error).__name__)
        finally:
            super().close()


def may_ask(request: HttpRequest, email: str) -> bool:
    # Keyed, so that the cache cannot be searched for an address.
    key = salted_hmac("portal.center.codes", email.lower(), algorithm="sha256").hexdigest()
    return bool(ratelimit.consume(request, action="center_code", key=key))


@transaction.atomic
def send_code(request: HttpRequest, email: str, account: Account | None, *, then: str) -> HttpResponse:
    """Redirect to `then`, whether or not the address is known. With no account, it may be known in any."""
    known = Participant.objects.filter(email__iexact=email, stores__isnull=False).distinct()
    people = list(known.filter(account=account) if account else known)
    secret, code = secrets.token_hex(32), get_adapter().generate_login_code()
    CenterCode.objects.filter(expires_at__lte=now()).delete()
    pending = CenterCode.objects.create(
        digest=key_digest(secret), code_digest=_code_digest(secret, code), expires_at=now() + LIFETIME
    )
    pending.people.add(*people)
    # To the address as it is on record: another spelling that compares equal may be another mailbox.
    address = people[0].email if people else email
    mail = get_adapter().render_mail(
        "center/email/code", address, {"code": code, "brand": getattr(request, "brand", None)}
    )
    response = RedirectThenMail(then)
    response.mail = mail if people else None
    return with_cookie(response, COOKIE, secret)


def pending_code(request: HttpRequest) -> CenterCode | None:
    digest = key_digest(request.COOKIES.get(COOKIE, ""))
    return CenterCode.objects.filter(digest=digest, expires_at__gt=now()).first()


def confirm(request: HttpRequest, pending: CenterCode, typed: str) -> bool:
    """Count the attempt before looking at it, so that guesses sent at once are counted too."""
    row = CenterCode.objects.filter(digest=pending.digest)
    counted = row.filter(attempts__lt=ATTEMPTS).update(attempts=F("attempts") + 1)
    pending.attempts += 1
    right = constant_time_compare(pending.code_digest, _code_digest(request.COOKIES[COOKIE], typed))
    return bool(counted and right and row.update(confirmed=True))


def stores_behind(pending: CenterCode) -> QuerySet[Store]:
    stores = Store.objects.filter(participant__in=pending.people.all())
    latest_first = F("last_conversation_at").desc(nulls_last=True)
    return stores.select_related("account", "pal", "participant").order_by(latest_first, "id")


def spend_code(pending: CenterCode) -> bool:
    return bool(CenterCode.objects.filter(digest=pending.digest, confirmed=True).delete()[0])


def _code_digest(secret: str, code: str) -> str:
    return key_digest(secret + "".join(filter(str.isalnum, code)).upper())
