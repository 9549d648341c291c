"""The words by which to know the PAL's echo of something that was not kept."""

from collections.abc import Iterable

from memory.forgetting.mentions.signatures import Signature
from memory.language.clauses import statements
from memory.language.terms import stem
from memory.screening.note_parts import read_note
from memory.screening.wording import is_verb

_MOST_WORDS = 64


def echo_signatures_of(texts: Iterable[str]) -> list[Signature]:
    """A signature for each rare word and name in the texts."""
    units = (
        unit for text in texts for span in statements(text, is_verb) for unit in read_note(span.of(text))
    )
    found = dict.fromkeys(frozenset(map(stem, unit.words)) for unit in units if unit.distinctive)
    return [Signature(frozenset({terms})) for terms in list(found)[-_MOST_WORDS:]]
