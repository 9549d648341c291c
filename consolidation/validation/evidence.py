"""What a change's citations say, read together with the talk around them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from consolidation.learners.interface import Citation
from consolidation.validation.quotes import Transcript

REACH = 600
"""How many characters to each side of a quote may tell what it is about."""
LONGEST_QUOTE = 4000
"""Of a longer one, which is no clause, only the start is read."""

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n|(?<=[。！？])")
_QUESTION_MARK = re.compile(r"[?？؟]")
_INVERSION = re.compile(
    r"\b(?:do|does|did|are|is|was|were|have|has|would|will|can|could|shall|should) (?:you|your|we|i)\b",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(r"\W*(?:(?:and|so|well|now)\W+)?(?:since|as|because|given|seeing)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Evidence:
    citations: Sequence[Citation]
    said_at: datetime
    quoted: str
    """The person's words that are cited."""
    sentences: str
    """The same, each with the rest of its sentence."""
    lead_ins: Sequence[str]
    """The same, each from the start of its sentence."""
    nearby: str
    """The same, with what else the person said around it and just before."""
    question: str
    """What the PAL asked just before."""
    pal_quoted: str
    pal_nearby: str
    """The PAL's words around those that are cited, and just before the person's."""


def gather(citations: Sequence[Citation], transcript: Transcript) -> Evidence:
    """From citations that have been located."""
    quoted, sentences, lead_ins, nearby, questions, pal_quoted, pal_nearby = [], [], [], [], [], [], []
    for citation in citations:
        turn = transcript.turn(citation.position)
        start = citation.start or 0
        quote = citation.quote[:LONGEST_QUOTE]
        end = start + len(quote)
        left, right = turn.text[max(0, start - REACH) : start], turn.text[end : end + REACH]
        earlier = transcript.before(turn.position, 4)
        if turn.role == "assistant":
            pal_quoted.append(quote)
            pal_nearby.append(left + quote + right)
            nearby += [other.text[-REACH:] for other in earlier[:1] if other.role == "user"]
            continue
        quoted.append(quote)
        lead_ins.append(_SENTENCE_END.split(left)[-1] + quote)
        rest = _SENTENCE_END.split(quote[-1] + right)[0][1:]
        sentences.append(lead_ins[-1] + rest)
        nearby += [left + quote + right]
        nearby += [other.text[-REACH:] for other in earlier if other.role == "user"]
        for other in earlier[:1]:
            if other.role == "assistant":
                pal_nearby.append(other.text[-REACH:])
                questions += _questions(other.text[-REACH:])
    return Evidence(
        citations=citations,
        said_at=max(transcript.turn(citation.position).said_at for citation in citations),
        quoted="\n".join(quoted),
        sentences="\n".join(sentences),
        lead_ins=lead_ins,
        nearby="\n".join(nearby),
        question="\n".join(questions),
        pal_quoted="\n".join(pal_quoted),
        pal_nearby="\n".join(pal_nearby),
    )


def _questions(text: str) -> list[str]:
    *asked, rest = _QUESTION_MARK.split(text)
    found = [_SENTENCE_END.split(piece)[-1] for piece in asked]
    # Speech recognition often leaves the question mark out.
    last = _SENTENCE_END.split(rest.strip().rstrip("。！"))[-1]
    if _INVERSION.search(last):
        found.append(last)
    return [_without_preamble(question) for question in found]


def _without_preamble(question: str) -> str:
    """In "Since you row, do you want a tip?" the rowing is taken for granted, not asked about."""
    if not _PREAMBLE.match(question):
        return question
    inversion = _INVERSION.search(question)
    return question[inversion.start() :] if inversion else question.rpartition(",")[2]
