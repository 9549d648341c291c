"""A summary's text. Each "Talked about" is stored as its own sentence, so it can be forgotten alone."""

from collections.abc import Iterable
from itertools import groupby

_OPENING = "Talked about "


def topic_sentence(topic: str) -> str:
    return f"{_OPENING}{topic}."


def join_sentences(sentences: Iterable[str]) -> str:
    """As one text, with each run of topics as "Talked about A, B and C"."""
    parts = []
    for are_topics, run in groupby(sentences, key=is_topic):
        if are_topics:
            *others, last = map(topic_of, run)
            parts.append(topic_sentence(f"{', '.join(others)} and {last}" if others else last))
        else:
            parts += run
    return " ".join(parts)


def is_topic(sentence: str) -> bool:
    return sentence.startswith(_OPENING) and len(sentence.split()) <= 6 and " and " not in sentence


def topic_of(sentence: str) -> str:
    """What a topic sentence names. Any other sentence comes back as it is."""
    return sentence.removeprefix(_OPENING).removesuffix(".") if is_topic(sentence) else sentence
