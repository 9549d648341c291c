"""Reading a site breadth first, within its own host, its robots.txt, and the limits on depth and pages."""

import hashlib
import mimetypes
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import TemporaryFile

from protego import Protego
from urllib3.util import Url

from memory import limits
from memory.documents.fetching import Absent, Unavailable, canonical, fetch
from memory.documents.reader_process import Reader, ReaderDied
from memory.integrations.outgoing import USER_AGENT
from memory.knowledge.reading import Block, Unreadable
from memory.knowledge.reading.blocks import too_large
from memory.models import CrawlLimits

CRAWL_FAILED = "website_processing_failed"

CRAWL_SECONDS = 20 * 60
PAGE_SECONDS = 60
LONGEST_CRAWL_DELAY = 10
# Broken links and duplicates do not count towards `max_pages`, so they need a limit of their own.
MOST_MISSES = 100
MOST_LINKS = 10_000
ROBOTS_BYTES = 512 * 1024

# Python's own table, and not the system's, so that every machine follows the same links.
_TYPES = mimetypes.MimeTypes()
_NOT_DOCUMENTS = (
    *("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/javascript"),
    *("application/zip", "application/x-tar", "application/json", "application/rss", "application/atom"),
)


class _Duplicate(Exception):
    pass


@dataclass
class Site:
    # By URL, in the order found. None stands for a page of the last crawl that gave no answer this time.
    pages: dict[str, list[Block] | None] = field(default_factory=dict)
    # Why each of these was not read.
    skipped: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    starts_at_file: bool = False


class Crawler:
    def __init__(
        self,
        start: str,
        crawl: CrawlLimits,
        known: Sequence[str],
        reader: Reader,
        on_progress: Callable[[float], None],
    ) -> None:
        """`known` are the pages of the last crawl. `on_progress` may raise, to stop this one."""
        self._start, self._limits, self._known = canonical(start), crawl, known
        self._reader, self._on_progress = reader, on_progress
        self._site = Site()
        self._waiting: deque[tuple[Url, int]] = deque()
        self._queued = {self._start}
        self._visited: set[Url] = set()
        self._digests: set[bytes] = set()
        self._robots: dict[Url, Protego | Unreadable] = {}
        self._characters = self._misses = 0
        self._has_gaps = False
        self._fetched_at: float | None = None

    def run(self) -> Site:
        """Raises Unreadable or ReaderDied if the first page cannot be read. Any other is skipped."""
        deadline = time.monotonic() + CRAWL_SECONDS
        self._visit(self._start, 0)
        self._drain(deadline)
        if self._has_gaps:
            # A page that gave no answer gave no links either, and those that it led to must not be lost.
            self._queue(self._known, self._limits.depth)
            self._drain(deadline)
        return self._site

    def _drain(self, deadline: float) -> None:
        while self._waiting and len(self._site.pages) < self._limits.max_pages:
            url, depth = self._waiting.popleft()
            if url in self._visited:
                continue
            if time.monotonic() > deadline or self._misses >= MOST_MISSES:
                self._skip(url, "The crawl ended early: the site is slow, or many links fail.", for_now=True)
                continue
            pages = len(self._site.pages)
            try:
                self._visit(url, depth)
            except Unreadable as error:
                self._skip(url, error.advice, for_now=isinstance(error, Unavailable))
            except ReaderDied:
                self._skip(url, "Its reader crashed.", for_now=True)
            self._misses += url in self._visited and len(self._site.pages) == pages

    def _skip(self, url: Url, reason: str, *, for_now: bool = False) -> None:
        self._has_gaps |= for_now
        if for_now and url.url in self._known:
            self._site.pages[url.url] = None
            reason = f"{reason} Its passages from the last crawl are kept."
        if len(self._site.skipped) < MOST_MISSES:
            self._site.skipped[url.url] = reason

    def _visit(self, url: Url, depth: int) -> None:
        self._report()
        self._keep_delay(self._check_robots(url))
        hops: set[Url] = set()
        self._visited.add(url)

        def check_redirect(target: Url) -> None:
            if _site_of(target) != _site_of(self._start):
                advice = f"It redirects to another host, {target.netloc}. To crawl that, add its own address."
                raise Unreadable(CRAWL_FAILED, advice)
            if target != url and target in self._visited:
                raise _Duplicate
            self._check_robots(target)
            hops.add(target)

        with TemporaryFile() as file, suppress(_Duplicate):
            download = fetch(
                url, file, meanwhile=self._report, check_redirect=check_redirect, seconds=PAGE_SECONDS
            )
            self._visited |= hops
            if download.media_type.lower().startswith(_NOT_DOCUMENTS):
                raise Unreadable(CRAWL_FAILED, "It is not a page or a document. Give the address of a page.")
            contents = self._reader.read(file, download.file_name, download.media_type, download.url.url)
            self._site.starts_at_file |= depth == 0 and not contents.is_web_page
            if depth < self._limits.depth:
                self._queue(contents.links, depth + 1)
            blocks = self._within_budget(contents.blocks)
            if contents.noindex:
                self._skip(download.url, "The page asks crawlers not to keep it (noindex).")
            elif self._is_new([block.text for block in blocks] or contents.links):
                self._site.pages[download.url.url] = blocks
                self._characters += sum(len(block.text) for block in blocks)
                if contents.warning:
                    self._site.warnings.append(f"{download.url.url}: {contents.warning}")

    def _within_budget(self, blocks: Iterable[Block]) -> list[Block]:
        """A site's text is held in memory until its last page, to find what the pages repeat."""
        kept, characters = [], self._characters
        for block in blocks:
            if (characters := characters + len(block.text)) > limits.CRAWL_CHARACTERS:
                raise too_large(f"A crawl holds at most {limits.CRAWL_CHARACTERS:,} characters of text.")
            kept.append(block)
        return kept

    def _is_new(self, texts: list[str]) -> bool:
        digest = hashlib.sha256("\0".join(texts).encode(errors="replace")).digest()
        is_new = digest not in self._digests
        self._digests.add(digest)
        return is_new

    def _queue(self, links: Iterable[str], depth: int) -> None:
        for link in links:
            if len(self._queued) >= MOST_LINKS:
                return
            with suppress(Unreadable):
                url = canonical(link)
                if url not in self._queued and self._is_wanted(url):
                    self._queued.add(url)
                    self._waiting.append((url, depth))

    def _is_wanted(self, url: Url) -> bool:
        media_type, compression = _TYPES.guess_type(url.path or "")
        is_document = not compression and not (media_type or "").startswith(_NOT_DOCUMENTS)
        return (
            is_document and _site_of(url) == _site_of(self._start) and len(url.url) <= limits.URL_CHARACTERS
        )

    def _check_robots(self, url: Url) -> Protego:
        address = url._replace(path="/robots.txt", query=None)
        if address not in self._robots:
            self._robots[address] = self._fetch_robots(address)
        rules = self._robots[address]
        if isinstance(rules, Unreadable):
            raise rules
        if not rules.can_fetch(url.url, USER_AGENT):
            raise Unreadable(
                CRAWL_FAILED, f"The site's robots.txt forbids it. Allow the user agent {USER_AGENT} there."
            )
        return rules

    def _fetch_robots(self, address: Url) -> Protego | Unreadable:
        """As RFC 9309 has it: a site without one allows all, and one that fails to serve it nothing."""
        with TemporaryFile() as file:
            try:
                fetch(address, file, meanwhile=self._report, seconds=PAGE_SECONDS)
            except Absent:
                return Protego.parse("")
            except Unreadable as error:
                error.advice = f"The site's robots.txt could not be read. {error.advice}"
                return error
            file.seek(0)
            return Protego.parse(file.read(ROBOTS_BYTES).decode("utf-8-sig", errors="replace"))

    def _keep_delay(self, rules: Protego) -> None:
        if self._fetched_at is not None:
            delay = min(rules.crawl_delay(USER_AGENT) or 0, LONGEST_CRAWL_DELAY)
            time.sleep(max(0, self._fetched_at + delay - time.monotonic()))
        self._fetched_at = time.monotonic()

    def _report(self) -> None:
        done = len(self._site.pages)
        self._on_progress(done / min(self._limits.max_pages, done + len(self._waiting) + 1))


def _site_of(url: Url) -> tuple[str, int | None]:
    """Sites redirect freely between http and https, and to and from `www.`."""
    return (url.host or "").removeprefix("www."), url.port
