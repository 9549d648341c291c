"""Judging which words a whole group may hear. Every member will be told, so doubt means no."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean

from consolidation.learners.builtin.classifier import VectorCache, classify, dateless
from consolidation.learners.builtin.english import PATTERNS, WORDS, is_past, tokens, topic_words, verb_of
from consolidation.learners.builtin.network import classify_by_network
from consolidation.learners.builtin.units import Unit, without_opening
from memory.language.dates import find_dates, is_recurring

_SURE = 0.74
"""Raising it shares fewer private sentences, and less of the group's business."""
_CLAUSE_SURE = 0.25
"""A clause says less than its sentence does, so it has only not to look private."""
_WORD_WEIGHT = 0.35
_PLAINLY_PRIVATE = 0.75


def sureness(text: str, vectors: VectorCache) -> float:
    """From 0 to 1, how surely the words are the whole group's business. With no embedder it is 0."""
    # A first name is taken for a member's, but a name with a title for that of whoever leads the group.
    text = PATTERNS["titled_name"].sub("the teacher", dateless(text))
    if (vector := vectors.vector(text)) is None or not WORDS["one_person"].isdisjoint(tokens(text)):
        return 0.0
    opinions = [classify("group", text, vectors), classify_by_network(vector)]
    sure = fmean(scores["shared"] / max(1 - scores["idle"], 1e-6) for scores in opinions)
    for label in ("sensitive", "name"):
        sure *= 1 - _WORD_WEIGHT * _likeliest_word(label, text, vectors)
    return sure


def note_may_be_shared(note: str, vectors: VectorCache) -> bool:
    """For a text such as "Finished chapter 5", whose unspoken subject is the group."""
    first = "".join(tokens(note)[:1])
    has_no_subject = is_past(first) or first in WORDS["auxiliaries"]
    return sureness(f"The group {note[:1].lower()}{note[1:]}" if has_no_subject else note, vectors) >= _SURE


def shareable_passages(own: Sequence[Unit], vectors: VectorCache) -> Iterator[list[Unit]]:
    """The sentences that the group may hear, less any clauses in which the speaker talks of themselves."""
    private_in, after_private = None, False
    for (_, personal), clauses in groupby(own, lambda unit: (unit.sentence, _is_personal(unit))):
        passage = list(clauses)
        first, text = passage[0], wording(passage)
        asked = first.question is not None and _is_private(first.question.bare, vectors)
        carries_on = asked or after_private or private_in == first.citation.position
        if not personal and (not carries_on or _changes_the_subject(passage)) and _is_sure(passage, vectors):
            after_private = False
            yield passage
        elif subject_words(text):
            after_private = _is_private(text, vectors)
            private_in = first.citation.position if after_private else private_in


def wording(passage: Sequence[Unit]) -> str:
    """The clauses as one text, without the "I think" or "just so you know" that leads in to it."""
    text = passage[0].bare
    for unit in passage[1:]:
        text += f"{',' * (unit.after_comma and text[-1:].isalnum())} {unit.text}"
    text = without_opening(PATTERNS["lead_in"].sub("", text.strip(", ").replace("’", "'")))
    return PATTERNS["my_group"].sub("our", PATTERNS["tag"].sub("", text)).strip(", ")


def subject_words(text: str) -> list[str]:
    """What the text is about, apart from days and changes of day. "They moved it to Friday" has none."""
    return [word for word in topic_words(dateless(text)) if verb_of(word) not in WORDS["rescheduling"]]


def _is_personal(unit: Unit) -> bool:
    return not WORDS["speaker"].isdisjoint(tokens(wording([unit])))


def _is_sure(passage: Sequence[Unit], vectors: VectorCache) -> bool:
    text = wording(passage)
    if not subject_words(text):
        return WORDS["one_person"].isdisjoint(tokens(text))
    clauses = [wording([unit]) for unit in passage[1:] if len(subject_words(unit.bare)) > 1]
    return sureness(text, vectors) >= _SURE and all(sureness(c, vectors) >= _CLAUSE_SURE for c in clauses)


def _is_private(text: str, vectors: VectorCache) -> bool:
    scores = classify("group", dateless(text), vectors)
    as_a_whole = bool(subject_words(text)) and scores["private"] + scores["household"] >= _PLAINLY_PRIVATE
    return as_a_whole or _likeliest_word("sensitive", text, vectors) >= _PLAINLY_PRIVATE


def _likeliest_word(label: str, text: str, vectors: VectorCache) -> float:
    """A sentence's vector is an average, in which one name or one telling word counts for little."""
    return max((classify("group_word", word, vectors)[label] for word in topic_words(text)), default=0.0)


def _changes_the_subject(passage: Sequence[Unit]) -> bool:
    """After "I've started therapy", "we meet on Tuesdays" is more of the same. "Our class…" is not."""
    text = wording(passage)
    if not WORDS["dependent"].isdisjoint(tokens(passage[0].text)[:1]) and passage[0].after_comma:
        return False
    is_timetable = bool(find_dates(text)) or is_recurring(text)
    return not WORDS["groups"].isdisjoint(tokens(text)) or len(subject_words(text)) > 1 + 2 * is_timetable
