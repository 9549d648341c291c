from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.backups import back_up


class Command(BaseCommand):
    help = "Writes the whole database to one file. The service can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up(file)
        self.stdout.write(f"Backed up to {file} ({file.stat().st_size:,} bytes).")
