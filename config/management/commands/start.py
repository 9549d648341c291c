from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.supervisor import Address, supervise


class Command(BaseCommand):
    help = "Runs the database, the web server and the workers, until Ctrl-C or SIGTERM."
    requires_system_checks = ()  # `prepare` runs them.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (%(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (%(default)s)")
        parser.add_argument("--only", choices=["web", "workers"], help="run one of the two on this machine")

    def handle(self, *args: Any, host: str, port: int, only: str | None, **options: Any) -> None:
        supervise(None if only == "workers" else Address(host.strip("[]"), port), workers=only != "web")
