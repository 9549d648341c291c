from typing import Any

from django.core.management.base import BaseCommand

from consolidation.window.fitting import fit_window
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the classifier that chooses the excerpts of a call's running summary, and save the weights."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_window()}")
