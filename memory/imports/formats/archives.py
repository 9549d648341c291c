"""Finding the chats in an export's zip, which may be inside another."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO

from memory import limits
from memory.errors import Refused, TooLarge

_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json", re.IGNORECASE)
_CHAT = re.compile(r"(?:_chat|.*whatsapp.*)\.txt|result\.json", re.IGNORECASE)
_SHARD = re.compile(r"(?:-part)?-\d{3,4}\.zip$", re.IGNORECASE)
_MOST_INNER_ZIPS = 100
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
_DAMAGED = "The zip is damaged or cut short. Download it again."

# The name of the inner zip that holds it, or "", with the zip and the entry.
_Member = tuple[str, zipfile.ZipFile, zipfile.ZipInfo]


def is_zip(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def chat_files(stream: IO[bytes]) -> Iterator[list[IO[bytes]]]:
    """The shards of ChatGPT's or Claude's conversations in order, or a WhatsApp or Telegram chat."""
    with ExitStack() as opened:
        try:
            members = _members("", opened.enter_context(zipfile.ZipFile(stream)))
            wanted = _wanted(members) or _wanted(_inner_members(members, opened))
            if not wanted:
                raise Refused(
                    "The zip holds no conversations.json or chat. Unpack it and import the files inside."
                )
            files = [opened.enter_context(_open(member)) for member in wanted]
        except (*_DAMAGE, ValueError, OSError, OverflowError):
            raise Refused(_DAMAGED) from None
        try:
            yield files
        except _DAMAGE:
            raise Refused(_DAMAGED) from None


def _members(inside: str, archive: zipfile.ZipFile) -> list[_Member]:
    if "[Content_Types].xml" in archive.namelist():
        raise Refused("This is an Office document. Save it as CSV or plain text.")
    members = [(inside, archive, entry) for entry in archive.infolist()]
    _check_size(members)
    # macOS adds a file of attributes, named ._ and the name, for each file.
    return [member for member in members if not _path(member)[1].startswith("._")]


def _check_size(members: list[_Member]) -> None:
    # zipfile never unpacks more than the size that is declared, so the directory settles this at once.
    if sum(entry.file_size for _inside, _archive, entry in members) > limits.IMPORT_BYTES:
        raise TooLarge(
            f"The zip unpacks to more than the limit of {limits.IMPORT_BYTES // 1024**3} GB. "
            "Unpack it and import its conversations files alone."
        )


def _inner_members(members: list[_Member], opened: ExitStack) -> list[_Member]:
    zips = [member for member in members if _path(member)[1].lower().endswith(".zip")]
    found: list[_Member] = []
    for member in [each for each in zips if "conversations" in _path(each)[1].lower()] or zips:
        if len({inside for inside, _archive, _entry in found}) >= _MOST_INNER_ZIPS:
            raise Refused(f"The zip holds more than {_MOST_INNER_ZIPS} others. Unpack it and import those.")
        # Reading a zip takes many seeks, and each of them in a packed stream would start from its beginning.
        copy = opened.enter_context(TemporaryFile())  # noqa: SIM115
        with _open(member) as packed:
            shutil.copyfileobj(packed, copy)
        found += _members(member[2].filename, opened.enter_context(zipfile.ZipFile(copy)))
    _check_size(found)
    return found


def _wanted(members: list[_Member]) -> list[_Member]:
    shards = [member for member in members if _CONVERSATIONS.fullmatch(_path(member)[1])]
    chats = [] if shards else [member for member in members if _CHAT.fullmatch(_path(member)[1])]
    exports = {(_SHARD.sub("", member[0]), _path(member)[0]) for member in shards}
    if len(exports) > 1 or len(chats) > 1:
        raise Refused(
            "The zip holds several exports, which may be different people's. Import them one at a time."
        )
    return sorted(shards or chats, key=lambda member: (member[0], member[2].filename))


def _path(member: _Member) -> tuple[str, str]:
    """Its folder and its name."""
    folder, _slash, name = member[2].filename.replace("\\", "/").rpartition("/")
    return folder, name


def _open(member: _Member) -> IO[bytes]:
    _inside, archive, entry = member
    # Python unpacks other methods without a bound on memory.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused(
            "The zip is encrypted or packed in an unusual way. Unpack it and import the files inside."
        )
    return archive.open(entry)
