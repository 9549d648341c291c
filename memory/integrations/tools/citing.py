"""Finding the person's words behind a fact that the PAL asks to keep."""

import re
from collections.abc import Iterator, Sequence

from memory.language.clauses import sentences
from memory.language.terms import content_terms
from memory.models import Turn
from memory.text.spans import Span

_WORD = re.compile(r"\w+")
# A model writes "The user keeps bees" where the person said "I keep bees".
_FRAME = frozenset(content_terms("user person"))

Citation = tuple[Turn, Span]


def find_citation(turns: Sequence[Turn], fact: str, quote: str) -> Citation | None:
    """The quote if it was said, or else the sentence that says most of the fact. Later turns come first."""
    own = [turn for turn in reversed(turns) if turn.role == Turn.Role.USER and not turn.expired]
    return next(_quoted(own, quote), None) or _closest(own, fact)


def _quoted(turns: Sequence[Turn], quote: str) -> Iterator[Citation]:
    """Word for word, in any case and punctuation."""
    wanted = " ".join(word.casefold() for word in _WORD.findall(quote))
    for turn in turns if content_terms(quote) else ():
        words = list(_WORD.finditer(turn.learnable_text))
        said = f" {' '.join(word[0].casefold() for word in words)} "
        if (place := said.find(f" {wanted} ")) >= 0:
            first = said.count(" ", 0, place)
            yield turn, Span(words[first].start(), words[first + wanted.count(" ")].end())


def _closest(turns: Sequence[Turn], fact: str) -> Citation | None:
    stated = set(content_terms(fact)) - _FRAME
    best, most = None, len(stated) // 2
    for turn in turns:
        text = turn.learnable_text
        for span in sentences(text):
            if (shared := len(stated.intersection(content_terms(span.of(text))))) > most:
                best, most = (turn, span), shared
    return best
