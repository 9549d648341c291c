"""What `start` prints: the way into the console, and a first request to try."""

import json
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from memory.access.actors import SYSTEM
from memory.actions.keys import create_key, ensure_account, revoke_key
from memory.models import Account, ApiKey, Membership
from portal.actions.users import first_owner_link
from portal.common.branding import FIRST_ACCOUNT
from portal.demo import load_demo

KEY_NAME = "Printed at start"


@transaction.atomic
def welcome(base_url: str, *, demo: bool) -> str:
    """Until the first owner has a way to sign in, each start prints a new link and a new key."""
    account = Account.objects.filter(name=FIRST_ACCOUNT).first()
    if account is None and not Membership.objects.exists():
        account = ensure_account(FIRST_ACCOUNT, actor=SYSTEM)
        if demo:
            load_demo(account)
    link = first_owner_link(account) if account else None
    lines = [
        "Throughline is running.",
        "",
        f"  Console    {base_url}{reverse('console:overview')}",
        f"  API docs   {base_url}{reverse('api:docs')}",
    ]
    if account and link:
        lines += [f"  Sign in    {base_url}{link}", "             (works once; keep it to yourself)", ""]
        has_demo = account.stores.filter(pal__public_id="tutor", participant__is_demo=True).exists()
        lines += _first_request(base_url, _fresh_key(account), has_demo=has_demo)
    return "\n".join(lines)


def _fresh_key(account: Account) -> str:
    # Not a key of the last minute: another machine that is starting may have just printed it.
    earlier = account.keys.filter(name=KEY_NAME, created_at__lt=timezone.now() - timedelta(minutes=1))
    for key in earlier.filter(last_used_at=None, revoked_at=None):
        revoke_key(key, actor=SYSTEM)
    return create_key(account, name=KEY_NAME, level=ApiKey.Level.ADMIN, actor=SYSTEM)[1]


def _first_request(base_url: str, key: str, *, has_demo: bool) -> list[str]:
    body = (
        {"pal_id": "tutor", "participant_tag": "demo-tansy"}
        if has_demo
        else {"pal_id": "assistant", "participant_tag": "me"}
    )
    whom = " with an invented person from the demo data" if has_demo else ""
    return [
        f"Start a conversation{whom}, and see what the PAL is handed:",
        "",
        f"  curl {base_url}/v2/conversations -H 'x-api-key: {key}' -d '{json.dumps(body)}'",
    ]
