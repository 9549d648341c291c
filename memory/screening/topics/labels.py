"""What a PAL is told in place of an off-limits topic, when nobody has chosen a label."""

from memory.language.note_words import is_verb
from memory.language.terms import words
from memory.language.wordlists import ENGLISH
from memory.screening.topics import match_texts
from memory.screening.topics.lexicon import CATEGORIES, KeywordMatch, TokenizedText, known_as, lexicon

NEUTRAL = "a private matter"
# Naming these tells the PAL what to steer around, and is no secret.
_PLAIN = frozenset({*CATEGORIES, "divorce", "ex", "weight", "pay"})
_INTIMATE = ("health", "sex and relationships", "legal trouble")
_LONGEST_NAME = 6


def new_label(topic: str) -> str:
    """As `label_for`, and by meaning too, which takes too long for every context."""
    is_intimate = known_as(topic) not in _PLAIN and match_texts(_INTIMATE, [topic])[0]
    return NEUTRAL if is_intimate else label_for(topic)


def label_for(topic: str) -> str:
    """The topic itself, unless it states something or names a private particular, such as a diagnosis."""
    if known_as(topic) in _PLAIN:
        return topic
    said, tokens = words(topic), TokenizedText(topic)
    opens_with_verb = len(said) > 1 and is_verb(said[0]) and not said[0].endswith("ing")
    states = (
        opens_with_verb or len(said) > _LONGEST_NAME or not ENGLISH.words["subjects"].isdisjoint(said[:1])
    )
    private = any(lexicon(name).match_level(tokens) is KeywordMatch.SURE for name in CATEGORIES)
    return NEUTRAL if states or private else topic
