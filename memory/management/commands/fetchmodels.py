from typing import Any

from django.core.management.base import BaseCommand, CommandError

from memory.providers.embedder import EmbedderUnavailable, fetch_models


class Command(BaseCommand):
    help = "Download the embedding models that the settings call for. It needs no database."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            fetch_models()
        except EmbedderUnavailable as error:
            raise CommandError(str(error)) from None
