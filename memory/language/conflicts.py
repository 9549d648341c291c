"""Whether two short statements about a person cannot both be true."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from memory.language.clauses import clauses
from memory.language.dates import find_dates
from memory.language.negation import is_negated
from memory.language.numbers import with_digits
from memory.language.quotations import own_words
from memory.language.terms import STOP_WORDS, content_terms, fold, stem, terms, words
from memory.language.wordlists import ENGLISH
from memory.text.spans import Span, blank

_WORDS = ENGLISH.words
_CUES = ENGLISH.patterns
_LONGEST = 400
_MOST_CLAUSES = 30
_ATTRIBUTES = {name: ENGLISH.compile(source) for name, source in ENGLISH.data["attributes"].items()}
_OPPOSITES = [[frozenset(terms(side)) for side in pair] for pair in ENGLISH.data["opposites"]]
_FIGURE = re.compile(r"\d+(?:[.:]\d+)?")
_HOW_OFTEN = frozenset(terms(" ".join(_WORDS["times"] | _WORDS["units"] | {"every", "daily", "twice"})))
_NO_CLAIM = STOP_WORDS | _WORDS["light"] | _WORDS["negations"] | _WORDS["liking"] | _WORDS["disliking"]


@dataclass(frozen=True)
class Claim:
    """What a statement says, whether it is worded "I live in Leeds" or "Lives in Leeds"."""

    about: str
    """Empty for the person; otherwise "sister", "dog"."""
    terms: frozenset[str]
    numbers: tuple[str, ...]
    negated: bool
    liking: bool
    attribute: str
    """Named only when a person has one at a time, such as "employer"."""
    value: frozenset[str]
    also: bool


def contradicts(pin: str, fact: str) -> bool:
    return any_conflict(claims_of(pin), claims_of(fact))


def any_conflict(claims: Sequence[Claim], others: Sequence[Claim]) -> bool:
    return any(conflict(claim, other) for claim in claims for other in others)


def is_about(text: str, other: str, subject: str) -> bool:
    """Whether the text is about the same person or pet as another, which is about `subject`."""
    # A quotation may say only "she" of its subject.
    if not set(content_terms(subject)) <= set(content_terms(text)):
        return False
    # Sister Ana and sister Bea may live in different towns.
    relation = read_claim(own_words(text)).about
    names = re.findall(rf"(?i:\b{re.escape(relation)}),? (\w+)", f"{text}\n{other}") if relation else []
    return len(set(filter(str.istitle, names))) < 2


def conflict_keys(claim: Claim) -> set[str]:
    """Two claims that conflict have one of these in common, so that few pairs of many need comparing."""
    opposed = (f"opposites {n}" for n, sides in enumerate(_OPPOSITES) if any(claim.terms & s for s in sides))
    return {*claim.terms, *opposed, *([f"attribute {claim.attribute}"] if claim.attribute else [])}


def ended_claims(text: str) -> list[Claim]:
    """What the text says is over: the "playing tennis" of "I stopped playing tennis in May"."""
    text = own_words(text)
    text = blank(text, [Span(day.start, day.end) for day in find_dates(text)])
    parts = (_CUES["is_over"].subn(" ", span.of(text)) for span in clauses(text)[:_MOST_CLAUSES])
    claims = (read_claim(rest) for rest, cues in parts if cues)
    return [claim for claim in claims if claim.terms and not claim.negated]


def is_ended_by(claim: Claim, ended: Claim) -> bool:
    return claim.about == ended.about and not claim.negated and ended.terms <= claim.terms


def read_claim(text: str) -> Claim:
    text = fold(text[:_LONGEST])
    also = _CUES["in_addition"].search(text) is not None
    text = " ".join(_CUES["aside"].sub("", with_digits(text)).split()).strip(" .!")
    text = _CUES["the_person"].sub("", text).strip()
    about = ""
    if match := _CUES["about"].match(text):
        about, text = match["who"], text[match.end() :].strip()
    text = _CUES["cannot_bear"].sub("hate", text)
    said = set(words(text))
    dislikes = bool(said & _WORDS["disliking"])
    negated = is_negated(text)
    attribute, value = _attribute(text, about)
    return Claim(
        about=about,
        terms=_terms(_FIGURE.sub(" ", _CUES["negation"].sub("", text))),
        numbers=tuple(_FIGURE.findall(text)),
        negated=negated != dislikes,
        liking=dislikes or bool(said & _WORDS["liking"]),
        attribute="" if negated else attribute,
        value=_terms(value) or frozenset(words(value)),
        also=also,
    )


def conflict(one: Claim, other: Claim) -> bool:
    if one.about != other.about:
        return False
    if one.negated != other.negated:
        return _denies(one, other) if one.negated else _denies(other, one)
    if one.negated or one.also or other.also:
        return False
    if one.attribute and one.attribute == other.attribute:
        return not (one.value <= other.value or other.value <= one.value)
    return _numbers_differ(one, other) or _opposed(one, other) or _opposed(other, one)


# An import compares each of a person's facts with all the others.
@lru_cache(maxsize=4096)
def claims_of(text: str) -> list[Claim]:
    text = own_words(text)
    claims = [read_claim(span.of(text)) for span in clauses(text)[:_MOST_CLAUSES]]
    # In "I have a second job, I work at the cinema", the cinema is an addition too.
    return claims[:1] + [replace(claim, also=claim.also or last.also) for last, claim in pairwise(claims)]


def _terms(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text) if word not in _NO_CLAIM)


def _attribute(text: str, about: str) -> tuple[str, str]:
    # Someone else's name may stand between the relation and the verb: "sister Ana lives in York".
    for predicate in (text, text.partition(" ")[2])[: 2 if about else 1]:
        for name, pattern in _ATTRIBUTES.items():
            if match := pattern.match(predicate):
                return name, match["value"]
    if match := _CUES["named_thing"].match(text):
        return match["thing"].replace("our", "or"), match["value"]
    return "", ""


def _denies(denial: Claim, claim: Claim) -> bool:
    """ "Has no car" denies "Has a red car", but "Doesn't drive at night" does not deny "Drives"."""
    if not denial.terms or denial.liking != claim.liking or denial.numbers not in ((), claim.numbers):
        return False
    return denial.terms <= claim.terms and len(claim.terms - denial.terms - _HOW_OFTEN) <= 2


def _numbers_differ(one: Claim, other: Claim) -> bool:
    if len(one.numbers) != len(other.numbers) or set(one.numbers) == set(other.numbers):
        return False
    shared = frozenset() if one.liking or other.liking else one.terms & other.terms
    if one.terms == other.terms:
        return bool(shared)
    nested = shared in (one.terms, other.terms)
    return len(shared) >= 2 and nested and len(one.terms ^ other.terms) <= len(shared) // 2


def _opposed(one: Claim, other: Claim) -> bool:
    """Whether they differ only in a pair of opposites."""
    differing = (one.terms ^ other.terms) - {"want", "eat", "keep", "give", "use"}
    mine, theirs = differing & one.terms, differing & other.terms
    return bool(mine and theirs) and any(mine <= these and theirs <= those for these, those in _OPPOSITES)
