from typing import Any

from django.core.management.base import BaseCommand

from memory.forgetting.related.fitting import fit_related
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the model that finds what is related to something forgotten, and save the weights."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_related()}")
