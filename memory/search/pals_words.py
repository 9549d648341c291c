"""Which of the PAL's own words are worth recalling. Most are chatter, or repeat what the person had said."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from memory.language.clauses import sentences
from memory.language.numbers import numbers
from memory.language.references import asks
from memory.language.terms import content_terms
from memory.language.vocabulary import is_specific_term
from memory.models import Store, Turn
from memory.search.hits import Hit, load_hits
from memory.search.questions import has_cue, has_question, only_asks, subjects
from memory.text.cleaning import shorten

LONGEST = 600
# Each of the person's turns that matches this well leads to the PAL's reply.
_REPLIES = 2
_NAME = re.compile(r"(?<=[\w,:] )[A-Z][\w'’-]+")


def is_by_pal(hit: Hit) -> bool:
    return hit.turn is not None and hit.turn.role == Turn.Role.ASSISTANT


def with_pals_words(store: Store, hits: Sequence[Hit], message: str, about: str, at: datetime) -> list[Hit]:
    """The hits with one of the PAL's turns at most, or two if the message asks what the PAL said.

    `about` is the message less its framing. The person's own words come first unless the PAL's are asked for.
    """
    asked_for = has_cue("pals_words", message)
    theirs = [hit for hit in hits if not is_by_pal(hit)]
    replies = _replies(store, theirs, at, to_any=asked_for)
    known = [message, *(hit.text for hit in theirs)]
    # A long turn is an essay, with a word or two about almost anything.
    looks_back = has_cue("own_affairs", message) and not has_cue("of_the_present", message)
    takes_essays = asked_for or looks_back or has_cue("reminding", message)
    told: dict[object, Hit] = {}
    for hit in sorted([*replies.values(), *filter(is_by_pal, hits)], key=lambda hit: -hit.score):
        if len(hit.text) > LONGEST and not takes_essays:
            continue
        part = telling_part(hit, about)
        is_wanted = asked_for or not theirs or (hit.before is not None and hit.before.id in replies)
        if _adds_to(known, part.text, any_word=is_wanted) and len(told) < 1 + asked_for:
            told.setdefault(hit.id, part)
            known.append(part.text)
    answered = {hit.before.id for hit in told.values() if hit.before}
    # A question has nothing to tell. Its answer carries it.
    theirs = [hit for hit in theirs if not (hit.id in answered and only_asks(hit.text))]
    if asked_for and theirs:
        return [*(hit.raised_to(theirs[0].score, "speaker") for hit in told.values()), *theirs]
    return sorted([*told.values(), *theirs], key=lambda hit: -hit.score)


def _replies(store: Store, theirs: Sequence[Hit], at: datetime, *, to_any: bool) -> dict[object, Hit]:
    """By the id of the turn that each replies to, whose score it takes."""
    asking = {
        hit.after.id: hit
        for hit in [hit for hit in theirs if hit.turn][:_REPLIES]
        if hit.after
        and hit.after.role == Turn.Role.ASSISTANT
        and (to_any or only_asks(hit.text) or _gives_a_reference(hit))
    }
    loaded = load_hits(store, at, turns=asking)
    return {
        question.id: replace(loaded[id], score=question.score, parts=question.parts)
        for id, question in asking.items()
        if id in loaded
    }


def _gives_a_reference(hit: Hit) -> bool:
    """As "I've logged it as 77-1093" does, in reply to "I need a case opened"."""
    reply = hit.after.served_text if hit.after else ""
    return (
        len(reply) <= LONGEST
        and not has_question(hit.text)
        and bool(numbers(reply) - numbers(hit.text) - {"1"})
    )


def telling_part(hit: Hit, about: str) -> Hit:
    """A long turn of the PAL's is cut down, to start at the statement that is most about the message."""
    text, wanted = hit.text, subjects(about)
    if len(text) <= LONGEST or not is_by_pal(hit):
        return hit
    said = [span for span in sentences(text) if subjects(span.of(text)) and not asks(span.of(text))]
    start = max(said, key=lambda span: len(wanted & subjects(span.of(text)))).start if said else 0
    return replace(hit, text="…" * bool(start) + shorten(text[start:], LONGEST))


def _adds_to(known: Iterable[str], text: str, *, any_word: bool) -> bool:
    """Whether it states a new number or name. With `any_word`, any rare word that is new will do."""
    before = " ".join(known)
    stated = " ".join(span.of(text) for span in sentences(text) if not asks(span.of(text)))
    new = subjects(stated) - subjects(before)
    if numbers(stated) - numbers(before) - {"1"} or new & set(content_terms(" ".join(_NAME.findall(stated)))):
        return True
    return any_word and any(map(is_specific_term, new))
