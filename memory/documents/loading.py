"""One attempt at a document: get its text, stage and embed its passages, and swap them in."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from time import monotonic
from typing import Any

from django.utils import timezone

from config.errors import is_disk_full, is_outage
from memory.actions import document_loads as loads
from memory.actions.document_loads import Lease, LeaseLost
from memory.db.bulk import batches
from memory.documents.crawling import CRAWL_FAILED, Crawler, Site
from memory.documents.fetching import canonical, fetch
from memory.documents.reader_process import Reader, ReaderDied
from memory.knowledge.chunking import Chunk, chunks
from memory.knowledge.index import STAGED_AT_ONCE, embed_segment, lacking_vectors, next_version
from memory.knowledge.reading import Unreadable, without_repeats
from memory.knowledge.reading.blocks import EMPTY, FAILED
from memory.models import CrawlLimits, Document
from memory.providers.embedder import EmbedderUnavailable, search_embedder

logger = logging.getLogger(__name__)

# Attempts in a row that embedded nothing, after which the file itself is taken to be what ends them.
MOST_ATTEMPTS = 5
# Seconds before each attempt after the first, while the embedder is away.
EMBEDDER_WAITS = (2, 10, 30, 120)
OUTAGE_SECONDS = 30
REPORT_SECONDS = 0.5

_KILLS_ITS_READER = (
    "Reading it crashed each time that it was tried. Split it, or save it in another format, and add that."
)
_NO_TEXT = "No text was found. If a script draws the page, save it from a browser as PDF, and upload that."


def load(lease: Lease) -> None:
    """However it goes, the document is left ready, in error, deleted, or due for another attempt."""
    try:
        _attempt(lease)
    except LeaseLost:
        logger.info("Document %s was deleted, or taken over, while it was being loaded.", lease.document.id)


def _attempt(lease: Lease) -> None:
    document = lease.document
    if document.attempts > MOST_ATTEMPTS:
        loads.fail(lease, FAILED, _KILLS_ITS_READER)
        return
    try:
        _Load(lease).run()
    except Unreadable as error:
        loads.fail(lease, error.code, error.advice)
    except ReaderDied as death:
        logger.warning("The reader of document %s ended with status %s.", document.id, death.args[0])
        loads.put_back(lease, seconds=0)
    except EmbedderUnavailable as error:
        if document.attempts > len(EMBEDDER_WAITS):
            loads.fail(lease, "embedding_failed", f"{error} Once the embedder works, try the document again.")
        else:
            loads.put_back(lease, seconds=EMBEDDER_WAITS[document.attempts - 1])
    except LeaseLost:
        raise
    except Exception as error:
        if is_outage(error) or is_disk_full(error):
            loads.put_back(lease, seconds=OUTAGE_SECONDS, counted=False)
            return
        logger.exception("Loading document %s crashed", document.id)
        code = CRAWL_FAILED if document.latest_crawl_config else FAILED
        loads.fail(
            lease, code, "Throughline hit an error of its own, which is in the workers' log. Try again."
        )


class _Load:
    def __init__(self, lease: Lease) -> None:
        self._lease, self._document = lease, lease.document
        self._version = next_version(self._document)
        self._reported_at = monotonic()
        # It never goes back, though a later attempt starts over.
        self._percent = self._document.progress or 0
        # The part of the progress that comes before embedding.
        self._reading_percent = 50 if self._document.latest_crawl_config else 20

    def run(self) -> None:
        config = self._document.latest_crawl_config
        results = self._stage_site(CrawlLimits(**config)) if config else self._stage_file()
        self._embed()
        loads.finish(self._lease, self._version, **results)

    def _stage_file(self) -> dict[str, Any]:
        document = self._document
        if document.url and not document.size:
            self._download()
        with TemporaryFile() as file, Reader(self._report_reading) as reader:
            file.writelines(_pieces_of(document))
            contents = reader.read(file, document.file_name, document.media_type, document.url)
            url = document.url if contents.is_web_page else _unsigned(document.url)
            self._stage(chunks(contents.blocks, url))
        return {"warnings": [contents.warning] if contents.warning else []}

    def _download(self) -> None:
        """It is kept, since the URL may have expired by the time that another attempt needs the file."""
        with TemporaryFile() as file:
            download = fetch(canonical(self._document.url), file, meanwhile=self._report)
            loads.keep_download(self._lease, file, download.file_name, download.media_type)

    def _stage_site(self, crawl: CrawlLimits) -> dict[str, Any]:
        document = self._document
        with Reader(lambda share: self._report()) as reader:
            site = Crawler(
                document.url, crawl, document.crawled_urls or [], reader, self._report_reading
            ).run()
        if site.skipped and not site.pages:
            raise Unreadable(CRAWL_FAILED, next(iter(site.skipped.values())))
        self._stage(chain.from_iterable(self._chunks_by_page(site)))
        return {
            "crawled_urls": list(site.pages),
            "skipped_urls": [{"url": url, "reason": reason} for url, reason in site.skipped.items()],
            "warnings": site.warnings,
            "crawl_count": document.crawl_count + 1,
            "last_crawled_at": timezone.now(),
        }

    def _chunks_by_page(self, site: Site) -> Iterator[Iterable[Chunk]]:
        pages = without_repeats([blocks or [] for blocks in site.pages.values()])
        for url, blocks in zip(site.pages, pages, strict=True):
            if site.pages[url] is None:
                served = self._document.passages.served().filter(url=url)
                yield [Chunk(*row) for row in served.values_list("text", "heading", "page", "url")]
            else:
                yield chunks(blocks, _unsigned(url) if site.starts_at_file else url)

    def _stage(self, passages: Iterable[Chunk]) -> None:
        batch = None
        for batch in batches(passages, STAGED_AT_ONCE):
            loads.stage_passages(self._lease, self._version, batch)
        if batch is None:
            raise Unreadable(EMPTY, _NO_TEXT)

    def _embed(self) -> None:
        embedder = search_embedder()
        segments = lacking_vectors(embedder, self._document, self._version)
        for done, segment_id in enumerate(segments):
            self._report(self._reading_percent + (100 - self._reading_percent) * done / len(segments))
            if embed_segment(segment_id, embedder) and self._document.attempts > 1:
                loads.forget_attempts(self._lease)

    def _report_reading(self, share: float) -> None:
        self._report(self._reading_percent * min(share, 1))

    def _report(self, percent: float = 0) -> None:
        """This is also how the loader learns that the document has been deleted."""
        self._percent = max(self._percent, int(percent))
        if monotonic() - self._reported_at >= REPORT_SECONDS:
            loads.renew(self._lease, progress=self._percent)
            self._reported_at = monotonic()


def _unsigned(url: str) -> str:
    """A file's query string may be the signature of a pre-signed URL, which no PAL should be handed."""
    return url.partition("?")[0]


def _pieces_of(document: Document) -> Iterator[bytes]:
    for id in list(document.pieces.order_by("number").values_list("id", flat=True)):
        yield from document.pieces.filter(id=id).values_list("data", flat=True)
