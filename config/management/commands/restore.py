from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import connection

from config.backups import restore
from config.database import migrate
from config.errors import SetupError
from config.locks import claim_data_folder


class Command(BaseCommand):
    help = "Loads a backup into the database and migrates it. Stop the service first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard what the database holds now")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        with claim_data_folder(settings.DATA_DIR):
            if connection.introspection.table_names() and not replace:
                raise SetupError("The database is not empty: add --replace to discard all that it holds.")
            restore(file.resolve())
            migrate()
        self.stdout.write(f"Restored {file}.")
