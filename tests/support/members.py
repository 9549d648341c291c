"""Members of an account, and clients signed in as them."""

import time

from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.test import Client

from memory.access.actors import SYSTEM
from memory.actions.keys import ensure_account
from portal.actions.users import create_user, user_with
from tests.support.queries import statements

PASSWORD = "seven quiet herons"


def add_member(account, role="owner", email=None, password=None):
    """With no password given, the user gets one that nothing matches, which takes no time to hash."""
    email = email or f"{role}@{account.id.hex[:8]}.example"
    user = user_with(email) or create_user(email, password, verified=True)
    if not user.has_usable_password():
        user.password = "unmatched"
        user.save()
    return account.memberships.create(user=user, role=role)


def client_for(membership, **options):
    client = Client(**options)
    client.force_login(membership.user)
    return client


def new_member(account_name="Lantern Tutors", role="owner", **details):
    return add_member(ensure_account(account_name, actor=SYSTEM), role, **details)


def is_signed_in(client):
    return client.get("/console").status_code == 200


def add_authenticator(user):
    secret = generate_totp_secret()
    TOTP.activate(user, secret)
    return secret


def authenticator_code(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def count_queries(client, url):
    with statements() as queries:
        assert client.get(url).status_code == 200
    return len(queries)
