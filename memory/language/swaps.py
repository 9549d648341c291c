"""The words that a correction swapped, such as Rex for Max, and making the same swap in other texts."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from memory.language.note_words import GENERIC_FROM, NAME_BELOW, RARE_BELOW, in_word_list, is_verb
from memory.language.numbers import numbers
from memory.language.terms import STOP_WORDS, content_terms, stem
from memory.language.vocabulary import commonness
from memory.text.spans import Span

_MOST_WORDS = 4
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"
# "Mary-Jane", "O'Brien" and "3.5" are one word each. The 's of "Rex's" is another.
_WORD = regex.compile(
    rf"[{_UNSPACED}]|['’]s\b|{_LETTERS}(?:(?:-|['’](?!s\b)|(?<=\d)[.,:](?=\d)){_LETTERS})*", regex.V1
)
_ARTICLE = re.compile(r"\b([Aa])n? $")


class Swap(NamedTuple):
    old: str
    new: Span
    """In the corrected text."""
    is_name: bool


class Edit(NamedTuple):
    old: Span
    """In the text that is to be edited."""
    new: Span
    """In the corrected text."""


class _Word(NamedTuple):
    text: str
    span: Span
    place: int
    is_name: bool

    @property
    def key(self) -> str:
        return self.text.casefold()


def find_swaps(before: str, after: str) -> list[Swap]:
    """Longest first. A text that was written anew has none."""
    old, new = _words(before), _words(after)
    gone, came = _only_in(old, new), _only_in(new, old)
    related = not set(content_terms(before)).isdisjoint(content_terms(after))
    pairs: list[tuple[list[_Word], list[_Word]]] = []
    for change, a, b, c, d in SequenceMatcher(None, _keys(old), _keys(new), autojunk=False).get_opcodes():
        if change == "replace" and related and max(b - a, d - c) <= _MOST_WORDS:
            pairs += _paired([w for w in old[a:b] if w in gone], [w for w in new[c:d] if w in came])
    # Asked what is right, someone may give the name alone.
    if len(new) == 1 and new[0].text.istitle() and len(names := [w for w in gone if w.is_name]) == 1:
        return [Swap(names[0].text, new[0].span, is_name=True)]
    # A name may change its place in the sentence too.
    paired = {word for pair in pairs for side in pair for word in side}
    was, now = ([word for word in side if word.is_name and word not in paired] for side in (gone, came))
    if was and now and (related or SequenceMatcher(None, was[0].key, now[0].key).ratio() >= 0.5):
        pairs += _paired(was, now)
    swaps = [Swap(_span(was).of(before), _span(now), was[0].is_name or now[0].is_name) for was, now in pairs]
    return sorted(swaps, key=lambda swap: -len(swap.old))


def find_edits(text: str, swaps: Sequence[Swap], corrected: str) -> list[Edit]:
    """Where the swaps apply in another text, in order."""
    edits: list[Edit] = []
    for swap in swaps:
        if _could_be_anything(swap) and not _shares_a_subject(text, corrected, swap):
            continue
        # In a text that has capitals, "will" and "max" are not Will and Max.
        common = swap.is_name and not swap.old.islower() and commonness(swap.old.lower()) >= RARE_BELOW
        # "Anna Smith" is right already, where "Anna" became that.
        taken = find_words(text, swap.new.of(corrected)) if len(swap.new.of(corrected).split()) > 1 else []
        for span in find_words(text, swap.old):
            other_word = common and span.of(text).islower() and not text.islower()
            if not other_word and not any(map(span.overlaps, [*taken, *(edit.old for edit in edits)])):
                edits.append(Edit(span, swap.new))
    return sorted(edits)


def find_words(text: str, wanted: str) -> list[Span]:
    """Where the text has just these words, in any case."""
    keys, found = [word.casefold() for word in _WORD.findall(wanted)], list(_WORD.finditer(text))
    said = [match[0].casefold() for match in found]
    starts = (at for at in range(len(said)) if keys and said[at : at + len(keys)] == keys)
    return [Span(found[at].start(), found[at + len(keys) - 1].end()) for at in starts]


def edited(text: str, edits: Sequence[Edit], corrected: str) -> str:
    for old, new in sorted(edits, reverse=True):
        was, now, before = old.of(text), new.of(corrected), text[: old.start]
        if was[0].isupper():
            now = now[0].upper() + now[1:] if now.islower() else now
        elif new.start == 0 and now.istitle():
            now = now.lower()
        if was[0].isalpha() and now[0].isalpha() and _starts_with_vowel(was) != _starts_with_vowel(now):
            before = _ARTICLE.sub(r"\1n " if _starts_with_vowel(now) else r"\1 ", before)
        text = before + now + text[old.end :]
    return text


def _words(text: str) -> list[_Word]:
    found, result = list(_WORD.finditer(text)), []
    for place, match in enumerate(found):
        word, lower = match[0], match[0].lower()
        capital = word[0].isupper() and not re.match(r"I(?:['’]|$)", word)
        if not place or re.search(r"[.!?:“]", text[found[place - 1].end() : match.start()]):
            # Any word has a capital here. A name is one that a verb follows.
            following = found[place + 1][0].lower() if place + 1 < len(found) else ""
            capital = capital and lower not in STOP_WORDS and not is_verb(lower) and is_verb(following)
        result.append(_Word(word, Span(*match.span()), place, capital and not in_word_list(lower, "times")))
    return result


def _keys(words: Sequence[_Word]) -> list[str]:
    return [word.key for word in words]


def _only_in(words: Sequence[_Word], others: Sequence[_Word]) -> list[_Word]:
    """The words that carry meaning and that the other text lacks. "Lives" is not new beside "live"."""
    keys, stems = set(_keys(others)), {stem(word.key) for word in others}

    def carries_meaning(word: _Word) -> bool:
        plain = word.key.replace("’", "'")
        empty = plain in STOP_WORDS or plain == "'s" or in_word_list(plain, "ignored")
        return not empty and not in_word_list(plain, "light_verbs") and stem(plain) not in stems

    return [word for word in words if word.key not in keys and (word.is_name or carries_meaning(word))]


def _paired(was: list[_Word], now: list[_Word]) -> Iterator[tuple[list[_Word], list[_Word]]]:
    names = [[word for word in side if word.is_name] for side in (was, now)]
    if len(was) != len(now) and all(names):
        was, now = names
    if not was or not now or any(side[-1].place - side[0].place >= _MOST_WORDS for side in (was, now)):
        return
    yield was, now
    if len(was) == len(now) > 1:
        # Someone with two names is mostly called by one.
        for one, other in zip(was, now, strict=True):
            if one.text[0].isupper() and other.text[0].isupper() and commonness(one.key) < NAME_BELOW:
                yield [one], [other]


def _span(words: Sequence[_Word]) -> Span:
    return Span(words[0].span.start, words[-1].span.end)


def _could_be_anything(swap: Swap) -> bool:
    word = swap.old.lower()
    counts = bool(numbers(word)) and len(word) < 6
    return not swap.is_name and (counts or in_word_list(word, "times") or commonness(word) >= GENERIC_FROM)


def _shares_a_subject(text: str, corrected: str, swap: Swap) -> bool:
    shared = set(content_terms(text)).intersection(content_terms(corrected))
    shared -= {*content_terms(swap.old), *content_terms(swap.new.of(corrected))}
    return any(not in_word_list(term, "light_verbs") and not in_word_list(term, "times") for term in shared)


def _starts_with_vowel(word: str) -> bool:
    return word[0].lower() in "aeiou"
