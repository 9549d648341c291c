"""Writing a plain statement as a note in the third person. Anything less than plain gets none."""

import re
from itertools import pairwise

from lemminflect import getInflection

from consolidation.learners.builtin import english
from consolidation.learners.builtin.english import LISTS, WORDS, tokens, verb_of
from memory.language.negation import is_negated
from memory.language.numbers import with_digits
from memory.language.terms import STOP_WORDS

_LONGEST = 12
_ANSWERS = [(LISTS.compile(question), note) for question, note in LISTS.data["answers"].items()]
_IMPLIES = [(LISTS.compile(news), note) for news, note in LISTS.data["implies"].items()]
_CONTRACTED = {"m": "am", "re": "are", "ve": "have", "ll": "will"}
_NOT_PLAIN = WORDS["first_person"] | WORDS["second_person"] | WORDS["pointers"] | WORDS["subordinators"]
_ASIDE = re.compile(r",(?!\d)|[;?()\"“—–…]|: |\.\.| - |--| as (?!an? |well$)")
_NOW = re.compile(r"(?i)^(?:these days|nowadays|now) |(?<!\bright)(?<!\bfor)(?<!\bby) (?:now|these days)$")
_ADVERBS = re.compile(r"(?:(?:also|still|really|usually|often|always|never|only|just|recently|mostly) )*")
_OCCASION = re.compile(r"(?:Has|Got) (?:an? |this |their )?(?!to |been )(.+)|(.+?)(?: is|'s)|Is (\w+ing .+)")


def plain_note(text: str, *, speaker: str = "i") -> str | None:
    """ "Lives in Leeds" for "I live in Leeds", and "Sister is a vet" for "My sister is a vet"."""
    text = _NOW.sub("", text.replace("’", "'").rstrip(".! "))
    text = re.sub(
        r"(?i)^(i(?=m |ve |')|we(?='))'?(m|re|ve|ll)\b", lambda m: f"{m[1]} {_CONTRACTED[m[2].lower()]}", text
    )
    first, _, rest = text.partition(" ")
    words = tokens(rest)
    # The "play" of "I sing and play guitar" would be left in the first person.
    second_verb = any(word == "and" and verb_of(after) == after for word, after in pairwise(words))
    if len(words) > _LONGEST or _ASIDE.search(text) or second_verb or _NOT_PLAIN & set(words) - {"my"}:
        return None
    has_verb = any(word in WORDS["auxiliaries"] or verb_of(word) not in ("", word) for word in words[1:4])
    is_theirs = first.lower() == {"i": "my", "we": "our"}[speaker] and has_verb
    note = _in_third_person(rest) if first.lower() == speaker else rest if is_theirs else ""
    if (
        (len(note) < 6 and note.isalpha())
        or not english.topic_terms(note)
        or tokens(note)[-1] in STOP_WORDS - {"is", "too", "more"}
    ):
        return None
    note = re.sub(r"(ives in|from|called|named|peaks) ([a-z]+)$", lambda m: f"{m[1]} {_as_name(m[2])}", note)
    return _capitalised(re.sub(r"(?i)\bmy\b", "their", note))


def occasion_note(note: str) -> str:
    """ "Board meeting" for "Has a board meeting", whose date has been taken out."""
    match = _OCCASION.fullmatch(note)
    return _capitalised(match[1] or match[2] or match[3]) if match else note


def answer_note(question: str, answer: str) -> str | None:
    """For a bare answer to a question that leaves one blank, as "Leeds" does "Where do you live?"."""
    answer = with_digits(re.sub(r"(?i)^(?:in|at|from) ", "", answer.rstrip(".! ")))
    is_bare = (
        0 < len(tokens(answer)) <= 3 and all(map(english.is_topical, tokens(answer))) and "," not in answer
    )
    for pattern, note in _ANSWERS if is_bare else ():
        if (match := pattern.search(question.replace("’", "'"))) and (
            answer.isdecimal() or "old" not in note
        ):
            return _capitalised(note.format(_as_name(answer), **match.groupdict()))
    return None


def implied_note(news: str) -> str | None:
    """ "Lives in Cardiff" for "We moved to Cardiff", whose date has been taken out."""
    for pattern, note in _IMPLIES:
        if (match := pattern.match(news.rstrip(".! "))) and not re.match("an? |my |our ", match["place"]):
            return note.format(_as_name(match["place"]))
    return None


def name_note(text: str) -> str | None:
    """For words that give the person's name, and only one."""
    said = re.findall(r"[^\W\d_][\w'-]*", text.replace("’", "'").replace("by the way", ""))
    places = [at for at, word in enumerate(said) if tokens(word)[0] not in WORDS["around_a_name"]]
    if not 0 < len(places) <= 3 or places[-1] - places[0] >= len(places) or is_negated(text):
        return None
    lead = "Name is" if {"call", "calls", "by"}.isdisjoint(map(str.lower, said)) else "Goes by"
    return " ".join([lead, *(_capitalised(said[at]) for at in places)])


def subject_of(text: str) -> str:
    """ "sister Ana" of "My sister Ana lives in York". Empty where the words are about the speaker."""

    said = [word.removesuffix("'s") for word in tokens(text)[:4]]
    at = next((at for at, word in enumerate(said[:3]) if word in WORDS["people"]), None)
    if at is None or said[0] not in ("my", "our") or "and" in said[at + 1 : at + 2]:
        return ""
    named = re.search(rf"(?i:{said[at]})\S* (?:is called |is named |name is )?([A-Z][^\W\d_]+)", text)
    return f"{said[at]} {named[1]}" if named else said[at]


def _in_third_person(predicate: str) -> str:
    predicate = re.sub(r"^do (?=like|love|enjoy|have|prefer)|(?<=^have) got\b(?! to)", "", predicate)
    predicate = re.sub(r"^haven'?t got\b", "don't have", predicate)
    adverbs = _ADVERBS.findall(predicate)[0]
    verb, space, rest = predicate.removeprefix(adverbs).partition(" ")
    verb = "".join(tokens(verb))
    if verb in LISTS.data["third_person"]:
        verb = LISTS.data["third_person"][verb]
    elif verb == "do" or not (verb in WORDS["auxiliaries"] or verb == "may" or english.is_past(verb)):
        # "I read" and "I quit" may be the present or the past, and "I like really love" has a filler.
        if (
            not verb
            or verb_of(verb) != verb
            or verb in getInflection(verb, "VBD")
            or rest.startswith("really")
        ):
            return ""
        verb = getInflection(verb, "VBZ")[0]
    return "" if verb in ("thinks", "guesses", "means", "knows", "feels") else adverbs + verb + space + rest


def _as_name(word: str) -> str:
    return word if " " in word or english.parts_of_speech(word) else _capitalised(word)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
