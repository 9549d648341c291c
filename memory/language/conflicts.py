"""Whether two short statements about a person cannot both be true."""

import re
from dataclasses import dataclass

from memory.language.clauses import clauses
from memory.language.negation import is_negated
from memory.language.numbers import with_digits
from memory.language.quotations import own_words
from memory.language.terms import STOP_WORDS, fold, stem, terms, words
from memory.language.wordlists import ENGLISH

_WORDS = ENGLISH.words
_LONGEST = 400
_MOST_CLAUSES = 30
_ATTRIBUTES = {
    name.replace("_", " "): ENGLISH.compile(source) for name, source in ENGLISH.data["attributes"].items()
}
_NAMED_THING = ENGLISH.compile(
    r"^(?P<thing>favou?rite [\w ]{1,25}?|(?:\w+ )?<single_things>|personal best[\w ]{0,30}?)"
    r" (?:is|are) (?P<value>.+)"
)
_ABOUT = ENGLISH.compile(r"^(?:(?:best|older|younger|little|big|eldest|new) )?(?P<who><people>)(?:'s)?")
_ASIDE = ENGLISH.compile(r"now|currently|actually|still|just|recently|these days")
_OPPOSITES = [[frozenset(terms(side)) for side in pair] for pair in ENGLISH.data["opposites"]]
_FIGURE = re.compile(r"\d+(?:[.:]\d+)?")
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
    stated = _claims(fact)
    return any(conflict(pinned, other) for pinned in _claims(pin) for other in stated)


def read_claim(text: str) -> Claim:
    text = with_digits(fold(text[:_LONGEST]))
    text = " ".join(_ASIDE.sub("", text).split()).strip(" .!")
    text = ENGLISH.patterns["the_person"].sub("", text).strip()
    about = ""
    if match := _ABOUT.match(text):
        about, text = match["who"], text[match.end() :].strip()
    text = ENGLISH.patterns["cannot_bear"].sub("hate", text)
    said = set(words(text))
    dislikes = bool(said & _WORDS["disliking"])
    negated = is_negated(text)
    attribute, value = _attribute(text, about)
    return Claim(
        about=about,
        terms=_terms(_FIGURE.sub(" ", text)),
        numbers=tuple(_FIGURE.findall(text)),
        negated=negated != dislikes,
        liking=dislikes or bool(said & _WORDS["liking"]),
        attribute="" if negated else attribute,
        value=_terms(value) or frozenset(words(value)),
        also=ENGLISH.patterns["in_addition"].search(text) is not None,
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


def _claims(text: str) -> list[Claim]:
    text = own_words(text)
    return [read_claim(span.of(text)) for span in clauses(text)[:_MOST_CLAUSES]]


def _terms(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text) if word not in _NO_CLAIM)


def _attribute(text: str, about: str) -> tuple[str, str]:
    # Someone else's name may stand between the relation and the verb: "sister Ana lives in York".
    for predicate in (text, text.partition(" ")[2])[: 2 if about else 1]:
        for name, pattern in _ATTRIBUTES.items():
            if match := pattern.match(predicate):
                return name, match["value"]
    if (match := _NAMED_THING.match(text)) and _is_value(match["thing"], match["value"]):
        return match["thing"].replace("our", "or"), match["value"]
    return "", ""


def _is_value(thing: str, value: str) -> bool:
    """ "Car is a Fiat" says which car; "car is making a noise" does not."""
    if thing.endswith(("car", "phone", "laptop", "job", "company", "plan", "commute", "role")):
        return value.startswith(("a ", "an ", "the ")) or bool(_FIGURE.search(value))
    return True


def _denies(denial: Claim, claim: Claim) -> bool:
    """ "Has no car" denies "Has a red car", but "Doesn't drive at night" does not deny "Drives"."""
    if not denial.terms or (denial.numbers and denial.numbers != claim.numbers):
        return False
    if denial.liking != claim.liking:
        return False
    return denial.terms <= claim.terms and len(claim.terms - denial.terms) <= 2


def _numbers_differ(one: Claim, other: Claim) -> bool:
    if not one.numbers or len(one.numbers) != len(other.numbers) or set(one.numbers) == set(other.numbers):
        return False
    if one.liking or other.liking:
        return False
    shared = one.terms & other.terms
    if one.terms == other.terms:
        return bool(shared)
    nested = shared in (one.terms, other.terms)
    return len(shared) >= 2 and nested and len(one.terms ^ other.terms) <= len(shared) // 2


def _opposed(one: Claim, other: Claim) -> bool:
    for these, those in _OPPOSITES:
        if one.terms & these and other.terms & those and not (one.terms & those or other.terms & these):
            rest = (one.terms - these) ^ (other.terms - those)
            if rest <= {"want", "eat", "keep", "give", "use"}:
                return True
    return False
