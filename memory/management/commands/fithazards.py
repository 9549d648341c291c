from typing import Any

from django.core.management.base import BaseCommand

from memory.providers.embedder import local_embedder
from memory.search.safety.hazards import fit_hazards


class Command(BaseCommand):
    help = "Fit the classifiers by which recall raises safety facts, and save the weights."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_hazards()}")
