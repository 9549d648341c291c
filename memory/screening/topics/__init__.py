"""Finding talk on off-limits topics, by keyword and by meaning."""

from memory.screening.dialogue import Line
from memory.screening.topics.following import find_topics, match_texts
from memory.screening.topics.lexicon import CATEGORIES, category_of

__all__ = ["CATEGORIES", "Line", "category_of", "find_topics", "match_texts"]
