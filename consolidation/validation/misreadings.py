"""Ways in which an English note can have the person's words and still not their meaning."""

import re

from consolidation.validation.evidence import Evidence
from consolidation.validation.grounding import shares_a_word
from consolidation.validation.vocabulary import entries, key, keys, listed_keys, says, tokens

_CLAUSE_END = re.compile(r"[,;:.!?\n—–]|\b(?:but|and|so|because|though|although|since|when)\b", re.IGNORECASE)
_TURNABOUT = re.compile(r"\b(?:but|actually|really|in fact)\b", re.IGNORECASE)
_NEGATION_REACH = 4


def is_misread(note: str, subject: str, evidence: Evidence) -> bool:
    return (
        _drops_a_negation(note, evidence)
        or _adds_a_negation(note, evidence)
        or _takes_no_for_yes(note, evidence)
        or _is_make_believe(note, evidence)
        or (not subject and _is_about_someone_else(note, evidence))
    )


def _drops_a_negation(note: str, evidence: Evidence) -> bool:
    if says(note, "negators", "negative") or says(evidence.sentences, "not_negations"):
        return False
    # In "I don't like it" only the framing is the person's own.
    claims = (keys(note) - listed_keys("framing")) & keys(evidence.sentences) or keys(note)
    denied: set[str] = set()
    affirmed: set[str] = set()
    for clause in _CLAUSE_END.split(evidence.sentences):
        reach = 0
        for word in tokens(clause):
            (denied if reach > 0 else affirmed).add(key(word))
            if key(word) in listed_keys("negators"):
                reach = _NEGATION_REACH
            else:
                reach = 0 if word in entries("first_person") else reach - 1
    return bool(claims & denied) and not claims & affirmed


def _adds_a_negation(note: str, evidence: Evidence) -> bool:
    said = f"{evidence.sentences}\n{evidence.question}\n{evidence.pal_quoted}"
    # A word that the note repeats is not what its "not" stands for: "allergic" is not "not allergic".
    repeated = keys(note)
    others = " ".join(word for word in tokens(said) if key(word) not in repeated)
    return says(note, "negators") and not says(said, "negators") and not says(others, "negative")


def _takes_no_for_yes(note: str, evidence: Evidence) -> bool:
    opening = tokens(evidence.quoted)[:1]
    if not evidence.question or not opening or opening[0] not in entries("no"):
        return False
    return not shares_a_word(note, evidence.sentences) and not says(note, "negators", "negative")


def says_it_helped(note: str, evidence: Evidence) -> bool:
    """Whether the person tells what came of the PAL's words, and the note tells it the same way."""
    verdicts = [clause for clause in _CLAUSE_END.split(evidence.sentences) if says(clause, "uptake")]
    return any(not says(clause, "negators") or says(note, "negators") for clause in verdicts)


def _is_make_believe(note: str, evidence: Evidence) -> bool:
    if says(note, "make_believe") or keys(note) & keys("wish want would story dream"):
        return False
    return all(says(_TURNABOUT.split(lead_in)[-1], "make_believe") for lead_in in evidence.lead_ins)


def _is_about_someone_else(note: str, evidence: Evidence) -> bool:
    """ "My uncle keeps goats" is not a note that the person keeps goats."""
    if keys(note) & listed_keys("people") or says(evidence.sentences, "first_person", "reporting"):
        return False
    words = tokens(evidence.sentences)
    return len(words) > 2 and words[0] in ("my", "our") and key(words[1]) in listed_keys("people")
