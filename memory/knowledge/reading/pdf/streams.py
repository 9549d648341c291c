"""Refusing a PDF whose streams unpack past the limits, before PDFium unpacks one whole.

This sees deflated streams, which are nearly all. One that is encrypted or packed in another way is stopped
by the limit on the memory of the process that reads.
"""

import base64
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from memory import limits
from memory.knowledge.reading.blocks import unpacks_past
from memory.text.decoding import CHUNK

_START = re.compile(rb">>\s{0,20}stream(?:\r\n|\n|\r)")
# Reading text unpacks neither pictures nor attachments.
_NEVER_UNPACKED = re.compile(rb"/Subtype\s*/Image|/Type\s*/EmbeddedFile")
_DEFLATED = re.compile(rb"/Fl(?:ateDecode)?\b")
_IN_ASCII = re.compile(rb"/(?:ASCII85Decode|A85)\b")
_LONGEST_DICTIONARY = 2048
_MOST_LAYERS = 8
_STEP = 4096


def check_streams(file: IO[bytes]) -> None:
    unpacked = 0
    for dictionary, start in _streams(file):
        layers = len(_DEFLATED.findall(dictionary))
        if not layers or _NEVER_UNPACKED.search(dictionary):
            continue
        file.seek(start)
        chunks: Iterator[bytes] = iter(lambda: file.read(_STEP), b"")
        if _IN_ASCII.search(dictionary):
            chunks = _from_ascii85(chunks)
        for _layer in range(min(layers, _MOST_LAYERS)):
            chunks = _inflated(chunks)
        with suppress(zlib.error, ValueError):
            for chunk in chunks:
                if (unpacked := unpacked + len(chunk)) > limits.UNPACKED_BYTES:
                    raise unpacks_past(limits.UNPACKED_BYTES)


def _streams(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each stream's dictionary, and where its data starts."""
    position = last = 0
    while True:
        offset = file.seek(max(position - _LONGEST_DICTIONARY, 0))
        window = file.read(position - offset + CHUNK)
        if offset + len(window) <= position:
            return
        for found in _START.finditer(window):
            if offset + found.start() > last and found.end() < len(window):
                last = offset + found.start()
                before = window[max(found.start() - _LONGEST_DICTIONARY, 0) : found.start()]
                yield before.rpartition(b"obj")[2], offset + found.end()
        position = offset + len(window)


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater, size = zlib.decompressobj(), 0
    for chunk in chunks:
        while chunk and not inflater.eof:
            data = inflater.decompress(chunk, CHUNK)
            if (size := size + len(data)) > limits.UNPACKED_PART_BYTES:
                raise unpacks_past(limits.UNPACKED_PART_BYTES, "A part of the file")
            yield data
            chunk = inflater.unconsumed_tail
        if inflater.eof:
            return


def _from_ascii85(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        text, end, _after = chunk.partition(b"~")
        rest += b"".join(text.split()).replace(b"z", b"!!!!!")
        whole = len(rest) if end else len(rest) // 5 * 5
        yield base64.a85decode(rest[:whole])
        if end:
            return
        rest = rest[whole:]
