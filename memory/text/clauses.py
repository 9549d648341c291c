"""Splitting speech and writing into sentences and clauses, as spans of the original text."""

import re

from memory.text.spans import Span

_SENTENCE = re.compile(r"\S.*?(?:[.!?]+[\"')\]]*(?=\s|$)|[。！？]|$)", re.MULTILINE)
_CLAUSE_BREAK = re.compile(r"[;,]?\s+(?=(?:and|but|so)\s+(?:i|my|we)\b)|;\s+", re.IGNORECASE)


def sentences(text: str) -> list[Span]:
    return [Span(*match.span()) for match in _SENTENCE.finditer(text)]


def clauses(text: str) -> list[Span]:
    """Spans that each make one statement or ask one question, and together cover every word."""
    found = []
    for sentence in sentences(text):
        start = sentence.start
        for match in _CLAUSE_BREAK.finditer(text, sentence.start, sentence.end):
            found.append(Span(start, match.start()))
            start = match.end()
        found.append(Span(start, sentence.end))
    return found
