"""The numbers that grammar alone rules out, however well they would fit a series."""

import re
from itertools import pairwise

from consolidation.learners.builtin.english import WORDS, is_past, is_topical, parts_of_speech, tokens
from consolidation.learners.builtin.readings.candidates import Candidate
from consolidation.learners.builtin.readings.wording import CLASSES
from memory.language.quantities import find_quantities

_SUM = re.compile(r"\d ?[-+*/×÷x] ?[£$€]?[\d.]+ ?=")
_OPENS_A_PROBLEM = ("a", "an", "one", "each", "if")
_SUBJECT_REACH = 9


def is_ruled_out(candidate: Candidate) -> bool:
    checks = (_is_worked_out, _is_a_guess, _is_a_change, _is_said_of_another, _is_asked_of_another)
    return any(check(candidate) for check in checks)


def _is_worked_out(candidate: Candidate) -> bool:
    """As in "12 x 7 = 84", or the answer in kilos to "A crate weighs 42 kg"."""
    told = [each for each in candidate.questions if not each.asks] if _asked_impersonally(candidate) else []
    problems = (each.text for each in told if each.text.lower().partition(" ")[0] in _OPENS_A_PROBLEM)
    units = {quantity.unit for text in problems for quantity in find_quantities(text) if quantity.unit}
    return candidate.quantity.unit in units or _SUM.search(candidate.clause) is not None


def _asked_impersonally(candidate: Candidate) -> bool:
    question = candidate.question if candidate.is_answer else None
    return question is not None and not question.has("second_person")


def _is_a_guess(candidate: Candidate) -> bool:
    """As in "six or seven"."""
    span, clause = candidate.quantity.span, candidate.clause
    others = (each.span for each in find_quantities(clause) if each.span != span)
    gaps = (clause[min(span, other).end : max(span, other).start] for other in others)
    return any(gap in (" or ", " or a ", " or an ") for gap in gaps)


def _is_a_change(candidate: Candidate) -> bool:
    """Or where one started: "by 2", "up 2 to 53", "from 84"."""
    before, after = candidate.before.lower(), tokens(candidate.after)[:1]
    by_so_much = before.endswith(" up ") and after in (["to"], ["since"], ["from"], ["on"])
    return by_so_much or before.endswith((" by ", " from ", " down ", "went up ", "gone up "))


def _is_said_of_another(candidate: Candidate) -> bool:
    """Whether the last person who acts or owns before it in its sentence is someone else."""
    lead, phrase = map(tokens, candidate.lead_and_phrase)
    # "And got 122" has the subject of what came before.
    said = [*lead * any(map(is_past, phrase[:2])), *phrase][-_SUBJECT_REACH:]
    for at in reversed(range(len(said))):
        word, following = said[at].removesuffix("'s"), [*said, ""][at + 1]
        if word in CLASSES["own"]:
            return False
        owns = word == "her" and "NOUN" in parts_of_speech(following) and said[-1] != "to"
        is_kin = word in WORDS["relations"] and WORDS["prepositions"].isdisjoint(said[max(0, at - 2) : at])
        is_name = not parts_of_speech(word) and is_topical(word) and word not in CLASSES["lately"]
        is_name = is_name and word.title() in candidate.clause
        if word in ("he", "she", "his") or owns or is_kin or (is_name and following in CLASSES["feats"]):
            return True
    return False


def _is_asked_of_another(candidate: Candidate) -> bool:
    asked = tokens(candidate.question.text) if candidate.question and candidate.is_answer else []
    kin = (word.removesuffix("'s") for opener, word in pairwise(asked) if opener == "your")
    return "you" not in asked and not WORDS["relations"].isdisjoint(kin)
