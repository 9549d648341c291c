"""The person's name: the facts that give it, and the one on their participant record."""

import re
from collections.abc import Iterable
from typing import Any

from memory.language.conflicts import read_claim
from memory.models import Basis, Store

NAME_ATTRIBUTES = ("name", "nickname")
# Reading a claim is too slow to do for every fact of a context.
_MAY_GIVE_A_NAME = re.compile(r"name|call|\bby\b|addressed", re.IGNORECASE)


def gives_name(fact: Any) -> bool:
    """Whether a fact, or a row of one, says what the person themselves is called."""
    if fact.subject or fact.attribute:
        return not fact.subject and fact.attribute in NAME_ATTRIBUTES
    if not _MAY_GIVE_A_NAME.search(fact.text):
        return False
    claim = read_claim(fact.text)
    return not claim.about and claim.attribute in NAME_ATTRIBUTES


def recorded_name(store: Store, served_facts: Iterable[Any]) -> str:
    """The participant's name, unless it is withheld or the person has given a name of their own."""
    if store.participant is None or not store.participant.name or store.name_withheld:
        return ""
    own = any(fact.basis != Basis.OBSERVED and gives_name(fact) for fact in served_facts)
    return "" if own else store.participant.name
