"""How a sentence stands to its neighbours: whether it leans on the one before, or awaits an answer."""

from memory.language.terms import words
from memory.language.wordlists import ENGLISH

_SKIPPED = ENGLISH.words["openers"] | {"and", "but", "so", "plus", "just", "wow", "really"}


def changes_subject(text: str) -> bool:
    return ENGLISH.patterns["new_subject"].search(" ".join(words(text[:60])[:5])) is not None


def asks(sentence: str) -> bool:
    """Speech to text may leave the question mark out, and "Tell me where you work" has none."""
    said = [word for word in words(sentence[:200]) if word not in _SKIPPED]
    if sentence.endswith("?") or ENGLISH.patterns["tell_me"].search(" ".join(said)):
        return True
    opening = ENGLISH.words["question_words"] | ENGLISH.words["auxiliaries"]
    return sentence[-1:].isalnum() and not opening.isdisjoint(said[:1])


def refers_back(text: str) -> bool:
    """Whether a clause opens by pointing at what was just said: "It started last May"."""
    said = [word.partition("'")[0] for word in words(ENGLISH.patterns["empty_pronoun"].sub("", text[:200]))]
    said = [word for word in said if word not in _SKIPPED]
    if not said or changes_subject(text):
        return False
    opening = said if len(said) <= 9 else said[:5]
    return said[0] in ENGLISH.words["pointing_openers"] or not ENGLISH.words["pronouns"].isdisjoint(opening)
