from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db.models import Q

from memory.access.actors import SYSTEM
from memory.access.tokens import sha256_of
from memory.actions.keys import revoke_key
from memory.models import ApiKey
from memory.text.cleaning import clean


class Command(BaseCommand):
    help = "Revoke an API key, with the tool tokens and memory center links that it was handed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("key", help="the key, its name, or its first nine characters")
        parser.add_argument("--account", help="the account's name, if several have such a key")
        parser.add_argument(
            "--cut-off-calls",
            action="store_true",
            help="also refuse the transcripts of its open calls; use this if the key has leaked",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        given = clean(options["key"]).strip()
        keys = ApiKey.objects.filter(Q(digest=sha256_of(given)) | Q(prefix=given.rstrip("…")) | Q(name=given))
        if options["account"]:
            keys = keys.filter(account__name=clean(options["account"]).strip())
        found = list(keys.select_related("account").order_by("created_at"))
        if not found:
            raise CommandError("There is no such key. Give the key, its name or its first nine characters.")
        if len(found) > 1:
            choices = ", ".join(f"{key.prefix} of {key.account.name}" for key in found)
            raise CommandError(f"Several keys match. Give the first nine characters of one: {choices}.")
        key = revoke_key(found[0], cut_off_calls=options["cut_off_calls"], actor=SYSTEM)
        calls = "are cut off" if key.calls_cut_off else "can still deliver their transcripts"
        self.stdout.write(f"{key.prefix} of {key.account.name} is revoked. Its open calls {calls}.")
