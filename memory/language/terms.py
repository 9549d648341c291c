"""The words that keyword search and matching compare: folded, stemmed, and split in unspaced scripts."""

import unicodedata
from functools import lru_cache

import regex
import Stemmer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"(?P<run>[{_UNSPACED}]+)|{_LETTER}+(?:'{_LETTER}+)*(?:(?:\+\+|\#)(?!{_LETTER}))?", regex.V1
)
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}]\p{Mn}*)\p{Mn}")
_PLAIN = str.maketrans({"’": "'", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i"})

STOP_WORDS = frozenset(
    """a about above after again all also am an and any are aren't as at be because been before being
    below between both but by can can't cannot could couldn't did didn't do does doesn't doing don't down
    during each few for from further had hadn't has hasn't have haven't having he he'd he'll her here hers
    herself him himself his how i i'd i'll i'm i've if im in into is isn't it its itself ive just me more
    most my myself no nor not now of off on once only or other our ours ourselves out over own same she
    she'd she'll should shouldn't so some such than that the their theirs them themselves then there these
    they they'd they'll they're they've this those through to too under until up us very was wasn't we
    we'd we'll we're we've were weren't what when where which while who whom why will with won't would
    wouldn't you you'd you'll you're you've your yours yourself""".split()  # noqa: SIM905
)


def fold(text: str) -> str:
    """Lower case, without accents."""
    text = text.casefold()
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).translate(
        _PLAIN
    )


def words(text: str) -> list[str]:
    """Folded words in order. A run in an unspaced script gives its characters and their pairs."""
    found: list[str] = []
    for match in _WORD.finditer(fold(text)):
        if run := match["run"]:
            found += [*run, *(run[index : index + 2] for index in range(len(run) - 1))]
        else:
            found.append(match[0].removesuffix("'s"))
    return found


@lru_cache(maxsize=1)
def _stemmer() -> Stemmer.Stemmer:
    # No cache: words must not stay in a process after they are forgotten, and threads share the stemmer.
    return Stemmer.Stemmer("english", 0)


def stem(word: str) -> str:
    return _stemmer().stemWord(word)


def terms(text: str) -> list[str]:
    """Every word's stem, common words included: "Will" and "IT" may be what is looked for."""
    return _stemmer().stemWords(words(text))


def content_terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order."""
    return _stemmer().stemWords([word for word in words(text) if word not in STOP_WORDS])
