"""The lines of a file that is imported, within the limits on their length."""

from collections.abc import Iterator
from typing import IO

from memory import limits
from memory.errors import TooLarge
from memory.imports.formats.entries import Findings
from memory.imports.formats.fields import visible_text
from memory.text.decoding import DecodedFile

# Chat apps put marks of direction before a line, where they would hide its speaker.
_UNSEEN = "\ufeff\x1a\u200b\u200e\u200f\u202a\u202b\u202c\u2060 \t"


class TextFile(DecodedFile):
    def __init__(self, stream: IO[bytes], encoding: str, findings: Findings) -> None:
        super().__init__(stream, encoding)
        if self.guessed:
            findings.notes[f"The file is not all UTF-8, so it was read as {self.guessed}."] = "encoding"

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
        return tidy_lines(whole)


def tidy_lines(text: str) -> list[str]:
    return [line.strip().strip(_UNSEEN) for line in visible_text(text).split("\n")]
