from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db.models import F, Func, IntegerField

from memory.models import Passage
from memory.providers.embedder import Embedder, EmbedderUnavailable, fetch_models, search_embedder
from memory.search.index import embed_in_batches, lacking_vectors


class Command(BaseCommand):
    help = "Give every passage a vector from the configured embedder. It can be stopped and run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--all", action="store_true", help="also replace vectors that bear the embedder's name"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            fetch_models()
            self.reembed(search_embedder(), everything=options["all"])
        except EmbedderUnavailable as error:
            raise CommandError(f"{error} What is done is kept: run the command again to go on.") from None

    def reembed(self, embedder: Embedder, *, everything: bool) -> None:
        # A server can put another model behind the same name.
        dimensions = embedder.embed(["hello"]).shape[1]
        named = Passage.objects.filter(embedder=embedder.name)
        size = Func(F("embedding"), function="vector_dims", output_field=IntegerField())
        stale = named if everything else named.alias(size=size).exclude(size=dimensions)
        for store_id in list(stale.values_list("store_id", flat=True).distinct()):
            stale.filter(store_id=store_id).update(embedder="", embedding=None)

        waiting = lacking_vectors(embedder)
        total, done, shown = waiting.count(), 0, 0
        for store_id in list(waiting.values_list("store_id", flat=True).distinct()):
            for count in embed_in_batches(store_id, embedder):
                done += count
                if (percent := 100 * done // max(total, done, 1)) > shown:
                    shown = percent
                    self.stdout.write(f"{done:,} of {total:,} passages ({percent}%)")
        self.stdout.write(f"Embedded {done:,} passages with {embedder.name} ({dimensions} dimensions).")
