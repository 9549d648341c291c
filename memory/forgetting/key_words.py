"""Later mentions of something private by its one common word: "my depression", "the cancer hasn't spread".

A rare word is a mention wherever it stands (see `term_signatures`). A common one is a mention only where the
grammar says that it is the same thing, and not someone else's, another kind, or the subject of a film.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import regex

from memory.forgetting.contents import Item
from memory.forgetting.plan import Plan, TurnFilter, any_turn
from memory.forgetting.term_signatures import OWN, Signature
from memory.language.clauses import statements
from memory.language.note_words import NotePart, in_word_list, is_verb, read_note
from memory.language.quotations import own_words
from memory.language.terms import STOP_WORDS, fold, stem, terms
from memory.language.wordlists import ENGLISH
from memory.screening.topics.lexicon import CATEGORIES, KeywordMatch, TokenizedText, lexicon
from memory.text.spans import Span

_TOKEN = regex.compile(r"[\p{L}\p{N}]+(?:['’]\p{L}+)?|[,.;:!?]")
_OWN = frozenset({"my", "our", "your", "their"})
_ANOTHER = frozenset({"he", "she", "they", "his", "her", "him", "them", "people", "someone", "who"})
_SELF = frozenset({"i", "im", "ive", "me", "we", "you"})
_POINTING = frozenset({"the", "this", "that"})
_INDEFINITE = frozenset({"a", "an", "any", "no", "some"})
# After these, a bare noun is the thing in general: "a film about cancer", "a run for cancer".
_IN_GENERAL = frozenset({"about", "for", "on", "of", "against", "into", "like", "in"})

_NO_NOUN = STOP_WORDS.union(
    {"every", "each"}, *(ENGLISH.words[name] for name in ("common_verbs", "prepositions", "joiners"))
)
NOBODY = "-"


class Use(Enum):
    SAME = auto()
    UNSURE = auto()
    ANOTHERS = auto()


@dataclass(frozen=True)
class KeyWord:
    word: str
    beside: frozenset[str]
    """The statement's other terms, which may stand next to it: "breast cancer"."""
    whose: str
    """The stem of the relation that the statement is about, or empty for the person."""

    def uses(self, clause: str) -> Iterator[Use]:
        written = _TOKEN.findall(clause)
        said = [fold(token) for token in written]
        for at, word in enumerate(said):
            if word.removesuffix("'s") == self.word:
                named = at > 0 and written[at].istitle()
                yield Use.UNSURE if named else self._use(said, written, at)

    def _use(self, said: Sequence[str], written: Sequence[str], at: int) -> Use:
        start = at
        while start and said[start - 1] not in STOP_WORDS and stem(said[start - 1]) in self.beside:
            start -= 1
        before = said[start - 1] if start else ""
        whose = _owner(said[:start], written)
        if before in _OWN:
            return Use.UNSURE if self.whose or _is_compound(said, at) else Use.SAME
        if whose not in (None, self.whose):
            return Use.UNSURE if whose == "" else Use.ANOTHERS
        if _is_compound(said, at) or before in _INDEFINITE | _IN_GENERAL:
            return Use.UNSURE
        if before in _POINTING or before.endswith("'s"):
            return Use.SAME
        # A bare word is theirs after their own verb: "I have cancer". Alone, it may be said of anyone.
        return Use.SAME if whose is not None and (before in STOP_WORDS or is_verb(before)) else Use.UNSURE


def _owner(said: Sequence[str], written: Sequence[str]) -> str | None:
    """Who was last spoken of in these words: empty for the person, and None if nobody was."""
    for at in reversed(range(len(said))):
        word = said[at].partition("'")[0]
        if word in _SELF:
            return ""
        if word in _ANOTHER or in_word_list(word, "relations"):
            return stem(word)
        if word not in STOP_WORDS and (said[at].endswith("'s") or (at and written[at].istitle())):
            return None if in_word_list(word, "times") else word
    return None


def whose_is(wanted: Collection[str], text: str, *, is_note: bool) -> str | None:
    """Who has the thing with one of these stems: empty for the person, and None if the text does not tell.

    It is `NOBODY` in an idiom ("technical debt"), and where it describes something else ("a cancer charity").
    """
    for clause in (span.of(text) for span in statements(text, is_verb)):
        written = _TOKEN.findall(clause)
        said = [fold(token) for token in written]
        for at in (at for at, word in enumerate(said) if stem(word.removesuffix("'s")) in wanted):
            before = said[at - 1] if at else ""
            if (before in _INDEFINITE and _is_compound(said, at)) or _is_idiom(before, said[at]):
                return NOBODY
            if before in _OWN:
                return ""
            owner = _owner(said[:at], written)
            if not at or before in _POINTING or before == "about" or owner in _ANOTHER:
                return None
            return "" if owner is None and (is_note or said[0] in _OWN) else owner
    return None


def _is_idiom(before: str, word: str) -> bool:
    return is_private_word(word) and not is_private_word(f"{before} {word}", KeywordMatch.MAYBE)


def _is_compound(said: Sequence[str], at: int) -> bool:
    """Whether it only describes the next word: "the cancer charity"."""
    after = said[at + 1] if at + 1 < len(said) and not said[at].endswith("'s") else ""
    if not after.isalpha() or after in _NO_NOUN:
        return False
    plain = is_verb(after) or after.endswith(("ed", "ly", "s")) or in_word_list(after, "times")
    return not (plain or after in ENGLISH.words["adverbs_of_time"] or is_private_word(after))


def is_private_word(word: str, at_least: KeywordMatch = KeywordMatch.SURE) -> bool:
    tokens = TokenizedText(word)
    return any(lexicon(name).match_level(tokens) >= at_least for name in CATEGORIES)


def key_words_of(item: Item) -> Iterator[KeyWord]:
    text = own_words(item.text)
    for clause in (span.of(text) for span in statements(text, is_verb)):
        written = _TOKEN.findall(clause)
        said = [fold(token) for token in written]
        for unit in read_note(clause, getattr(item, "subject", "")):
            word = unit.words[0]
            if unit.part is not NotePart.OBJECT or unit.name or word not in said:
                continue
            if in_word_list(word, "people") or in_word_list(word, "occupations") or not is_private_word(word):
                continue
            # "Diagnosed" and "prescribed" are said of any illness.
            if not word.endswith("ed"):
                whose = _owner(said[: said.index(word)], written) or ""
                yield KeyWord(word, frozenset(terms(clause)) - {whose}, whose)


def take_key_word_mentions(
    plan: Plan, keys: Iterable[KeyWord], allowed: TurnFilter = any_turn, may_go: Callable[[Item], bool] = bool
) -> None:
    """Add the clauses, items and summary sentences that speak of the same things by these words."""
    contents = plan.contents
    for key in dict.fromkeys(keys):
        wanted = [stem(key.word)]
        turns = list(filter(allowed, contents.load_turns(contents.turn_words.with_any(wanted))))
        others = list(filter(may_go, contents.load_items(contents.item_words.with_any(wanted))))
        sentences = contents.load_sentences(contents.sentence_words.with_any(wanted))
        texts = {turn.text for turn in turns} | {own_words(other.text) for other in others}
        uses = {text: _uses_by_clause(key, text) for text in texts | {each.text for each in sentences}}
        # If someone else has it too, "the cancer" could be either's. Only "my cancer" is then sure.
        shared = any(Use.ANOTHERS in found for text in texts for found in uses[text].values())
        sure = {
            text: [
                span
                for span, found in by_clause.items()
                if Use.SAME in found and (not shared or _says_whose(span.of(text)))
            ]
            for text, by_clause in uses.items()
        }
        for turn in turns:
            plan.cuts[turn.id] += sure[turn.text]
        plan.take_all(
            [other for other in others if other.id not in plan.items and sure[own_words(other.text)]]
        )
        plan.take_sentences_said([sentence for sentence in sentences if sure[sentence.text]], allowed)
        if not key.whose:
            plan.guards.append(Signature(frozenset({frozenset({OWN + stem(key.word)})})))


def _uses_by_clause(key: KeyWord, text: str) -> dict[Span, set[Use]]:
    return {span: set(key.uses(span.of(text))) for span in statements(text, is_verb)}


def _says_whose(clause: str) -> bool:
    return any(fold(token).partition("'")[0] in _OWN | _SELF for token in _TOKEN.findall(clause))
