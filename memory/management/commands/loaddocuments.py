from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from memory.documents.worker import load_documents


class Command(BaseCommand):
    help = "Load the Knowledge Base's documents that are waiting. The workers run this for you."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-urls", action="store_true", help="take only texts and uploaded files")
        parser.add_argument("--linger", type=float, default=0, help="seconds to wait for more (%(default)s)")

    def handle(self, *args: Any, no_urls: bool, linger: float, **options: Any) -> None:
        load_documents(urls=not no_urls, linger=linger)
