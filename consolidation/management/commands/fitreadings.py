from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from consolidation.learners.builtin.readings.examples import HISTORIES
from consolidation.learners.builtin.readings.fitting import fit_readings
from memory.providers.embedder import local_embedder


class Command(BaseCommand):
    help = "Fit the networks that find and name readings, and save the weights."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("histories", type=Path, help="the labelled histories: tests/benchmarks/histories")

    def handle(self, *args: Any, histories: Path, **options: Any) -> None:
        if not any(histories.glob(HISTORIES)):
            raise CommandError(f"There is no {HISTORIES} in {histories}.")
        local_embedder().fetch()
        self.stdout.write(f"Wrote {fit_readings(histories)}")
