from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from config.database import check_secret_key, migrate, note_served_url, one_machine_at_a_time
from config.task_queue import install_schedules
from memory.providers.embedder import EmbedderUnavailable, fetch_models
from portal.signin.welcome import welcome


class Command(BaseCommand):
    help = "Checks and migrates the database and fetches the embedding model. `start` does this first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--welcome", dest="base_url", metavar="URL", help="also print the way in to a service at this URL"
        )

    def handle(self, *args: Any, base_url: str | None, **options: Any) -> None:
        with one_machine_at_a_time():
            migrate()
            check_secret_key()
            install_schedules()
        self._fetch_models()
        if base_url:
            with one_machine_at_a_time():
                note_served_url(base_url)
                self.stdout.write(welcome(base_url, demo=settings.DEMO))

    def _fetch_models(self) -> None:
        try:
            fetch_models()
        except EmbedderUnavailable as error:
            self.stderr.write(
                f"{error} Throughline goes on without it, and searches by keyword alone. "
                "To try again, run the prepare command or restart.",
                self.style.WARNING,
            )
