"""The documents of the Knowledge Base's benchmarks. They are kept between runs, and loading resumes."""

import argparse
import json
import lzma
import zlib
from io import BytesIO
from itertools import islice
from pathlib import Path

import numpy as np

from tests.benchmarks import bench
from tests.benchmarks.serving import say

FOLDER = bench.FOLDER / "knowledge"
# Source code and lists of links.
NOT_PROSE = ("_modules", "genindex", "bookindex", "py-modindex")


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "xquad", type=Path, help="XQuAD as .jsonl.xz: {title, paragraphs, questions} on each line"
    )
    parser.add_argument("manuals", type=Path, help="a folder of HTML manuals, such as /usr/share/doc")
    parser.add_argument(
        "--others", type=int, default=10_000, help="how many passages to take from the manuals"
    )
    parser.add_argument("--folder", type=Path, default=FOLDER, help="for the database and the vectors")
    return parser


def read_articles(path):
    with lzma.open(path, "rt") as lines:
        return list(map(json.loads, lines))


def account_with(name, articles, manuals=None, others=0):
    """A client whose account has one document for each article, and one for each of many pages of manuals."""
    from django.db.models import Sum

    from memory.knowledge.chunking import chunks
    from memory.knowledge.reading import read_page
    from tests.support.api import Api

    api = Api(name)
    documents = api.account.documents
    documents.filter(version=0).delete()
    documents.filter(tags=["article"]).exclude(name__in=[each["title"] for each in articles]).delete()
    have = set(documents.values_list("name", flat=True))
    for article in articles:
        if article["title"] not in have:
            load(api, article["title"], "article", chunks_of("\n\n".join(article["paragraphs"])))
    count = documents.filter(tags=["manual"]).aggregate(total=Sum("passage_count"))["total"] or 0
    pages = [str(path.relative_to(manuals)) for path in manuals.rglob("*.html")] if count < others else []
    for page in sorted(pages, key=lambda page: zlib.crc32(page.encode())):
        if count < others and page not in have and not any(part in page for part in NOT_PROSE):
            blocks = read_page((manuals / page).read_bytes(), f"https://manuals.example/{page}").blocks
            count += load(api, page, "manual", list(islice(chunks(blocks), others - count)))
            say(f"{count:,} of {others:,} other passages")
    assert count == others, f"{manuals} gives only {count:,} passages."
    return api


def chunks_of(markdown):
    from memory.knowledge.chunking import chunks
    from memory.knowledge.reading import read_blocks

    return list(chunks(read_blocks(BytesIO(markdown.encode()), "text.md")))


def load(api, name, tag, chunks, vectors=None):
    """As a worker does. `vectors`, packed, are taken in place of the embedder's."""
    from memory.knowledge import index
    from memory.providers.embedder import search_embedder

    document = api.account.documents.create(name=name, tags=[tag], kind="text", status="ready")
    index.stage(document, 1, chunks)
    embedder, given = search_embedder(), iter(vectors or ())
    for segment in document.segments.order_by("id"):
        if vectors:
            own = dict(zip(segment.passage_ids, given, strict=False))
            index.save_vectors(document.id, segment.id, own, embedder.name, dimensions())
        else:
            index.embed_segment(segment.id, embedder)
    index.publish(document, 1)
    return len(chunks)


def dimensions():
    from memory.providers.embedder import search_embedder

    return search_embedder().embed(["hello"]).shape[1]


def grown(source, articles, times):
    """An account with the source's other passages that many times, in documents of 500, only to be timed.

    A copy has its original's words under a heading of its own, and its original's vectors with noise added.
    """
    from memory.db.bulk import batches
    from memory.knowledge.chunking import Chunk
    from memory.knowledge.vectors import pack_vectors, unpack_vectors
    from memory.models import DocumentPassage

    api = account_with(f"{source.account.name}, {times} times", articles)
    have, size, random = (
        set(api.account.documents.values_list("name", flat=True)),
        dimensions(),
        np.random.default_rng(0),
    )
    originals = DocumentPassage.objects.filter(document__account=source.account, document__tags=["manual"])
    for part, batch in enumerate(batches(originals.order_by("id").iterator(), 500)):
        for copy in range(times):
            if (name := f"part {part}, copy {copy}") not in have:
                say(name)
                chunks = [Chunk(each.text, f"Edition {copy} > {each.heading}") for each in batch]
                exact = [unpack_vectors(bytes(each.vectors), size) for each in batch]
                noisy = [each + random.normal(0, 0.4 / size**0.5, each.shape) for each in exact]
                load(api, name, "copy", chunks, list(map(pack_vectors, noisy)))
    return api
