from typing import Any

from django.core.management.base import BaseCommand

from memory.imports.uploads import import_uploads


class Command(BaseCommand):
    help = "Import the files that were uploaded in the console and are waiting. The workers run this for you."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        import_uploads()
