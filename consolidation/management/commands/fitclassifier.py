from typing import Any

from django.core.management.base import BaseCommand

from consolidation.learners.builtin.fitting import fit_all
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the built-in learner's classifiers to its training sentences, and save the weights."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_all()}")
