"""Whether a statement leans on the one before it."""

from memory.language.terms import words
from memory.language.wordlists import ENGLISH

_SKIPPED = ENGLISH.words["openers"] | {"and", "but", "so", "plus", "just", "wow", "really"}


def changes_subject(text: str) -> bool:
    return ENGLISH.patterns["new_subject"].search(" ".join(words(text[:60])[:5])) is not None


def refers_back(text: str) -> bool:
    """Whether a clause opens by pointing at what was just said: "It started last May"."""
    said = [word.partition("'")[0] for word in words(ENGLISH.patterns["empty_pronoun"].sub("", text[:200]))]
    said = [word for word in said if word not in _SKIPPED]
    if not said or changes_subject(text):
        return False
    opening = said if len(said) <= 9 else said[:5]
    return said[0] in ENGLISH.words["pointing_openers"] or not ENGLISH.words["pronouns"].isdisjoint(opening)
