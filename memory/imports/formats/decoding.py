"""A file's bytes as text, whatever its encoding and line endings. Nothing here holds a whole file."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from charset_normalizer import from_bytes

from memory import limits
from memory.errors import Refused, TooLarge
from memory.imports.formats.entries import Findings
from memory.imports.formats.fields import visible_text

CHUNK = 64 * 1024

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_NOT_TEXT = (b"%PDF-", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf")
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
# Chat apps put marks of direction before a line, where they would hide its speaker.
_UNSEEN = "\ufeff\x1a\u200b\u200e\u200f\u202a\u202b\u202c\u2060 \t"
_WESTERN = "throughline-western"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Files that were joined together can be UTF-8 in one part and Windows-1252 in the next.
codecs.register_error(_WESTERN, _as_western)


class TextFile:
    """A seekable file that can be read as text several times over."""

    def __init__(self, stream: IO[bytes], encoding: str, findings: Findings) -> None:
        self._stream, self._errors = stream, "strict"
        self.encoding = _known(encoding) if encoding else self._detect(findings)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        self._stream.seek(0)
        text = io.TextIOWrapper(self._stream, self.encoding, self._errors)
        try:
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text
        except UnicodeError:
            raise Refused(f"The file is not valid {self.encoding} text.", field="encoding") from None
        finally:
            if not self._stream.closed:
                text.detach()

    def head(self) -> str:
        with self.text() as text:
            return text.read(CHUNK)

    def lines(self) -> Iterator[str]:
        with self.text() as text:
            for number, line in enumerate(iter(lambda: text.readline(limits.BODY_BYTES + 1), ""), 1):
                if len(line) > limits.BODY_BYTES:
                    raise TooLarge(f"Line {number} is past the limit of {limits.BODY_BYTES // 1024**2} MB.")
                yield line.lstrip("\ufeff").rstrip("\x1a")

    def all_lines(self) -> list[str]:
        """For the formats that hold a single transcript."""
        with self.text() as text:
            whole = text.read(limits.BODY_BYTES + 1)
        if len(whole) > limits.BODY_BYTES:
            raise TooLarge(f"A text or subtitle file is at most {limits.BODY_BYTES // 1024**2} MB. Split it.")
        return [line.strip().strip(_UNSEEN) for line in visible_text(whole).split("\n")]

    def _detect(self, findings: Findings) -> str:
        self._stream.seek(0)
        head = self._stream.read(CHUNK)
        for mark, encoding in _MARKS:
            if head.startswith(mark):
                return encoding
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > len(head) / 20 + 1 and min(even, odd) < max(even, odd) / 4:
            return "utf-16-le" if odd > even else "utf-16-be"
        if head.startswith(_NOT_TEXT) or len(_CONTROLS.findall(head)) > len(head) / 50 + 2:
            raise Refused("This is not a text file. Save it as CSV, JSON or plain text.")
        sample = self._first_chunk_not_in_utf8()
        if sample is None:
            return "utf-8"
        guess = _other_script(sample)
        name = guess or "Windows-1252"
        findings.notes[f"The file is not all UTF-8, so it was read as {name}."] = "encoding"
        self._errors = "strict" if guess else _WESTERN
        return guess or "utf-8"

    def _first_chunk_not_in_utf8(self) -> bytes | None:
        self._stream.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        while chunk := self._stream.read(CHUNK):
            try:
                decoder.decode(chunk)
            except UnicodeDecodeError:
                return chunk + self._stream.readline(CHUNK)
        return decoder.getstate()[0] or None


def _other_script(sample: bytes) -> str:
    """Latin scripts have an accent here and there. In others, whole words are outside ASCII."""
    strays = [run for run in _NOT_ASCII.findall(sample) if "\ufffd" in run.decode(errors="replace")]
    if sum(map(len, strays)) < 2 * len(strays) + 4:
        return ""
    guess = from_bytes(b"\n".join(line for line in sample.splitlines() if not line.isascii())).best()
    if guess is None:
        raise Refused("The file is not UTF-8, and its encoding cannot be told.", field="encoding")
    return guess.encoding


def _known(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise Refused("There is no such encoding. Examples: utf-8, cp1250.", field="encoding") from None
    return encoding
