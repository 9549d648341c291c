"""The statement that a short answer makes, read together with the PAL's question."""

import re

from consolidation.learners.builtin.lexicon import CUES, WORDS, key, rewrites, topic_words
from consolidation.learners.builtin.speech import plain, spelled_out

_LONGEST_ANSWER = 7
_YES = CUES["yes"]
_NO = CUES["no"]
_EVASION = CUES["no_answer"]
_OPENING = re.compile(
    r"^(?:(?:it|that) (?:is|would be)|just|only|mostly|mainly|probably|in|at|from|for)\s+", re.IGNORECASE
)
_SECOND_PERSON = {"your": "my", "you": "I", "yourself": "myself", "any": ""}


def full_answer(question: str, reply: str, *, is_statement: bool) -> str | None:
    """ "I live in Leeds" for "Where do you live" and "Leeds"."""
    spoken = spelled_out(reply).strip(" .!,")
    answer = plain(reply)
    echoes = not topic_words(answer)
    if echoes and (_YES.match(spoken) or _NO.match(spoken)):
        return _yes_or_no(question, agrees=bool(_YES.match(spoken)))
    if WORDS["talk_nouns"] & set(topic_words(answer)):
        return None
    if is_statement and not answer.lower().startswith(("it is ", "that is ")):
        return None
    if (
        echoes
        or len(answer.split()) > _LONGEST_ANSWER
        or _EVASION.search(answer)
        or CUES["question"].match(answer)
    ):
        return None
    while opening := _OPENING.match(answer):
        answer = answer[opening.end() :]
    answer = re.sub(r" (?:is fine|will do|works)$", "", answer)
    answer = answer.lower() if answer.lower() in WORDS["number_words"] else answer
    for template, parts in rewrites("answers", question):
        return _filled(template, {name: _first_person(part) for name, part in parts.items()}, answer)
    return None


def _yes_or_no(question: str, *, agrees: bool) -> str | None:
    for template, parts in rewrites("yes_or_no", question):
        if " or " in parts["rest"]:
            return None
        rest = re.sub(r" (?:handy|to hand|at all|yet|nearby)$", "", _first_person(parts["rest"]))
        fill = {"not": "" if agrees else "not", "do_not": "" if agrees else "do not", "rest": rest}
        return plain(template.format_map(fill))
    return None


def _filled(template: str, parts: dict[str, str], answer: str) -> str:
    said = {key(word) for word in answer.split()}
    for name in ("things", "unit"):
        if parts.get(name, "").lower() in said:
            parts[name] = ""
    if "years old" in template:
        answer = re.sub(r" years?(?: old)?$", "", answer)
    needs_article = not said & WORDS["determiners"] and key(answer.split()[-1]) in WORDS["occupations"]
    article = ("an " if answer[0].lower() in "aeiou" else "a ") if needs_article else ""
    return plain(
        template.format(answer=answer, an_answer=article + (answer.lower() if article else answer), **parts)
    )


def _first_person(text: str) -> str:
    return " ".join(_SECOND_PERSON.get(word.lower(), word) for word in text.split())
