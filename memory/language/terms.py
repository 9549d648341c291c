"""The words that keyword search and matching compare: folded, stemmed, and split in unspaced scripts."""

import unicodedata

import regex
import Stemmer

from memory.language.wordlists import ENGLISH

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"(?P<run>[{_UNSPACED}]+)|{_LETTER}+(?:'{_LETTER}+)*(?:(?:\+\+|\#)(?!{_LETTER}))?", regex.V1
)
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}]\p{Mn}*)\p{Mn}")
_PLAIN = str.maketrans({"’": "'", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i"})
# No cache: words must not stay in a process after they are forgotten, and threads share the stemmer.
_STEMMER = Stemmer.Stemmer("english", 0)
STOP_WORDS = ENGLISH.words["stop_words"]


def fold(text: str) -> str:
    """Lower case, without accents."""
    text = text.casefold()
    if text.isascii():
        return text
    unaccented = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", unaccented).translate(_PLAIN)


def words(text: str) -> list[str]:
    """Folded words in order. A run in an unspaced script gives its characters and their pairs."""
    found: list[str] = []
    for match in _WORD.finditer(fold(text)):
        if run := match["run"]:
            found += [*run, *(run[index : index + 2] for index in range(len(run) - 1))]
        else:
            found.append(match[0].removesuffix("'s"))
    return found


def stem(word: str) -> str:
    return _STEMMER.stemWord(word)


def terms(text: str) -> list[str]:
    """Every word's stem, common words included: "Will" and "IT" may be what is looked for."""
    return _STEMMER.stemWords(words(text))


def content_terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order."""
    return _STEMMER.stemWords([word for word in words(text) if word not in STOP_WORDS])
