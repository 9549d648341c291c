from typing import Any

from django.core.management.base import BaseCommand

from consolidation.overtaking.fitting import fit_overtaking
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the model that tells when later words overtake earlier ones, and save the weights."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_overtaking()}")
