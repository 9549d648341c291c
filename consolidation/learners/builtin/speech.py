"""Making a clause plain: no fillers, no stammer, and contractions written out."""

import re
from itertools import pairwise

from consolidation.learners.builtin.lexicon import (
    CUES,
    LISTS,
    WORDS,
    is_past_form,
    key,
    says,
    table,
    topic_words,
    word_classes,
)
from memory.text.cleaning import one_line

_CONTRACTIONS: dict[str, str] = LISTS.data["contractions"]
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_CONTRACTED = re.compile(rf"(\w+?)({'|'.join(_ENDINGS)}|'s)", re.IGNORECASE)
_ALWAYS_IS = frozenset(
    {"it", "he", "she", "that", "there", "what", "who", "how", "where", "when", "name", "here"}
)
_AFTER_IS = frozenset(
    {
        "a",
        "an",
        "the",
        "on",
        "in",
        "at",
        "not",
        "called",
        "allergic",
        "still",
        "due",
        "tomorrow",
        "really",
        "just",
        "booked",
        "finished",
        "scheduled",
        "frozen",
        "broken",
    }
)
_IN_LAW = re.compile(r"(?<=er) in law\b")
_IS_FOR_HAS = re.compile(r"\bis(?= (?:always|never|just|also|already) (?:had|been|got|wanted|loved|liked)\b)")
_STAMMER = re.compile(r"\b((?:[a-z]+ ){1,2})\1+", re.IGNORECASE)
_SPOKEN_LIKE = re.compile(
    r"\b(am|got|have|for|about|and) like (?=a |an |\d|two|three|really|so |\w+ing\b)", re.IGNORECASE
)
_HAVE_GOT = re.compile(
    r"\b(have|has)( not)?( \w+ly| still| also| just| only)? got\b(?! (?:back|married|engaged|into|rid))",
    re.IGNORECASE,
)


def spelled_out(text: str) -> str:
    text = CUES["its"].sub("it is", CUES["falls_on"].sub(r"\g<what> is", text.replace("’", "'")))
    words = text.split()
    # After "I", as in "I have Hendrick's at home", a noun's "'s" is no verb.
    speaker = next(
        (index for index, word in enumerate(words) if key(word).partition("'")[0] == "i"), len(words)
    )
    spelled = " ".join(
        _spell(word, key(after), may_be_verb=index < speaker)
        for index, (word, after) in enumerate(pairwise([*words, ""]))
    )
    spelled = _STAMMER.sub(r"\1", one_line(CUES["filler"].sub("", spelled)))
    spelled = _IS_FOR_HAS.sub("has", spelled)
    spelled = _HAVE_GOT.sub(_as_have, _SPOKEN_LIKE.sub(r"\1 ", _IN_LAW.sub("-in-law", spelled)))
    return CUES["indefinite_this"].sub(lambda match: "an" if match["vowel"] else "a", spelled)


def plain(text: str) -> str:
    """The clause from its first telling word to its last."""
    text = spelled_out(text).strip(" .!?,;:…*•-")
    text = _without_lead_in(text)
    for pattern, replacement in table("paraphrases"):
        text = pattern.sub(replacement, text)
    return trimmed(text)


def _without_lead_in(text: str) -> str:
    """The "no" of "no school tomorrow" is not the "no" of "no I'm fine"."""
    rest = CUES["lead_in"].sub("", text)
    first = rest.partition(" ")[0]
    denies = text.removesuffix(rest).lower().endswith("no ") and first.islower() and topic_words(first)
    is_noun = "NOUN" in word_classes(key(first)) and not says("time_word", first)
    return f"no {rest}" if denies and is_noun and first not in WORDS["openers"] else rest


def with_subject(text: str) -> str:
    """Speech drops the "I": "got a dentist appointment tomorrow"."""
    text = text[0].lower() + text[1:]
    first = key(text.split()[0])
    if first == "got":
        return f"I have {text[4:]}"
    if first in ("been", "no"):
        return f"I have {text}"
    lead = next((word for word in map(key, text.split()) if word not in WORDS["adverbs"]), first)
    needs_am = lead.endswith("ing") or lead in ("off", "allergic", "not", "due")
    return f"I {'am ' if needs_am else ''}{text}"


def trimmed(text: str) -> str:
    words = text.split()
    for start in range(max(1, len(words) - 8), len(words)):
        if CUES["tail"].match(" ".join(words[start:])) and key(words[start - 1]) not in (
            "for",
            "from",
            "until",
            "by",
            "think",
        ):
            words = words[:start]
            break
    return " ".join(words).strip(" .!?,;:…-")


def _spell(word: str, after: str, *, may_be_verb: bool) -> str:
    bare = key(word)
    if bare == "i":
        return word.upper()
    if bare in _CONTRACTIONS:
        return word.lower().replace(bare, _CONTRACTIONS[bare])
    match = _CONTRACTED.match(word)
    if match is None or match[0].lower() != bare:
        return word
    head, ending = "I" if match[1] == "i" else match[1], match[2].lower()
    if ending == "'s" and not may_be_verb and head.lower() not in _ALWAYS_IS | WORDS["people"]:
        return word
    verb = _ENDINGS.get(ending) or _verb_in_s(head.lower(), after)
    if ending == "'d" and (after == "been" or (after.endswith("ed") and is_past_form(after))):
        verb = "had"
    return f"{head} {verb}{word[match.end() :]}" if verb else word


def _verb_in_s(head: str, after: str) -> str:
    """Whether "'s" is "is", "has", or marks an owner."""
    if after in ("been", "got", "become", "had", "gone"):
        return "has"
    is_doing = after.endswith("ing") and after not in WORDS["occasions"] and after in WORDS["doings"]
    is_doing = is_doing or (
        head in WORDS["people"]
        and bool(word_classes(after))
        and "NOUN" not in word_classes(after)
        and after not in WORDS["empty_words"] | {"old", "upcoming", "favorite", "favourite"}
    )
    return "is" if head in _ALWAYS_IS or after in _AFTER_IS or is_doing else ""


def _as_have(match: re.Match[str]) -> str:
    adverb = match[3] or ""
    if match[2]:
        return f"{'does' if match[1].lower() == 'has' else 'do'} not{adverb} have"
    return f"{adverb} {match[1]}".strip()
