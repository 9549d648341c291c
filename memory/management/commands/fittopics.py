from typing import Any

from django.core.management.base import BaseCommand

from memory.providers.embedder import local_embedder
from memory.screening.topics.fitting import fit_all


class Command(BaseCommand):
    help = "Fit the classifier for off-limits topics to its training sentences, and save the weights."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_all()}")
