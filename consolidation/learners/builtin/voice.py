"""Where the person speaks for themselves, and is not quoting, pasting or playing a part."""

import re
from collections.abc import Iterator, Sequence

from consolidation.learners.builtin.lexicon import CUES, WORDS, base_form, key, says
from consolidation.learners.interface import SaidTurn
from memory.language.clauses import clauses, sentences
from memory.text.markers import SECRET, find_markers
from memory.text.spans import Span, merge

_QUOTED = re.compile(r"```[^`]*(?:```|$)|^[ \t]{0,8}>.*$|[\"“][^\"“”]{1,4000}[\"”]", re.MULTILINE)
_SPEAKS = re.compile(r"\b(?:i|my|we|our)\b", re.IGNORECASE)
_SPEAKER_LABEL = re.compile(r"^[A-Z][\w ]{0,20}: \S.*$", re.MULTILINE)
_STRUCK = re.compile(r" {3,}")
_SINGULAR = re.compile(r"\b(?:i|my|me)\b(?!\.)", re.IGNORECASE)
_LONGEST_REMARK = 700
_SHORTEST_QUOTED_SPEECH = 4
_UNFINISHED = WORDS["determiners"] | WORDS["prepositions"] | WORDS["auxiliaries"] | WORDS["subjects"]


def in_character(turns: Sequence[SaidTurn]) -> set[int]:
    """The positions of the person's turns that belong to a role play."""
    playing, found = False, set()
    for turn in turns:
        if turn.role != "user":
            continue
        if playing and says("role_play_over", turn.text):
            playing = False
        elif any(says("role_play", span.of(turn.text)) for span in sentences(turn.text)):
            playing = True
        if playing:
            found.add(turn.position)
    return found


def is_document(text: str) -> bool:
    """Long, and hardly ever "I": the "we" of such a turn is some author's."""
    return len(text) > _LONGEST_REMARK and len(_SINGULAR.findall(text)) * _LONGEST_REMARK < len(text)


def own_clauses(text: str) -> Iterator[Span]:
    """The clauses that are whole, and in the speaker's own voice."""
    position = 0
    for gap in [*merge([*_gaps(text), *_borrowed(text)]), Span(len(text), len(text))]:
        found = [Span(position + start, position + end) for start, end in clauses(text[position : gap.start])]
        if found and gap.end > gap.start and _is_cut_short(found[-1].of(text), gap.of(text)):
            found.pop()
        yield from found
        position = gap.end


def _gaps(text: str) -> list[Span]:
    return [*find_markers(text), *(Span(*match.span()) for match in _STRUCK.finditer(text))]


def _borrowed(text: str) -> Iterator[Span]:
    for match in _QUOTED.finditer(text):
        # A title or a nickname in quotation marks is part of the person's own sentence.
        is_speech = len(match[0].split()) >= _SHORTEST_QUOTED_SPEECH and _SPEAKS.search(match[0])
        if is_speech or match[0][0] not in '"“':
            yield Span(*match.span())
    lines = [Span(*match.span()) for match in _SPEAKER_LABEL.finditer(text)]
    if len(lines) > 1:
        yield from lines
    for handover in CUES["hands_over_text"].finditer(text):
        told = key(" ".join(text[max(0, handover.start() - 12) : handover.start()].split()[-1:]))
        if told not in ("i", "to", "i'll", "we", "a", "the") or handover[0].endswith(":"):
            yield Span(_end_of_request(text, handover), len(text))
            return


def _end_of_request(text: str, handover: re.Match[str]) -> int:
    if not handover[0][-1].isalpha():
        return handover.end()
    return handover.start() + clauses(text[handover.start() : handover.end() + 200])[0].end


def _is_cut_short(clause: str, gap: str) -> bool:
    if clause[-1] in ".!?:":
        return False
    last = key(clause.split()[-1])
    return SECRET in gap or last in _UNFINISHED or (len(clause.split()) < 4 and base_form(last) is not None)
