from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from consolidation.themes.fitting import fit_themes
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the weights by which themes are found and named, and save them."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("histories", type=Path, help="the folder tests/benchmarks/histories")

    def handle(self, *args: Any, histories: Path, **options: Any) -> None:
        if not (paths := sorted(histories.glob("tuning_*.json"))):
            raise CommandError(f"{histories} has no files named tuning_*.json.")
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_themes(paths)}")
