from typing import Any

from django.core.management.base import BaseCommand

from config.task_queue import run_cluster


class Command(BaseCommand):
    help = "Runs the django-q2 cluster. It exits if it can no longer work, so run it under a supervisor."
    requires_system_checks = ()  # They would load every view into every worker.

    def handle(self, *args: Any, **options: Any) -> None:
        run_cluster()
