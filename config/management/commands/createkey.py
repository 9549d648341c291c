from typing import Any

from django.db import connection

from config.database import migrate, one_machine_at_a_time
from memory.management.commands import createkey


class Command(createkey.Command):
    """Sets up an empty database first, so that a script can make its key before the first start."""

    def handle(self, *args: Any, **options: Any) -> None:
        with one_machine_at_a_time():
            if not connection.introspection.table_names():
                migrate()
        super().handle(*args, **options)
