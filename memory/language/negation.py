"""Whether words deny something."""

from memory.language.wordlists import ENGLISH


def is_negated(text: str) -> bool:
    """ "Can't wait", "not only" and the "no" of "no, I live in York" deny nothing."""
    without_idioms = ENGLISH.patterns["denies_nothing"].sub(" ", text.replace("’", "'"))
    return ENGLISH.patterns["negation"].search(without_idioms) is not None
