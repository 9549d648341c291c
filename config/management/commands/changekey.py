from typing import Any

from django.core.management.base import BaseCommand

from config.database import adopt_secret_key, migrate, one_machine_at_a_time


class Command(BaseCommand):
    help = "Makes this machine's secret key the one that every machine on this database must have."

    def handle(self, *args: Any, **options: Any) -> None:
        with one_machine_at_a_time():
            migrate()
            adopt_secret_key()
        self.stdout.write("The database now expects this machine's secret key. Give it to every machine.")
