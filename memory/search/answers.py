"""A question often matches where its answer would not: "Clamshells" says nothing of a physio."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from memory.language.references import changes_subject
from memory.models import Turn
from memory.search.hits import Hit
from memory.search.questions import is_an_answer, only_asks, subjects


def answer_to(question: Hit) -> Hit | None:
    """The person's answer to a turn of the PAL's that only asks. It takes the question's score."""
    if not question.following or not only_asks(question.text):
        return None
    for reply in question.following:
        if changes_subject(reply.text):
            break
        if is_an_answer(reply.text):
            return replace(reply, before=question.turn, score=question.score, parts=question.parts)
    return None


def with_answers(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Each of the PAL's questions gives way to its answer, which has the question `before` it."""
    seen, hesitations = set(), []
    for found in hits:
        hit = answer_to(found) or found
        if _only_hesitates(hit):
            hesitations.append(hit)
        elif hit.id not in seen:
            seen.add(hit.id)
            yield hit
    yield from hesitations


def _only_hesitates(hit: Hit) -> bool:
    """An "um" before the answer matches by the question that it follows, and has nothing to tell."""
    goes_on = hit.turn and hit.after and hit.turn.role == hit.after.role == Turn.Role.USER
    return bool(goes_on) and not (subjects(hit.text) or is_an_answer(hit.text))
