from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from config.database import served_url
from memory.access.actors import SYSTEM
from memory.models import Account
from portal.actions.users import issue_link, owners_of, reset_credentials, user_with


class Command(BaseCommand):
    help = "Print a one-time link that signs in to an account's console. It makes the first owner if need be."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--account", required=True, metavar="NAME")
        parser.add_argument("--email", help="the member to sign in (default: the first owner)")
        parser.add_argument(
            "--reset", action="store_true", help="also drop their password, authenticator and single sign-on"
        )
        parser.add_argument(
            "--url", help="where the service is reached (default: its public URL, or where it last started)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        account = Account.objects.filter(name=options["account"]).first()
        if not account:
            raise CommandError("There is no account of that name. The createkey command makes one.")
        user = (
            _member(account, options["email"]) if options["email"] else next(iter(owners_of(account)), None)
        )
        if user and options["reset"]:
            reset_credentials(user, actor=SYSTEM)
        self.stdout.write((options["url"] or served_url()).rstrip("/") + issue_link(account, user))


def _member(account: Account, email: str) -> User:
    user = user_with(email)
    if not user or not (
        account.memberships.filter(user=user) or account.invitations.filter(email=user.email)
    ):
        raise CommandError("Nobody in that account signs in with that address.")
    return user
