from typing import Any

from django.core.management.base import BaseCommand

from consolidation.themes.fitting import fit_themes
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the weights by which themes are found, and save them."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_themes()}")
