"""Whether two short statements about a person cannot both be true."""

from memory.text.terms import content_terms


def contradicts(pin: str, fact: str) -> bool:
    first, second = set(content_terms(pin)), set(content_terms(fact))
    differing = first ^ second
    return len(first & second) >= 2 and len(differing) == 2 and all(term.isdigit() for term in differing)
