"""What "she", "his" and "it" stand for, and whether a statement can be understood without knowing."""

import re

from consolidation.learners.builtin.grammar import Statement
from consolidation.learners.builtin.lexicon import (
    CUES,
    WORDS,
    is_known,
    is_past_form,
    key,
    says,
    topic_words,
    word_classes,
)

_PERSON = CUES["named_person"]
_OPENING = re.compile(r"(he|she|they|his|her|it|which)\b", re.IGNORECASE)
_LAST_PHRASE = CUES["last_phrase"]
_OBJECT_RELATIVE = re.compile(
    r"which ((?:I|we) (?:have |had |just |\w+ly )*(?!am |was |think |will |can |would )\w+)"
)
_POINTERS = frozenset(
    {
        "it",
        "that",
        "this",
        "these",
        "those",
        "them",
        "they",
        "there",
        "he",
        "she",
        "him",
        "her",
        "his",
        "their",
        "its",
        "one",
        "ones",
        "both",
        "such",
        "same",
        "either",
        "here",
    }
)
_ALWAYS_POINTING = frozenset({"you", "your", "mine", "ours", "theirs", "ones", "here", "there"})
_DEMONSTRATIVES = frozenset({"this", "these", "those"})
_PHRASE_ENDS = (
    WORDS["prepositions"] - {"of"}
    | WORDS["joiners"]
    | WORDS["subjects"]
    | WORDS["auxiliaries"]
    | {
        "that",
        "which",
        "who",
        "when",
        "where",
        "called",
        "again",
        "coming",
        "recently",
        "lately",
        "twice",
        "once",
        "already",
        "yet",
        "now",
        "too",
    }
)


class Referents:
    """The people and the thing last spoken of."""

    def __init__(self) -> None:
        self._people: list[tuple[str, str]] = []
        self._thing = ""
        self._last_words = ""
        self._just_named = False
        self.is_sure = False
        """Whether the thing was the subject of the last clause, and not just named in it."""

    def new_turn(self) -> None:
        self._thing = ""
        del self._people[:-2]

    def notice(self, text: str, statement: Statement | None) -> None:
        self._people += [(named["who"].lower(), named["name"] or "") for named in _PERSON.finditer(text)]
        del self._people[:-4]
        self._just_named = statement is not None and (
            statement.who == "someone" or (statement.verb == "have" and bool(_PERSON.search(text)))
        )
        self._last_words = match[0] if (match := _LAST_PHRASE.search(text)) else ""
        self._thing = _thing_in(statement) if statement else ""
        self.is_sure = statement is not None and statement.who in ("thing", "theirs")
        if not self.is_sure and (named := CUES["last_title"].search(text)) and not _PERSON.search(text):
            self._thing = named["title"]

    def resolve(self, text: str) -> str:
        """The text with an opening pronoun replaced, if it is clear what it stands for."""
        opening = _OPENING.match(text)
        if opening is None:
            first, _, rest = text.partition(" ")
            named = [who for who, name in self._people if name == first]
            return f"my {named[-1]} {first} {rest}" if named else text
        word = opening[0].lower()
        if says("empty_it", text) or opening[0] == "IT":
            return text
        if word == "which" and (relative := _OBJECT_RELATIVE.match(text)):
            return f"{relative[1]} {self._last_words}{text[relative.end() :]}" if self._last_words else text
        if word == "they" and not self._just_named:
            return text
        meant = self._thing if word in ("it", "which") else self._person(word)
        if not meant:
            return text
        return meant + ("'s" if word in ("his", "her") else "") + text[opening.end() :]

    def resolve_object(self, text: str) -> str:
        """The text with "it" or "them" replaced, as in "I bought it in May"."""
        pronoun = "them" if self._thing.endswith("s") and self._thing[0].islower() else "it"
        return re.sub(rf"\b{pronoun}\b", lambda _: self._thing, text, count=1) if self._thing else text

    def _person(self, pronoun: str) -> str:
        ruled_out = WORDS["women"] if pronoun in ("he", "his") else WORDS["men"]
        for who, name in reversed(self._people):
            is_plural = (who.endswith("s") and who != "boss") or who in ("children", "family")
            if is_plural == (pronoun == "they") and who not in ruled_out:
                return f"my {who}" if pronoun in ("his", "her") else f"my {who} {name}".strip()
        return ""


def noun_phrase(text: str) -> str:
    """The opening words, up to the first preposition, conjunction or comma."""
    taken = []
    for word in text.split():
        if key(word) in _PHRASE_ENDS:
            break
        taken.append(word.rstrip(",:"))
        if word.endswith((",", ":")):
            break
    return " ".join(taken).removesuffix(" of")


def _thing_in(statement: Statement) -> str:
    if statement.who == "theirs" or (
        statement.who == "thing" and statement.subject.lower().startswith("the ")
    ):
        return noun_phrase(statement.subject[0].lower() + statement.subject[1:])
    if statement.who != "self":
        return ""
    words = statement.rest.split()
    start = next(
        (index for index, word in enumerate(words[:4]) if key(word) in ("a", "an", "the", "my", "our")), None
    )
    phrase = noun_phrase(" ".join(words[start + 1 :])) if start is not None else ""
    if not topic_words(phrase) or len(phrase.split()) > 6 or start is None:
        return ""
    return f"{'my' if key(words[start]) in ('my', 'our') else 'the'} {phrase}"


def dangles(statement: Statement) -> bool:
    """Whether it points at something outside itself, as "I love that" and "I'll try those" do."""
    subject = ["department"] if statement.subject == "IT" else statement.subject.lower().split()
    if statement.who == "pronoun" or subject[0] in _POINTERS or subject[-1] in ("one", "ones"):
        return True
    if statement.negated and says("puzzled_by_a_method", statement.action):
        return not topic_words(" ".join(statement.rest.split()[3:]))
    has_noun = statement.who in ("theirs", "thing")
    keys = [key(word) for word in statement.rest.split()]
    for word, after in zip(keys, [*keys[1:], ""][: len(keys)], strict=True):
        if after in ("feet", "heels"):
            continue
        if word == "this" and after in WORDS["things_at_hand"] and has_noun:
            continue
        if (word in _ALWAYS_POINTING and after not in ("is", "are")) or word in _DEMONSTRATIVES:
            return True
        if word == "that" and (
            not after
            or (
                _is_noun(after)
                and not after.endswith("s")
                and after not in WORDS["common_verbs"]
                and after not in WORDS["auxiliaries"]
                and not is_past_form(after)
            )
        ):
            return True
        needs_a_person = word in ("his", "her") or (word == "their" and not has_noun)
        if needs_a_person and statement.who == "self" and not WORDS["people"] & set(keys):
            return True
        counts = word == "one" and (after == "of" or _is_noun(after))
        if statement.who == "someone" and word in ("he", "she", "his", "her", "him"):
            continue
        if word in _POINTERS and not has_noun and not counts:
            return True
        has_noun = has_noun or (
            word not in WORDS["generic_nouns"]
            and _is_noun(word)
            and keys[keys.index(word) - 1] != "to"
            and not word.endswith("ing")
        )
    return False


def _is_noun(word: str) -> bool:
    return bool(topic_words(word)) and ("NOUN" in word_classes(word) or not is_known(word))
