"""Rewording a note for the person whom it is about: "Plays the oboe" becomes "You play the oboe".

Only pages use this. What is stored, and what the PAL is handed, stays as it is. Words in quotation marks are
never touched, and neither is whatever cannot be read with confidence.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from lemminflect import getAllLemmas

from memory.language.clauses import sentences
from memory.language.wordlists import ENGLISH, WordLists

_LISTS = WordLists("memory.language", "second_person.toml", base=ENGLISH)
_WORDS, _VERBS, _PRONOUNS = _LISTS.words, _LISTS.data["verbs"], _LISTS.data["pronouns"]
_QUOTED = re.compile(r'“[^”]*”?|"[^"]*"')
_TOKEN = re.compile(rf"({_QUOTED.pattern}|\w[\w'’-]*)")


def in_second_person(note: str, *, pal: str, by_pal: bool = False, said: str = "") -> str:
    """`by_pal`: the unspoken subject is the PAL. `said` may show whom a "their" means."""
    # Blanked, so that a full stop in a quotation ends no sentence.
    outline = _QUOTED.sub(lambda quoted: "X" * len(quoted[0]), note)
    starts = [0, *(span.start for span in sentences(outline)[1:])]
    parts = (note[start:end] for start, end in zip(starts, [*starts[1:], len(note)], strict=True))
    return "".join(_Sentence(part).reworded(pal, by_pal, said.lower()) for part in parts)


class _Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        spoken = _LISTS.patterns["the_persons"].sub("Their", _LISTS.patterns["the_person"].sub("They", text))
        pieces = _TOKEN.split(spoken)
        self.gaps, self.written = pieces[::2], pieces[1::2]
        self.words = [word.lower().replace("’", "'") for word in self.written]

    def reworded(self, pal: str, by_pal: bool, said: str) -> str:
        if not self.words or self.gaps[0].strip() or _WORDS["own_voice"].intersection(self.words):
            return self.text
        verb = None if by_pal else self._own_verb()
        self._swap_pronouns(
            verb, said, about_another=verb is None and not by_pal and self._is_about_another()
        )
        if verb is not None:
            for at in (verb, *self._further_verbs(verb)):
                self.written[at] = _plural_form(self.words[at])
        if verb is not None and self.words[0] != "they":
            self._open_with("You")
        elif not by_pal and self._opens_with_their_own():
            self._open_with("Your")
        self._name_the_pal(pal)
        return "".join(gap + word for gap, word in zip(self.gaps, [*self.written, ""], strict=True))

    def _word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def _after_adverbs(self, at: int) -> int:
        while self._word(at) in _WORDS["adverbs"]:
            at += 1
        return at

    def _own_verb(self) -> int | None:
        """Where the verb is, if the person is its subject."""
        if self.words[0] == "they":
            at = self._after_adverbs(1)
            return at if self._word(at) else None
        at = self._after_adverbs(0)
        word, following = self._word(at), self._word(at + 1)
        if not following or self.gaps[at + 1] != " " or _LISTS.patterns["headline"].match(self.text):
            return None
        if word in _VERBS:
            return at
        if word in _WORDS["modals"]:
            # "Will is a vet" and "May half term" have no such verb.
            main = self._word(self._after_adverbs(at + 1))
            return at if word.startswith(("had", "did")) or _lemma(main, "VERB") == main != "" else None
        if following in _WORDS["auxiliaries"] or word in _WORDS["people"] or not _is_finite(word):
            return None
        return at if self._acts_as_verb(at) else None

    def _acts_as_verb(self, at: int) -> bool:
        word, following = self.words[at], self._word(at + 1)
        if _lemma(word, "VERB") in _WORDS["usual_verbs"] or following in _WORDS["after_a_verb"]:
            return True
        if word.endswith("s"):
            return not _lemma(word, "NOUN")
        # "Damaged parcel" and "Drew lives in York" are not things that they did.
        return not following.isalpha() or self.written[at + 1][0].isupper() or following.endswith("ing")

    def _further_verbs(self, verb: int) -> list[int]:
        """The "works" of "Lives in Leeds and works at a bakery"."""
        found = []
        for at in range(verb + 1, len(self.words)):
            if self.words[at] in _WORDS["other_subjects"]:
                break
            joined = self.words[at] in ("and", "but", "or", "so") or self.gaps[at + 1].strip() in (",", ";")
            after = self._after_adverbs(at + 1)
            word = self._word(after)
            if joined and self._word(after + 1) and (word in _VERBS or self._is_second_verb(after, at, verb)):
                found.append(after)
        return found

    def _is_second_verb(self, at: int, joint: int, first: int) -> bool:
        word = self.words[at]
        if not (word.endswith("s") and _is_finite(word) and self.written[at].islower()):
            return False
        in_a_list = _is_plural(self._word(joint - 1)) or _is_plural(self.words[joint])
        if (in_a_list or self.words[first].endswith("ed")) and _lemma(word, "NOUN"):
            return _lemma(word, "VERB") in _WORDS["second_verbs"]
        return self._acts_as_verb(at)

    def _opens_with_their_own(self) -> bool:
        """As "Sister is a vet" and "Name is Ana" do."""
        head = self._head()
        has_verb = any(word in _VERBS or word == "are" or _is_finite(word) for word in self.words[1:5])
        return has_verb and self.written[0].istitle() and head in _WORDS["people"] | _WORDS["own_things"]

    def _head(self) -> str:
        return self._word(self.words[0] in _WORDS["kinds_of_relative"]).removesuffix("'s")

    def _is_about_another(self) -> bool:
        is_name = not _lemmas(self.words[0].removesuffix("'s")) and self.words[0] not in _WORDS["stop_words"]
        return is_name or self._head() in _WORDS["people"]

    def _swap_pronouns(self, verb: int | None, said: str, *, about_another: bool) -> None:
        for at, word in enumerate(self.words):
            if word in _PRONOUNS and self._means_the_person(at, verb, said, about_another):
                swapped = _PRONOUNS[word]
                self.written[at] = swapped.capitalize() if self.written[at][0].isupper() else swapped

    def _means_the_person(self, at: int, verb: int | None, said: str, about_another: bool) -> bool:
        before = [word for place, word in enumerate(self.words[:at]) if place != verb]
        if self.words[at] != "their":
            return not about_another and not any(map(_could_be_them, before))
        for owner in ("my", "our", "their"):
            if re.search(rf"\b{owner} {re.escape(self._word(at + 1))}\b", said):
                return owner != "their"
        # "Likes Radiohead and their early albums".
        after_name = at > 2 and self.words[at - 1] in ("and", "for") and self.written[at - 2][0].isupper()
        return not (about_another or after_name or _has_several_people(before))

    def _open_with(self, word: str) -> None:
        self.written[0] = f"{word} {self.written[0][0].lower()}{self.written[0][1:]}"

    def _name_the_pal(self, pal: str) -> None:
        for at in range(1, len(self.words)):
            if self.written[at].startswith("PAL") and self.words[at - 1] == "the":
                self.written[at] = pal + self.written[at].removeprefix("PAL")
                self.written[at - 1] = self.gaps[at] = ""


@lru_cache(maxsize=4096)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    return dict(getAllLemmas(word)) if word.isalpha() else {}


def _lemma(word: str, part_of_speech: str) -> str:
    return _lemmas(word).get(part_of_speech, ("",))[0]


def _is_finite(word: str) -> bool:
    """Whether it can be a verb's form for "she", in the present or the past."""
    if word in _WORDS["unchanging_pasts"]:
        return True
    is_participle = word in _WORDS["states"] or word.endswith(("ing", "en", "wn", "ne", "rn"))
    return _lemma(word, "VERB") not in ("", word) and not is_participle


def _plural_form(verb: str) -> str:
    return _VERBS.get(verb) or (verb.endswith("s") and _lemma(verb, "VERB")) or verb


def _is_plural(word: str) -> bool:
    return _lemma(word, "NOUN") not in ("", word)


def _could_be_them(word: str) -> bool:
    return _is_plural(word) or word in _WORDS["people"] or word in _WORDS["collectives"]


def _has_several_people(words: Sequence[str]) -> bool:
    return any(
        word in _WORDS["collectives"] or (word in _WORDS["people"] and _is_plural(word)) for word in words
    )
