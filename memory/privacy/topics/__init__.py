"""Finding talk on off-limits topics."""

from collections.abc import Sequence

from memory.privacy.dialogue import Line, tidy
from memory.text.clauses import clauses
from memory.text.spans import Span
from memory.text.terms import content_terms

CATEGORIES = ("health", "money", "religion", "politics", "sex and relationships", "legal trouble")


def category_of(topic: str) -> str | None:
    return topic.lower() if topic.lower() in CATEGORIES else None


def match_texts(topics: Sequence[str], texts: Sequence[str]) -> list[bool]:
    wanted = [terms for topic in topics if (terms := set(content_terms(topic)))]
    return [any(terms <= set(content_terms(text)) for terms in wanted) for text in texts]


def find_topics(topics: Sequence[str], lines: Sequence[Line]) -> dict[int, list[Span]]:
    return tidy(
        {
            index: [span for span in clauses(text) if match_texts(topics, [span.of(text)])[0]]
            for index, (_, text) in enumerate(lines)
        }
    )
