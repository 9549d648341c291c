"""Members of an account, and clients signed in as them."""

from django.test import Client

from portal.signin.users import create_user, user_with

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
