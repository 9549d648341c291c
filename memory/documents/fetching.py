"""Downloading a URL into a file, within the limits, through the address guard at every redirect."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO
from urllib.parse import unquote, urljoin

from urllib3 import BaseHTTPResponse
from urllib3.util import Url

from config.errors import is_disk_full
from memory import limits
from memory.access.addresses import DOCUMENTS, PrivateTarget, checked_url
from memory.errors import Refused
from memory.integrations.outgoing import NETWORK_ERRORS, request
from memory.knowledge.reading import Unreadable
from memory.knowledge.reading.blocks import too_large

DOWNLOAD_FAILED = "file_download_failed"
INVALID_URL = "invalid_file_url"

DOWNLOAD_SECONDS = 300
SILENCE_SECONDS = 20
MOST_REDIRECTS = 10
# The longest that a busy server is waited for, before the one further try that it gets.
LONGEST_PAUSE = 10

_HEADERS = {"accept": "text/html, */*;q=0.8", "accept-encoding": "gzip"}
_DEFAULT_PORTS = {"http": 80, "https": 443}
_BUSY = (429, 502, 503, 504)


class Unavailable(Unreadable):
    """The server is down, slow or busy, so it is not known whether the page is still there."""

    def __init__(self, problem: str) -> None:
        super().__init__(DOWNLOAD_FAILED, f"{problem} Check the address, or try again later.")


class Absent(Unreadable):
    """The server says that the page is not there, or not for us."""

    def __init__(self, status: int) -> None:
        login = status in (401, 403)
        advice = "Use an address that needs no login, or upload the file." if login else "Check the address."
        super().__init__(DOWNLOAD_FAILED, f"The server answered with status {status}. {advice}")


@dataclass(frozen=True)
class Download:
    # After any redirects.
    url: Url
    media_type: str

    @property
    def file_name(self) -> str:
        return unquote((self.url.path or "").rpartition("/")[2])


def canonical(text: str, base: str = "") -> Url:
    """One spelling for each page. Raises Unreadable for an address that must not be fetched."""
    try:
        url = checked_url(urljoin(base, text), DOCUMENTS)
    except PrivateTarget as refusal:
        raise Unreadable(INVALID_URL, refusal.message) from None
    except (Refused, ValueError):
        raise Unreadable(INVALID_URL, "This leads to no plain http or https address. Check it.") from None
    port = None if url.port == _DEFAULT_PORTS[url.scheme or ""] else url.port
    return url._replace(port=port, path=url.path or "/", query=url.query or None, fragment=None)


def fetch(
    url: Url,
    file: IO[bytes],
    *,
    meanwhile: Callable[[], None],
    check_redirect: Callable[[Url], None] = lambda url: None,
    seconds: float = DOWNLOAD_SECONDS,
) -> Download:
    """Raises Unreadable. `meanwhile` is called as the body arrives, and either callback may raise too."""
    deadline, has_paused = time.monotonic() + seconds, False
    for _ in range(MOST_REDIRECTS + 1):
        response = _get(url, file, deadline, meanwhile)
        status = response.status
        if status in (200, 203, 204):
            return Download(url, response.headers.get("content-type", ""))
        if location := response.get_redirect_location():
            # Headers are read as Latin-1, and servers write an address in UTF-8.
            url = canonical(location.encode("latin-1").decode(errors="replace"), url.url)
            check_redirect(url)
        elif status in _BUSY and not has_paused:
            asked = response.headers.get("retry-after", "")
            time.sleep(min(float(asked), LONGEST_PAUSE) if asked.isdecimal() else 1)
            has_paused = True
        elif status >= 500 or status in (408, 429):
            raise Unavailable(f"The server answered with status {status}.")
        else:
            raise Absent(status)
    raise Unreadable(DOWNLOAD_FAILED, "The address keeps redirecting. Give the address of the page itself.")


def _get(url: Url, file: IO[bytes], deadline: float, meanwhile: Callable[[], None]) -> BaseHTTPResponse:
    seconds = deadline - time.monotonic()
    try:
        with request("GET", url, DOCUMENTS, _HEADERS, seconds=seconds, silence=SILENCE_SECONDS) as response:
            if response.status in (200, 203):
                _save(response, file, meanwhile)
    except PrivateTarget as refusal:
        raise Unreadable(INVALID_URL, refusal.message) from None
    except NETWORK_ERRORS as error:
        if is_disk_full(error):
            raise
        raise Unavailable(
            "The download failed: the name, the connection or its certificate failed, or it took too long."
        ) from None
    return response


def _save(response: BaseHTTPResponse, file: IO[bytes], meanwhile: Callable[[], None]) -> None:
    _refuse_large(response.length_remaining or 0)
    # urllib3 unpacks no more than is asked for, so a compressed body is cut off like any other.
    for data in response.stream(64 * 1024, decode_content=True):
        file.write(data)
        _refuse_large(file.tell())
        meanwhile()


def _refuse_large(size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise too_large(f"The file is larger than {limits.DOCUMENT_BYTES // 1024**2} MB.")
