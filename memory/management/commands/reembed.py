from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db.models import F, Func, IntegerField

from memory.knowledge import index as document_index
from memory.models import DocumentPassage, Passage, Segment
from memory.providers.embedder import Embedder, EmbedderUnavailable, fetch_models, search_embedder
from memory.search.index import embed_in_batches, lacking_vectors


class Command(BaseCommand):
    help = "Give every passage of the stores and the documents a vector. It can be stopped and run again."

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
        # So that no vector of theirs is reused.
        segments = Segment.objects.filter(embedder=embedder.name)
        (segments if everything else segments.exclude(dimensions=dimensions)).update(embedder="")

        total = lacking_vectors(embedder).count()
        total += DocumentPassage.objects.served().exclude(segment__embedder=embedder.name).count()
        done = shown = 0
        for count in chain(_embed_stores(embedder), _embed_documents(embedder)):
            done += count
            if (percent := 100 * done // max(total, done, 1)) > shown:
                shown = percent
                self.stdout.write(f"{done:,} of {total:,} passages ({percent}%)")
        self.stdout.write(f"Embedded {done:,} passages with {embedder.name} ({dimensions} dimensions).")


def _embed_stores(embedder: Embedder) -> Iterator[int]:
    for store_id in list(lacking_vectors(embedder).values_list("store_id", flat=True).distinct()):
        yield from embed_in_batches(store_id, embedder)


def _embed_documents(embedder: Embedder) -> Iterator[int]:
    for segment_id in document_index.lacking_vectors(embedder):
        document_index.embed_segment(segment_id, embedder)
        yield DocumentPassage.objects.filter(segment=segment_id).count()
