"""What a group's store may learn. When in doubt it learns nothing, since every member will be told."""

from collections.abc import Sequence

from consolidation.learners.builtin.lexicon import WORDS, says
from consolidation.learners.builtin.notes import Clause
from memory.language.terms import words

_OF_THE_GROUP = frozenset({"teacher", "tutor", "professor", "coach", "trainer", "client", "manager"})
_HOUSEHOLD = WORDS["people"] - _OF_THE_GROUP


def shared_clauses(clauses: Sequence[Clause]) -> list[Clause]:
    shared = []
    household_turn = None
    for clause in clauses:
        if _HOUSEHOLD & set(words(clause.text)):
            household_turn = clause.citation.position
        elif _concerns_the_group(clause, we_is_unclear=household_turn == clause.citation.position):
            shared.append(clause)
    return shared


def _concerns_the_group(clause: Clause, *, we_is_unclear: bool) -> bool:
    statement = clause.statement
    if statement is None or says("private", clause.citation.quote) or says("private", clause.text):
        return False
    if says("the_group", statement.text) and not we_is_unclear and not says("household_matter", clause.text):
        return True
    # After "my parents…", "we" may be the family; and "the test" may be a medical one.
    is_impersonal = statement.who == "thing" or says("the_group", statement.text)
    return is_impersonal and says("group_work", clause.text)
