from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from memory import limits
from memory.access.actors import SYSTEM
from memory.actions.keys import create_key, ensure_account
from memory.models import ApiKey
from memory.text.cleaning import clean


class Command(BaseCommand):
    help = "Print a new API key, making the account if it is new."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--account", required=True, help="the account's name")
        parser.add_argument("--name", default="Command line", help="the key's name in the console")
        parser.add_argument("--level", choices=ApiKey.Level.values, default=ApiKey.Level.ADMIN)
        parser.add_argument("--pal", action="append", help="limit the key to this pal_id; may be repeated")

    def handle(self, *args: Any, **options: Any) -> None:
        account_name, key_name = (clean(options[option]).strip() for option in ("account", "name"))
        if not all(
            0 < len(text) <= limits.NAME_CHARACTERS
            for text in (account_name, key_name, *(options["pal"] or ()))
        ):
            raise CommandError(f"--account, --name and --pal take 1 to {limits.NAME_CHARACTERS} characters.")
        account = ensure_account(account_name, actor=SYSTEM)
        _, secret = create_key(
            account, name=key_name, level=options["level"], pal_ids=options["pal"], actor=SYSTEM
        )
        self.stdout.write(secret)
