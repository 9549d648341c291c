"""From the token of a sign-in link or an invitation to its row, and the account that a session is in."""

from uuid import UUID

from django.http import HttpRequest
from django.middleware.csrf import rotate_token
from django.utils.timezone import now

from memory.access.tokens import sha256_of
from portal.models import Invitation, SignInLink

CURRENT_ACCOUNT = "console.account"


def live_link(token: str) -> SignInLink | None:
    links = SignInLink.objects.filter(digest=sha256_of(token), expires_at__gt=now())
    return links.select_related("account", "user").first()


def live_invitation(digest: str) -> Invitation | None:
    return Invitation.objects.filter(digest=digest, expires_at__gt=now()).select_related("account").first()


def enter_account(request: HttpRequest, account_id: UUID) -> None:
    request.session[CURRENT_ACCOUNT] = str(account_id)
    # A form left open in another tab would otherwise post to this account, while showing the last.
    rotate_token(request)
