from typing import Any

from django.core.management.base import BaseCommand

from consolidation.learners.builtin.attempts.fitting import fit_attempts
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the classifiers by which the built-in learner finds attempts at skills."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_attempts()}")
