"""Counting prompt tokens without knowing the PAL's tokenizer."""

import re

_PIECE = re.compile(r"[A-Za-z]{1,7}|\d{1,3}|\n+|[^\sA-Za-z\d]")


def count_tokens(text: str) -> int:
    """An estimate that errs high, so that a budget holds with the common BPE tokenizers."""
    return max(len(_PIECE.findall(text)), -(-len(text.encode()) // 4))
