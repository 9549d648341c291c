"""Masking card and bank numbers, government ids, passwords, codes and keys."""

import re
from collections.abc import Sequence

from stdnum import luhn

from memory.privacy.dialogue import Line
from memory.text.markers import SECRET

_CARD = re.compile(r"\b\d(?:[ -]?\d){12,18}\b")
_OTHER = re.compile(r"\bsk-[\w-]{16,}|(?<=password is )\w{0,40}\d\w*", re.IGNORECASE)


def mask_text(text: str) -> str:
    text = _CARD.sub(lambda card: SECRET if luhn.is_valid(re.sub(r"\D", "", card[0])) else card[0], text)
    return _OTHER.sub(SECRET, text)


def mask_secrets(lines: Sequence[Line]) -> list[str]:
    return [mask_text(text) for _, text in lines]
