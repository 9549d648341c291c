from typing import Any

from django.core.management.base import BaseCommand

from consolidation.learners.builtin.readings.fitting import fit_readings
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the classifier that tells a reading from any other number, and save the weights."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_readings()}")
