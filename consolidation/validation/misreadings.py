"""Ways in which an English note can have the person's words and still not their meaning."""

import re

from consolidation.validation.evidence import Evidence
from consolidation.validation.grounding import among, shares_a_word
from consolidation.validation.vocabulary import entries, key, keys, listed_keys, rarity, says, tokens

_CLAUSE_END = re.compile(r"[,;:.!?\n—–]|\b(?:but|and|so|because|though|although|since|when)\b", re.IGNORECASE)
_TURNABOUT = re.compile(r"\b(?:but|actually|really|in fact)\b", re.IGNORECASE)
_CEASED = re.compile(r"\b(?:used to|quit|stopped|gave up|given up)\b", re.IGNORECASE)
_IN_THE_PAST = re.compile(r"\b(?:\w+ed|was|were|had|former|once)\b", re.IGNORECASE)
_NEGATION_REACH = 4
_RARE = 3


def is_misread(note: str, subject: str, evidence: Evidence) -> bool:
    return (
        _drops_a_negation(note, evidence)
        or _adds_a_negation(note, evidence)
        or _takes_no_for_yes(note, evidence)
        or _swaps_a_word(note, evidence)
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
    said = evidence.sentences if _IN_THE_PAST.search(note) else _CEASED.sub("not", evidence.sentences)
    for clause in _CLAUSE_END.split(said):
        reach = 0
        for word in tokens(clause):
            (denied if reach > 0 else affirmed).add(key(word))
            if key(word) in listed_keys("negators"):
                reach = _NEGATION_REACH
            else:
                reach = 0 if word in (*entries("first_person"), "without") else reach - 1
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


def _swaps_a_word(note: str, evidence: Evidence) -> bool:
    """Whether a rare word stands where the person said another: "viola" for "violin"."""
    said = keys(f"{evidence.nearby}\n{evidence.pal_nearby}") | listed_keys("framing")
    spoken = {(before, after) for before, _, after in _in_context(evidence.quoted)}
    return any(
        (before, after) in spoken and rarity(word) >= _RARE and not among(key(word), said)
        for before, word, after in _in_context(note)
        if before and not key(word).isdecimal()
    )


def _in_context(text: str) -> list[tuple[str, str, str]]:
    words = ["", *tokens(text), ""]
    return [(key(words[at - 1]), words[at], key(words[at + 1])) for at in range(1, len(words) - 1)]


def only_repeats(known: str, evidence: Evidence) -> bool:
    """Whether the person says a known fact again and nothing more, which is no reason to retire it."""
    if says(evidence.sentences, "negators") != says(known, "negators") or _CEASED.search(evidence.sentences):
        return False
    same_tense = bool(_IN_THE_PAST.search(evidence.sentences)) == bool(_IN_THE_PAST.search(known))
    added = keys(evidence.sentences) - keys(known) - keys("still")
    return same_tense and shares_a_word(known, evidence.sentences) and not added


def is_only_a_question(evidence: Evidence) -> bool:
    """ "Is Leeds nice?" tells nothing of the person, unlike "Is Leeds near my school?"."""
    asked = all(sentence.rstrip().endswith("?") for sentence in evidence.sentences.splitlines())
    personal = says(evidence.sentences, "first_person") or {"my", "our"} & set(tokens(evidence.sentences))
    return asked and not personal and not evidence.question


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
