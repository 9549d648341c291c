"""What kind of thing a query asks for, and whether a turn asks or answers."""

import re

from memory.language.clauses import sentences
from memory.language.references import asks
from memory.language.terms import words
from memory.language.wordlists import ENGLISH, WordLists
from memory.search.keywords import SMALL_TALK, keywords

_LISTS = WordLists("memory.search", "questions.toml", base=ENGLISH)
WORDS, CUES = _LISTS.words, _LISTS.patterns
PHRASES: dict[str, str] = _LISTS.data["phrases"]

_LONGEST_BARE_ANSWER = 120


def has_cue(name: str, text: str) -> bool:
    return CUES[name].search(text.replace("’", "'")) is not None


def subjects(text: str) -> set[str]:
    """The keywords that are more than small talk."""
    return set(keywords(text)) - SMALL_TALK


def has_question(text: str) -> bool:
    return any(asks(sentence.of(text)) for sentence in sentences(text))


def only_asks(text: str) -> bool:
    """Whether it has a question, and tells nothing besides."""
    said = [sentence.of(text) for sentence in sentences(text)]
    return any(map(asks, said)) and not any(subjects(each) for each in said if not asks(each))


def is_bare(answer: str) -> bool:
    """Whether it is short enough to need its question."""
    return len(answer) <= _LONGEST_BARE_ANSWER


def is_an_answer(reply: str) -> bool:
    """As "Clamshells" and "No" are, and "um, let me think" is not."""
    tells = bool(subjects(reply)) or not WORDS["yes_or_no"].isdisjoint(words(reply))
    return tells and not only_asks(reply)


def wants_an_answer(message: str) -> bool:
    return has_question(message) or has_cue("reminding", message)


def without_framing(message: str) -> str:
    """ "Remind me which podcast you suggested" is about podcasts, and not about reminding or suggesting."""
    plain = message.replace("’", "'")
    for name in ("reminding", "pals_words"):
        plain = CUES[name].sub(" ", plain)
    return re.sub(" +", " ", plain).strip() if subjects(plain) else message


def speakers_asked_for(text: str) -> tuple[str, str]:
    """Both roles, with first the one whose words the text asks for."""
    return ("assistant", "user") if has_cue("pals_words", text) else ("user", "assistant")
