"""Reading one plain clause: who it is about, its verb, its tense, and whether it is denied."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from consolidation.learners.builtin.dates import Days, find_dates, without_dates
from consolidation.learners.builtin.lexicon import (
    CUES,
    WORDS,
    base_form,
    is_adverb,
    is_past_form,
    key,
    word_classes,
)
from consolidation.learners.builtin.speech import trimmed
from memory.language.terms import STOP_WORDS

Who = Literal["self", "someone", "theirs", "thing", "pronoun"]
Tense = Literal["past", "present", "future"]

_BE = frozenset({"am", "is", "are", "was", "were", "be", "been", "being"})
_HAVE = frozenset({"have", "has", "had"})
_DO = frozenset({"do", "does", "did"})
_FINITE = (_BE - {"be", "been", "being"}) | _HAVE | _DO | WORDS["modals"]
_PRONOUNS = frozenset({"it", "that", "this", "they", "he", "she", "which", "these", "those", "you", "there"})
_NEGATORS = frozenset({"not", "never", "no", "longer"})
_FRONTED = (
    WORDS["prepositions"]
    | WORDS["conditions"]
    | {
        "growing",
        "next",
        "back",
        "most",
        "every",
        "usually",
        "sometimes",
        "lately",
        "recently",
        "currently",
        "normally",
        "these",
        "right",
        "so",
        "personally",
    }
)
_SAME_IN_THE_PAST = frozenset({"quit", "put", "set", "hit", "cut", "hurt", "beat", "split"})
_PAIR = re.compile(
    r"^(?:(my [\w'-]+(?: [\w'-]+){0,2}?) and (?:I|me)|me and (my [\w'-]+)) (.+)", re.IGNORECASE
)
_EMBEDDED = re.compile(r"(?<=\s)(?:I|we|he|she|they|who|that) (?:just |recently |first )?(\w+)")
_ASIDE = re.compile(r"[^,:]{1,40}[,:] (?=(?:I|we|my) )")
_LONGEST_SUBJECT = 9


@dataclass(frozen=True)
class Statement:
    who: Who
    subject: str
    """The words as said: "I", "my sister Ana", "the router"."""
    verbs: tuple[str, ...]
    """From the first auxiliary or adverb to the main verb."""
    rest: str
    verb: str
    """The base form of the main verb."""
    tense: Tense = "present"
    modal: str = ""
    negated: bool = False
    ongoing: bool = False
    perfect: bool = False
    former: bool = False
    """Said with "used to", "no longer" or "not any more"."""
    hedged: bool = False
    days: Days | None = None
    date_words: str = ""
    """The date as said, where that will not go stale: "on 3 May"."""
    text: str = field(default="", compare=False)
    """The whole clause, less its dates."""

    @property
    def action(self) -> str:
        """The verb's base form and what follows it: "work at the library"."""
        return f"{self.verb} {self.rest}".strip()

    @property
    def person(self) -> str:
        """Who else it is about, as they were named: "sister Ana"."""
        if self.who != "someone":
            return ""
        named = self.subject.split()[1:]
        owner = next((index for index, word in enumerate(named) if word.endswith("'s")), len(named))
        return " ".join(named[: owner + 1]).removesuffix("'s").replace(",", "")


def parse(text: str, today: date) -> Statement | None:
    hedged = False
    while frame := CUES["frame"].match(text):
        hedged = hedged or bool(frame["hedge"])
        text = text[frame.end() :].strip()
    phrases = find_dates(text)
    undated = _subject_first(trimmed(without_dates(text, phrases, today)))
    statement = _read(undated.split())
    if statement is None:
        return None
    statement = replace(statement, hedged=hedged, text=undated)
    dating = [
        phrase
        for phrase in phrases
        if phrase.preposition != "since"
        and (statement.tense == "past" or not tells_of_the_past(text[: phrase.start]))
    ]
    if not dating:
        return statement
    # In "moved from Tuesday to Friday", the day that counts is the one it was moved to.
    phrase = next((phrase for phrase in dating if phrase.preposition == "to"), dating[0])
    looks_ahead = phrase.preposition in ("to", "for", "until", "till") or statement.verb in (
        "plan",
        "think",
        "hope",
        "wonder",
        "suppose",
    )
    past = (statement.tense == "past" or statement.perfect) and not looks_ahead
    return replace(
        statement,
        days=phrase.days(today, past=past),
        date_words="" if phrase.relative else text[phrase.start : phrase.end].strip(),
    )


def tells_of_the_past(text: str) -> bool:
    """Whether it has a clause such as "that I bought", to which a date after it would belong."""
    return any(is_past_form(match[1].lower()) for match in _EMBEDDED.finditer(text))


def _subject_first(text: str) -> str:
    """ "At work I use Linux" becomes "I use Linux at work", and "My wife and I ski" "we ski with my wife"."""
    words = text.split()
    if words and key(words[0]) in _FRONTED:
        starts = [index for index, word in enumerate(words[:16]) if index and key(word) in ("i", "we", "my")]
        marked = [index for index in starts if words[index - 1].endswith(",")]
        spoken = [
            index
            for index in starts
            if key(words[index]) != "my" and key(words[index - 1]) not in WORDS["conditions"]
        ]
        if start := next(iter(marked or spoken), 0):
            front = " ".join(words[:start]).rstrip(",")
            kept = (
                ""
                if start == 1 or front.lower().startswith(("as a", "right now", "so far", "these days"))
                else f" {front[0].lower()}{front[1:]}"
            )
            text = " ".join(words[start:]) + kept
    elif (
        (aside := _ASIDE.match(text))
        and not _FINITE & set(map(key, aside[0].split()))
        and key(words[0]) not in ("i", "we", "my")
    ):
        text = text[aside.end() :]
    if pair := _PAIR.match(text):
        return f"we {pair[3]} with m{(pair[1] or pair[2])[1:]}"
    return text


def _read(words: list[str]) -> Statement | None:
    # A title in quotation marks holds no verb of the speaker's.
    keys = [word if word[0] in '"“' or word == "IT" else key(word) for word in words]
    split = _subject_end(keys)
    if not split:
        return None
    main = _main_verb(keys, split)
    if main is None:
        return None
    group, verb = keys[split:main], keys[main]
    helpers = [word for word in [*group, verb] if not is_adverb(word) and word not in _NEGATORS] or [verb]
    rest = words[main + 1 :]
    negated = bool(_NEGATORS & set(group))
    if verb in _BE and next((word for word in map(key, rest) if not is_adverb(word)), "") == "not":
        negated = True
    modal = helpers[0] if helpers[0] in WORDS["modals"] else ""
    ongoing = verb.endswith("ing") and bool(_BE & set(group))
    rest_text = " ".join(rest)
    return Statement(
        who=_who(keys[:split]),
        subject=" ".join(words[:split]).rstrip(","),
        verbs=tuple(keys[split : main + 1]),
        rest=rest_text,
        verb=_base(verb),
        tense=_tense(helpers, group, ongoing=ongoing),
        modal=modal,
        negated=negated or rest_text.startswith("no longer"),
        ongoing=ongoing,
        perfect=len(helpers) > 1 and helpers[0] in _HAVE,
        former="used" in group
        or "longer" in group
        or rest_text.startswith("no longer")
        or (negated and bool(re.search(r"any ?more$", rest_text))),
    )


def _base(verb: str) -> str:
    return "be" if verb in _BE else base_form(verb) or verb


def _who(subject: list[str]) -> Who:
    if subject[0] in ("i", "we"):
        return "self"
    if subject[0] in _PRONOUNS and len(subject) == 1:
        return "pronoun"
    if subject[0] not in ("my", "our"):
        return "thing"
    named = [word.removesuffix("'s") for word in subject[1:4]]
    for index, word in enumerate(named):
        # "My dog walker" and "my family tree" are not a dog and a family.
        after = subject[index + 2] if index + 2 < len(subject) else ""
        if word in WORDS["people"] and (
            subject[index + 1].endswith("'s") or after not in WORDS["things_of_people"]
        ):
            return "someone"
    return "theirs"


def _subject_end(keys: list[str]) -> int:
    if len(keys) < 2:
        return 0
    if keys[0] in ("i", "we") or (
        keys[0] in _PRONOUNS
        and (
            keys[1] in _FINITE
            or is_adverb(keys[1])
            or keys[0] not in WORDS["determiners"]
            or is_past_form(keys[1])
        )
    ):
        return 1
    if keys[0] in _FINITE or keys[0] in WORDS["prepositions"] or keys[0] in WORDS["question_words"]:
        return 0
    first = 2 if keys[0] in WORDS["determiners"] else 1
    for index in range(first, min(len(keys), _LONGEST_SUBJECT + 1)):
        if keys[index - 1] not in ("i", "we", "to", "who", "that", "which") and _is_finite(keys, index):
            while index > first and is_adverb(keys[index - 1]):
                index -= 1
            return index
    return 0


def _is_finite(keys: list[str], index: int) -> bool:
    """Whether the word is the clause's verb. Many words can be a noun as well, so its neighbours decide."""
    word, before = keys[index], keys[index - 1]
    after = keys[index + 1] if index + 1 < len(keys) else ""
    if word in _FINITE:
        return True
    base = base_form(word)
    if (
        base is None
        or word.endswith("ing")
        or before.endswith("'s")
        or before in WORDS["determiners"]
        or before in WORDS["prepositions"]
    ):
        return False
    if after in _FINITE or after == "of":
        return False
    if is_past_form(word):
        return word not in ("called", "named")
    if base != word:
        return (
            word in WORDS["common_verbs"]
            or not (after in WORDS["common_verbs"] or is_past_form(after))
            or before in WORDS["people"]
        )
    is_plural = before.endswith("s") and not before.endswith("ss")
    return is_plural or before in ("children", "people") or is_adverb(before) or word in _SAME_IN_THE_PAST


def _main_verb(keys: list[str], start: int) -> int | None:
    main = None
    index = start
    while index < len(keys):
        word = keys[index]
        if word in _NEGATORS or is_adverb(word):
            index += 1
        elif keys[index : index + 2] in (["kind", "of"], ["sort", "of"]):
            index += 2
        elif main is None or _continues(keys[main], word):
            if main is None and not (
                word in _FINITE or base_form(word) or is_past_form(word) or word in WORDS["newer_verbs"]
            ):
                break
            main = index
            index += 1
            if (
                word in ("going", "used")
                and keys[index : index + 1] == ["to"]
                and _is_infinitive(keys, index + 1)
                and (word == "going" or not _BE & set(keys[start:main]))
            ):
                main, index = index + 1, index + 2
        else:
            break
    return main


def _is_infinitive(keys: list[str], index: int) -> bool:
    word = keys[index] if index < len(keys) else ""
    return (
        word in _BE
        or (base_form(word) == word and word not in ("school", "bed", "court", "work", "market"))
        or (word == "work" and index + 1 < len(keys))
    )


def _continues(helper: str, word: str) -> bool:
    """Whether the word is the verb that this auxiliary leads to."""
    if helper in WORDS["modals"] or helper in _DO:
        is_new_verb = helper not in _DO and word not in STOP_WORDS and word_classes(word) <= {"NOUN"}
        return word == "be" or base_form(word) == word or is_new_verb
    if helper in _HAVE:
        return (
            word == "been"
            or is_past_form(word)
            or word in _SAME_IN_THE_PAST
            or word in ("read", "run", "come", "become")
        )
    if helper in _BE:
        is_doing = word.endswith("ing") and base_form(word) not in (None, word, "will")
        return (is_doing and word not in WORDS["empty_words"] - {"going"}) or (
            helper in ("was", "were", "been")
            and is_past_form(word)
            and "ADJ" not in word_classes(word)
            and word not in WORDS["feelings"]
        )
    return False


def _tense(helpers: list[str], group: list[str], *, ongoing: bool) -> Tense:
    first = helpers[0]
    if first in ("will", "shall") or "going" in group:
        return "past" if first in ("was", "were") else "future"
    if first in WORDS["modals"]:
        return "present"
    if first in ("have", "has") and len(helpers) > 1:
        return "present" if ongoing or helpers[-1] == "been" else "past"
    if first in ("was", "were", "had", "did") or first in _SAME_IN_THE_PAST:
        return "past"
    return "past" if first not in _BE and is_past_form(first) else "present"
