"""Whether a note says what its citations say.

A quote that is real proves little: a model can attach it to anything. So a note has to be made, for the
most part, of words that were said there. This compares words, not meanings: docs/models.md gives its limits.
"""

import re
from functools import partial
from os.path import commonprefix

from consolidation.validation.evidence import Evidence
from consolidation.validation.vocabulary import (
    entries,
    is_english,
    key,
    keys,
    listed_keys,
    numbers,
    rarity,
    says,
    tokens,
)
from memory.language.terms import STOP_WORDS
from memory.providers.embedder import EmbedderUnavailable, local_embedder

STRICT = 0.65
MOST = 0.55
LOOSE = 0.5
"""The share of a note's words, weighted by rarity, that must have been said."""
RELATED = 0.3
"""The cosine at which MiniLM finds two short texts to be about one thing."""

_MONTH = "|".join(f"{month}|{month[:3]}" for month in entries("months"))
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|(?:{_DAY} (?:of )?)?(?:{_MONTH})(?: {_DAY})?|(?:19|20)\d\d"
    rf"|{'|'.join(entries('weekdays'))})\b",
    re.IGNORECASE,
)
_INNER_WORD = re.compile(r"(?<=[^\s.!?:;\"“(]) +([^\W\d_]+[+#]*)")


def among(wanted: str, said: set[str], *, ending: int = 0) -> bool:
    """Whether the key is there, or one that grows out of it: "allergic" out of "allergy".

    Where the stemmer does not know the language, an `ending` of so many letters may differ too.
    """
    if wanted in said or wanted.isdecimal():
        return wanted in said
    return any(
        len(commonprefix([wanted, other])) >= max(4, min(len(wanted), len(other)) - ending)  # noqa: RUF071
        for other in said
        if other[:4] == wanted[:4]
    )


def _claims(note: str) -> dict[str, float]:
    """The keys of the words that make the note's claim, with the weight of each."""
    words = [word for word in tokens(note) if word not in STOP_WORDS]
    claims = [word for word in words if key(word) not in listed_keys("framing")]
    return {key(word): rarity(word) for word in claims or words}


def shares_a_word(note: str, text: str) -> bool:
    said = keys(text)
    return any(among(claim, said, ending=1) for claim in _claims(note))


def has_substance(text: str) -> bool:
    return bool(keys(text) - listed_keys("backchannel"))


def is_about_manner(note: str) -> bool:
    """Whether the note says how the PAL should talk, and nothing else."""
    return says(note, "manner") and _claims(note).keys() <= listed_keys("manner") | listed_keys("framing")


def related(first: str, second: str) -> bool:
    """Whether two texts are about one thing, in the same words or in others."""
    if shares_a_word(first, second):
        return True
    try:
        vectors = local_embedder().embed([first, second])
    except EmbedderUnavailable:
        return False
    return float(vectors[0] @ vectors[1]) >= RELATED


def answers(note: str, evidence: Evidence) -> bool:
    """Whether the person says yes or no to a question about this."""
    return says(evidence.quoted, "yes_or_no") and shares_a_word(note, evidence.question)


def refers_back(evidence: Evidence) -> bool:
    return has_substance(evidence.quoted) and says(evidence.sentences, "referring")


def is_from_the_person(note: str, evidence: Evidence) -> bool:
    """Whether the person put something of their own into the note, and did not just hear it."""
    if not evidence.quoted:
        return False
    if shares_a_word(note, evidence.quoted) or answers(note, evidence):
        return True
    # "I love it" holds only a note's framing, and leaves the rest to what came before.
    return refers_back(evidence) and bool(keys(note) & keys(evidence.quoted))


def without_dates(note: str, evidence: Evidence, *, dated: bool = False) -> str:
    """The note less the dates that were worked out from words such as "last spring"."""
    spoken = f"{evidence.sentences}\n{evidence.question}\n{evidence.pal_quoted}"
    if dated or says(spoken, "time", "weekdays", "months") or re.search(r"\d(?:st|nd|rd|th|/\d)", spoken):
        return _DATE.sub("on", note)
    return note


def is_covered(note: str, said: str, *, names: set[str], share: float) -> bool:
    """Whether every number and name in the note was said, and enough of the rest.

    `names` are the keys of all that was said or is known: "she" may have been named long before.
    """
    said_keys, english = keys(said), is_english(said)
    was_said = partial(among, said=said_keys, ending=0 if english else 2)
    named = {key(word) for name in _names(note) for word in tokens(name)} - listed_keys("framing")
    if not all(was_said(name) or name in names for name in named):
        return False
    claims = _claims(note)
    if not claims or (claims.keys() & listed_keys("people")) - said_keys - names:
        return False
    # "One" is as often a pronoun or an article.
    if not numbers(note) - (set() if "1" in tokens(note) else {"1"}) <= said_keys:
        return False
    if not english:
        # Its function words and its verbs' forms are unknown here, and a note opens with a verb.
        opening = key(tokens(note)[0])
        claims = {claim: 1 for claim in claims if claim != opening or was_said(claim)}
        share = LOOSE
    checked = named | {claim for claim in claims if claim.isdecimal()}
    found = sum(weight for claim, weight in claims.items() if claim in checked or was_said(claim))
    return found > 0 and found >= share * sum(claims.values())


def _names(note: str) -> list[str]:
    return [
        word for word in _INNER_WORD.findall(note) if word[0].isupper() and word.lower() not in STOP_WORDS
    ]
