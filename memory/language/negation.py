"""Whether words deny something, and what they deny."""

from memory.language.clauses import clauses
from memory.language.terms import content_terms
from memory.language.wordlists import ENGLISH


def is_negated(text: str) -> bool:
    """ "Can't wait", "not only" and the "no" of "no, I live in York" deny nothing."""
    return ENGLISH.patterns["negation"].search(_without_idioms(text)) is not None


def negated_terms(text: str) -> set[str]:
    """The stems in a negation's scope, which runs to the end of its clause or to a "but"."""
    plain = (_without_idioms(clause.of(text)) for clause in clauses(text))
    scopes = [scope for clause in plain for scope in ENGLISH.patterns["negated"].findall(clause)]
    return set(content_terms(" ".join(scopes)))


def _without_idioms(text: str) -> str:
    return ENGLISH.patterns["denies_nothing"].sub(" ", text.replace("’", "'"))
