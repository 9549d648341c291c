"""Deciding, before they are saved, which words of new turns are not to be kept."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from django.conf import settings

from memory.forgetting.contents import Cuts, lines_of
from memory.forgetting.guards import guarded_spans
from memory.forgetting.mentions import find_echoes
from memory.forgetting.term_signatures import Signature, echo_signatures_of
from memory.models import Conversation, Turn
from memory.screening.dialogue import USER, DialogueLine
from memory.screening.spoken import find_requests
from memory.screening.spoken_phrases import find_phrases
from memory.screening.topics import find_topics
from memory.screening.topics.matching import TopicMatcher
from memory.text import markers, spans
from memory.text.spans import Span

LOOK_BACK = 6
_LONGEST_BARE_ANSWER = 8
# Replaces the empty text of an expired turn, so that "forget that" can still point at the turn.
_UNREADABLE = "something"


@dataclass
class PendingRequests:
    """What the person asked for aloud that affects saved data, and so is left for the caller to do."""

    retracted: Cuts = field(default_factory=dict)
    forget: list[tuple[Turn, str]] = field(default_factory=list)
    withheld: list[Signature] = field(default_factory=list)
    """What was off the record, taken back or a bare answer, by which to know the PAL's later echoes."""


def screen(conversation: Conversation, turns: Sequence[Turn]) -> PendingRequests:
    """Cut what is not to be kept out of the unsaved turns, in place. Saved ones are there as context."""
    window = _window(turns)
    lines = lines_of(window)
    heard = [(turn.role, _UNREADABLE if turn.expired else turn.text) for turn in window]
    spoken = find_requests(heard)
    saved = {index for index, turn in enumerate(window) if turn.pk is not None}
    ruled_out, needs_model = ruled_out_spans(conversation, lines, saved)
    withheld = _bare_answers(lines, ruled_out, saved) | spoken.unkept
    requests = PendingRequests(withheld=echo_signatures_of(_withheld(heard, withheld)))
    echoes = _echoes(requests.withheld, lines, withheld)
    for index, turn in enumerate(window):
        unkept = [*spoken.unkept.get(index, []), *echoes.get(index, [])]
        if turn.pk is None:
            turn.text = spans.replace(turn.text, [*unkept, *ruled_out.get(index, [])], markers.NOT_KEPT)
            turn.held = needs_model and markers.has_words(turn.text)
        elif any(markers.has_words(span.of(heard[index][1])) for span in unkept):
            requests.retracted[turn.pk] = unkept
    requests.forget = [(window[r.line], r.subject) for r in spoken.forget if window[r.line].pk is None]
    return requests


def ruled_out_spans(
    conversation: Conversation, lines: Sequence[DialogueLine], saved: Collection[int] = ()
) -> tuple[dict[int, list[Span]], bool]:
    """What the role, the person's topics and recent forgetting rule out, and whether the model must check."""
    store = conversation.store
    own_topics = dict(store.topics.values_list("topic", "names")) if store else {}
    names = [name for tied in own_topics.values() for name in tied]
    matcher = TopicMatcher([*own_topics, *names, *conversation.pal.role.never_keep], names=names)
    found: dict[int, list[Span]] = defaultdict(list)
    for result in (
        find_topics(matcher, lines, screened=saved),
        guarded_spans(conversation, store, lines) if store else {},
    ):
        for index, found_spans in result.items():
            found[index] += found_spans
    return found, bool(own_topics and settings.MODEL)


def _bare_answers(
    lines: Sequence[DialogueLine], ruled_out: Mapping[int, list[Span]], saved: Collection[int]
) -> dict[int, list[Span]]:
    """The short answers to questions that are ruled out. Only the question showed what "Starbucks" was."""
    answers = {}
    for index, found in ruled_out.items():
        if index and index not in saved:
            (asker, question), (role, text) = lines[index - 1 : index + 1]
            asked = asker != USER and (index - 1 in ruled_out or markers.NOT_KEPT in question)
            if asked and role == USER and len(found[0].of(text).split()) <= _LONGEST_BARE_ANSWER:
                answers[index] = found
    return answers


def _withheld(lines: Sequence[DialogueLine], unkept: Mapping[int, list[Span]]) -> list[str]:
    """The person's words that are not kept, less the requests themselves."""
    texts = []
    for index, found in unkept.items():
        role, text = lines[index]
        if role == USER:
            text = spans.blank(text, [phrase.span for phrase in find_phrases(text)])
            texts += [span.of(text).strip() for span in found]
    return texts


def _echoes(
    signatures: Sequence[Signature], lines: Sequence[DialogueLine], unkept: Mapping[int, list[Span]]
) -> dict[int, list[Span]]:
    if not signatures:
        return {}
    kept = [(role, spans.blank(text, unkept.get(index, ()))) for index, (role, text) in enumerate(lines)]
    return {index: found for index, found in find_echoes(signatures, kept).items() if index > min(unkept)}


def reaches_back(turns: Sequence[Turn]) -> bool:
    """Whether a new turn holds a request, which can reach back to the start: "forget this conversation"."""
    return any(turn.pk is None and turn.role == "user" and find_phrases(turn.text) for turn in turns)


def _window(turns: Sequence[Turn]) -> Sequence[Turn]:
    """The new turns, with as many saved turns before them as screening needs for context."""
    if reaches_back(turns):
        return turns
    start = next(index for index, turn in enumerate(turns) if turn.pk is None)
    # Reach back over a stretch that was off the record, to the words that opened it.
    while start and not markers.has_words(turns[start - 1].text):
        start -= 1
    return turns[max(0, start - LOOK_BACK) :]
