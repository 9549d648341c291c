"""The statement that a short answer makes, read together with the PAL's question."""

import re

from consolidation.learners.builtin.lexicon import CUES, WORDS, is_known, key, rewrites, says, topic_words
from consolidation.learners.builtin.speech import plain, spelled_out
from memory.language.conflicts import with_digits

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
    if WORDS["talk_nouns"] & set(topic_words(answer)) or says("reacts", spoken):
        return None
    named = re.fullmatch(r"I am ([^\W\d]+)", answer)
    if named and re.search(r"your (?:first )?name", question) and not is_known(named[1]):
        return None if says("no_name", named[1]) else f"my name is {named[1]}"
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
    first, space, rest = answer.partition(" ")
    if first.lower().partition("-")[0] in WORDS["number_words"] or first.lower() in WORDS["determiners"]:
        answer = f"{first.lower()}{space}{rest}"
    for template, parts in rewrites("answers", question):
        if template == "I have {answer}" and not says("how_many", answer):
            return None
        if "years old" in template and not re.search(r"\d", with_digits(answer)):
            return None
        if "allergic" in template and re.search(r"(?i)hay ?fever|asthma|eczema|allerg", answer):
            return f"I have {answer}"
        return _filled(template, {name: _first_person(part) for name, part in parts.items()}, answer)
    return None


def _yes_or_no(question: str, *, agrees: bool) -> str | None:
    for template, parts in rewrites("yes_or_no", question):
        # "Do you have a favourite dish?" asks which, and a yes alone does not say.
        if " or " in parts["rest"] or (agrees and says("asks_which", parts["rest"])):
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
        answer = with_digits(re.sub(r" years?(?: old)?$", "", answer))
    needs_article = not said & WORDS["determiners"] and key(answer.split()[-1]) in WORDS["occupations"]
    article = ("an " if answer[0].lower() in "aeiou" else "a ") if needs_article else ""
    return plain(
        template.format(answer=answer, an_answer=article + (answer.lower() if article else answer), **parts)
    )


def _first_person(text: str) -> str:
    return " ".join(_SECOND_PERSON.get(word.lower(), word) for word in text.split())
