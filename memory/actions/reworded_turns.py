"""Putting a final transcript's wording in place of the live one. The caller holds the conversation's lock."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from memory.actions.forgetting import forget_spoken
from memory.db.transactions import about_to_be_slow, bump_revision
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import lines_of
from memory.forgetting.planning import plan_cuts
from memory.language.rewordings import Rewording, Wording, find_rewordings
from memory.language.terms import content_terms
from memory.models import Conversation, Origin, ProfileFact, Source, Turn
from memory.screening.spoken import find_requests
from memory.screening.spoken_phrases import find_phrases
from memory.text import markers
from memory.text.spans import Span

_WORD = re.compile(r"\w+")
_QUICKLY_COMPARED = 200


@dataclass(frozen=True)
class Replacement:
    old: list[Turn]
    new: list[Turn]


def reworded(saved: Sequence[Turn], sent: Sequence[Turn], pairs: Sequence[int | None]) -> list[Rewording]:
    unpaired = set(range(len(saved))).difference(pairs)
    if min(len(unpaired), pairs.count(None)) > _QUICKLY_COMPARED:
        about_to_be_slow()
    return find_rewordings(
        [
            Wording(turn.role, turn.learnable_text, index in unpaired and _is_cut(turn), turn.sent_length)
            for index, turn in enumerate(saved)
        ],
        [Wording(turn.role, turn.text) for turn in sent],
        pairs,
    )


def _is_cut(turn: Turn) -> bool:
    # Later turns are screened by rereading "off the record", so those very words have to stay too.
    holds_request = turn.role == Turn.Role.USER and find_phrases(turn.text)
    return bool(turn.expired or turn.struck or markers.find_markers(turn.text) or holds_request)


def take_over(old: list[Turn], new: list[Turn]) -> Replacement:
    """Give the unsaved turns the place and the times of those that they replace."""
    new[0].position = old[0].position
    new[0].other_digests = [digest for turn in old for digest in (turn.digest, *turn.other_digests)]
    for turn in new:
        turn.said_at, turn.received_at = old[0].said_at, old[0].received_at
    return Replacement(old, new)


def keep_saved_wording(conversation: Conversation, old: list[Turn], unkept: list[Turn]) -> None:
    """Nothing is kept of the other wording, but a request to forget in it counts: it may be heard better."""
    old[0].other_digests += [turn.digest for turn in unkept]
    old[0].save(update_fields=["other_digests"])
    for request in find_requests(lines_of(unkept)).forget:
        forget_spoken(conversation, request.subject, request=old[-1])


def delete_replaced(conversation: Conversation, replacements: Sequence[Replacement]) -> list[Source]:
    """Call it once the new turns are screened. Gives the old turns' sources, to be saved after the new."""
    moved: list[Source] = []
    if store := conversation.store:
        # Where screening cuts the new wording, what was learned from the old one has to go as well.
        cut = [each for each in replacements if any(markers.find_markers(turn.text) for turn in each.new)]
        if cuts := {turn.id: [Span(0, len(turn.text))] for each in cut for turn in each.old}:
            apply_plan(plan_cuts(store, cuts), markers.NOT_KEPT)
        whole = {turn.id: each for each in replacements for turn in each.old if turn.id not in cuts}
        sources = Source.objects.filter(turn__in=list(whole)).select_related("fact")
        for source in sources:
            moved += _moved(source, whole[source.turn_id])
            if source.fact:
                _reopen_if_misheard(source.fact, whole[source.turn_id], conversation)
        bump_revision(store)
    Turn.objects.filter(id__in=[turn.id for each in replacements for turn in each.old]).delete()
    return moved


def _moved(source: Source, replacement: Replacement) -> Iterator[Source]:
    """The source in the new wording: one for each turn that its words now lie in."""
    old, new = (
        [(turn, Span(*word.span())) for turn in turns for word in _WORD.finditer(turn.text)]
        for turns in (replacement.old, replacement.new)
    )
    cited = {
        at for at, (turn, span) in enumerate(old) if turn.id == source.turn_id and span.overlaps(source.span)
    }
    before, after = ([span.of(turn.text).casefold() for turn, span in side] for side in (old, new))
    places: list[int] = []
    for change, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if inside := sorted(cited.intersection(range(first, last))):
            places += [start + at - first for at in inside] if change == "equal" else range(start, end)
    owner = {name: getattr(source, name) for name in ("store_id", "fact_id", "event_id", "sentence_id")}
    # With its words gone it still has to cite the turn, or learning again would not know to drop its item.
    for _, run in groupby([new[at] for at in places] or new, key=lambda word: id(word[0])):
        (turn, opening), *_ = words = list(run)
        yield Source(**owner, turn=turn, start=opening.start, end=words[-1][1].end)


def _reopen_if_misheard(fact: ProfileFact, replacement: Replacement, conversation: Conversation) -> None:
    """A fact that the PAL's tool saved is not learned again, unless it counts as the conversation's."""
    old, new = (
        {term for turn in turns for term in content_terms(turn.text)}
        for turns in (replacement.old, replacement.new)
    )
    unheard = (old - new).intersection(content_terms(fact.text))
    if unheard and fact.origin == Origin.LEARNED and fact.conversation_id is None:
        ProfileFact.objects.filter(id=fact.id).update(conversation=conversation)
