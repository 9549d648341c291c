from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from consolidation.learners.builtin.fitting import CLASSIFIERS, fit_all
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the built-in learner's classifiers to its training sentences, and save the weights."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--only", nargs="+", choices=CLASSIFIERS, default=(), help="Leave the others as they are."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_all(options['only'])}")
