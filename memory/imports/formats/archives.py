"""The files of conversations in the zip of a ChatGPT export."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from memory import limits
from memory.errors import Refused, TooLarge

_CONVERSATIONS = re.compile(r"(?:^|[/\\])conversations(?:-\d+)?\.json$", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
_DAMAGED = "The zip is damaged or cut short. Download it again."


def is_zip(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def conversation_files(stream: IO[bytes]) -> Iterator[list[IO[bytes]]]:
    try:
        archive = zipfile.ZipFile(stream)
        members = [archive.open(member) for member in _wanted(archive.infolist())]
    except (*_DAMAGE, ValueError, OSError, OverflowError):
        raise Refused(_DAMAGED) from None
    try:
        with archive:
            yield members
    except _DAMAGE:
        raise Refused(_DAMAGED) from None


def _wanted(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    # zipfile never unpacks more than the size that is declared, so the directory settles this at once.
    if sum(member.file_size for member in members) > limits.IMPORT_BYTES:
        raise TooLarge(
            f"The zip unpacks to more than the limit of {limits.IMPORT_BYTES // 1024**3} GB. "
            "Unpack it and import its conversations files alone."
        )
    if any(member.filename == "[Content_Types].xml" for member in members):
        raise Refused("This is an Office document. Save it as CSV or plain text.")
    wanted = [member for member in members if _CONVERSATIONS.search(member.filename)]
    if not wanted:
        raise Refused("The zip holds no conversations.json. Unpack it and import the files inside.")
    # Python unpacks other methods without a bound on memory.
    if any(
        m.flag_bits & 1 or m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in wanted
    ):
        raise Refused(
            "The zip is encrypted or packed in an unusual way. Unpack it and import the files inside."
        )
    return sorted(wanted, key=lambda member: member.filename)
