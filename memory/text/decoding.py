"""A file's bytes as text, whatever its encoding and line endings. Nothing here holds a whole file."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from memory.errors import Refused

CHUNK = 64 * 1024

# Latin scripts get one code page only: a short file does not hold enough to choose among them.
_LIKELY_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"),
    *("cp1251", "koi8-u", "cp866", "iso8859-5", "mac-cyrillic", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
]
# A lone "£" or curly quote fits many code pages. chardet's pick is then below this, and cp1252 is likelier.
_LEAST_CONFIDENCE = 0.05
_NOT_TEXT = (b"%PDF-", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_UNDECODED = re.compile("[\udc80-\udcff]")
_CONTROLS = bytes(range(32)).replace(b"\n", b"")
_UTF8_OR_CP1252 = "throughline-cp1252"


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Files that were joined together can be UTF-8 in one part and Windows-1252 in the next.
codecs.register_error(_UTF8_OR_CP1252, _as_cp1252)


class DecodedFile:
    """A seekable file that can be read as text several times over."""

    def __init__(self, stream: IO[bytes], encoding: str = "") -> None:
        self._stream, self._errors = stream, "strict"
        self.guessed = ""
        """The name of the code page that was chosen for a file that is not all Unicode."""
        self.encoding = _known(encoding) if encoding else self._detect()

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

    def _detect(self) -> str:
        self._stream.seek(0)
        head = self._stream.read(CHUNK)
        # Many control bytes mean UTF-16, UTF-32 or a binary file, none of which can be cut into lines.
        by_lines = sum(map(head.count, range(9))) <= len(head) / 50 + 2 and head[:2] not in _UTF16_MARKS
        sample = _lines_not_in_utf8(self._stream) if by_lines else head
        guess = chardet.detect(sample, include_encodings=_LIKELY_ENCODINGS, compat_names=False)
        if guess["encoding"] is None or head.startswith(_NOT_TEXT):
            raise Refused("This is not a text file. Save it as CSV, JSON or plain text.")
        encoding = guess["encoding"] if guess["confidence"] >= _LEAST_CONFIDENCE else "cp1252"
        if not encoding.startswith(("utf", "ascii")):
            self.guessed = "Windows-1252" if encoding == "cp1252" else encoding
        if encoding in ("ascii", "utf-8", "utf-8-sig", "cp1252"):
            encoding, self._errors = "utf-8", _UTF8_OR_CP1252
        return encoding


def _lines_not_in_utf8(stream: IO[bytes]) -> bytes:
    """The first such lines, wherever they are: a long file can be plain ASCII until its last line."""
    stream.seek(0)
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    while chunk := stream.read(CHUNK) + stream.readline(CHUNK):
        text = decoder.decode(chunk, final=len(chunk) < 2 * CHUNK)
        if _UNDECODED.search(text):
            lines = "\n".join(filter(_UNDECODED.search, text.split("\n"))) + "\n"
            # chardet would take a terminal's colour codes for a sign of a binary file.
            return lines.encode(errors="surrogateescape").translate(None, _CONTROLS)
    return b""


def _known(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise Refused("There is no such encoding. Examples: utf-8, cp1250.", field="encoding") from None
    return encoding
