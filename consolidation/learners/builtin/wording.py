"""Turning what someone said into a note about them, in their own words as far as grammar allows."""

import re

from consolidation.learners.builtin.grammar import Statement
from consolidation.learners.builtin.lexicon import LISTS, WORDS, is_adverb, is_known, is_past_form, key

_THIRD_PERSON = {"am": "is", "are": "is", "were": "was", "have": "has", "do": "does", "go": "goes"}
_UNCHANGED = WORDS["modals"] | {"is", "was", "has", "had", "did", "does"}
_THEY = {
    "my": "their",
    "our": "their",
    "me": "them",
    "us": "them",
    "mine": "theirs",
    "ours": "theirs",
    "myself": "themselves",
    "ourselves": "themselves",
    "i": "they",
    "we": "they",
}
_FIRST_PERSON = re.compile(rf"(?<![\w/-])(?:{'|'.join(_THEY)})(?![\w/-]|\.\w)", re.IGNORECASE)
_AGREEMENT = re.compile(r"\b(they(?: \w+ly| just| also| still)?) (am|was)\b")
_NEGATION = re.compile(
    r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should|can|will) not\b", re.IGNORECASE
)
_CONTRACTED = {"can": "can't", "will": "won't"}
_ROMAN_ONE = re.compile(r"(?:War|Part|Type|Phase|Level|Volume) $")
_PLACE_OR_NAME = re.compile(
    r"\b((?:[Ll]ives? in|[Mm]oved to|[Ii]s from|[Bb]ased in|[Gg]rew up in|[Ww]orks? (?:at|for)) )([a-z]+)\b"
)
_NAME = re.compile(
    r"\b((?:[Nn]ame is|[Ii]s called|named|[Gg]oes by|(?<=\w )called(?= \w+$)) )([a-z]+(?: [a-z]+)?)$"
)
_RELATIVE = LISTS.compile(r"(^<people> |speaks (?:\w+ and )?|learning )([a-z]+)(?!')")
_CALENDAR_WORD = re.compile(rf"\b(?:{'|'.join(WORDS['weekdays'])})s?\b")


def note(statement: Statement, *, dated: bool = False) -> str:
    """ "Works at the library", "Sister lives in York". `dated` keeps a date that will not go stale."""
    verbs = [word for word in statement.verbs if word not in WORDS["padding"] and word not in ("just", "now")]
    rest = f"{statement.rest} {statement.date_words if dated else ''}"
    if statement.who != "self":
        subject = re.sub(r"^(?:my|our) ", "", statement.subject, flags=re.IGNORECASE)
        return sentence(f"{subject} {' '.join(verbs)} {rest}")
    if statement.subject.lower() == "we" and statement.verb == "be":
        return sentence(f"they {' '.join(verbs)} {rest}")
    return sentence(f"{' '.join(conjugated(verbs, past=statement.tense == 'past'))} {rest}")


def heading(statement: Statement) -> str:
    """A note for the timeline, where "Flying to Lisbon" reads better than "Is flying to Lisbon"."""
    text = note(statement)
    return sentence(text[3:]) if statement.who == "self" and text.startswith("Is ") else text


def reported(statement: Statement) -> str:
    return sentence(f"said {mid_sentence(statement.text)} {statement.date_words}")


def mid_sentence(text: str) -> str:
    """The text without the capital that only its place at the start gave it."""
    first = text.partition(" ")[0]
    return text[0].lower() + text[1:] if first.istitle() and first != "I" and is_known(key(first)) else text


def sentence(text: str) -> str:
    """The text in the third person, with a capital and without padding."""
    words = [word for word in text.split() if word not in WORDS["padding"]]
    text = _FIRST_PERSON.sub(_as_they, " ".join(words)).strip(" ,;:-")
    text = _AGREEMENT.sub(lambda match: f"{match[1]} {'are' if match[2] == 'am' else 'were'}", text)
    text = _NEGATION.sub(lambda match: _CONTRACTED.get(match[1].lower(), f"{match[1]}n't"), text)
    text = _CALENDAR_WORD.sub(lambda match: match[0].capitalize(), text)
    text = _PLACE_OR_NAME.sub(
        lambda match: match[1] + (match[2] if is_known(match[2]) else match[2].title()), text
    )
    text = _NAME.sub(lambda match: match[1] + match[2].title(), text)
    text = _RELATIVE.sub(
        lambda match: match[1] + (match[2] if is_known(match[2]) else match[2].title()), text
    )
    if text.count("(") > text.count(")"):
        text = text.rpartition("(")[0].rstrip()
    keeps_case = text[1:2].isupper()
    return text if keeps_case else text[:1].upper() + text[1:]


def _as_they(match: re.Match[str]) -> str:
    word, before = match[0], match.string[max(0, match.start() - 8) : match.start()]
    is_name = word in ("US", "ME") or (word != "I" and word[0].isupper() and match.start() > 0)
    return word if is_name or (word == "I" and _ROMAN_ONE.search(before)) else _THEY.get(word.lower(), word)


def conjugated(verbs: list[str], *, past: bool) -> list[str]:
    for index, word in enumerate(verbs):
        if not is_adverb(word) and word not in ("no", "longer", "kind", "sort", "of"):
            unchanged = word in _UNCHANGED or (word not in _THIRD_PERSON and (past or is_past_form(word)))
            return [*verbs[:index], word if unchanged else _with_s(word), *verbs[index + 1 :]]
    return verbs


def _with_s(verb: str) -> str:
    if verb in _THIRD_PERSON:
        return _THIRD_PERSON[verb]
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else f"{verb}s"
