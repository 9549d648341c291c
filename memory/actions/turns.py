"""Saving turns: mask, find what is new, screen, save, index. The caller holds the conversation's lock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

from django.utils import timezone

from memory import limits
from memory.actions.forgetting import forget_spoken, retract
from memory.actions.reworded_turns import (
    Replacement,
    delete_replaced,
    keep_saved_wording,
    reworded,
    take_over,
)
from memory.actions.window import rewind_summary
from memory.db.queue import queue_screening
from memory.errors import Conflict, OverLimit
from memory.forgetting.contents import lines_of
from memory.forgetting.guards import post_echo_guard
from memory.forgetting.new_turns import LOOK_BACK, reaches_back, screen
from memory.models import Conversation, Source, Turn
from memory.screening.saving_rules import reason_to_seal
from memory.screening.secrets import mask_secrets
from memory.screening.spoken import find_requests
from memory.search.index import index_turns
from memory.text import markers
from memory.text.transcripts import Message, Transcript, align


def save_transcript(conversation: Conversation, transcript: Transcript, *, final: bool) -> int:
    """Save the turns of a whole transcript that are new or reworded, and say how many there were."""
    saved, sent, pairs = _paired(conversation, transcript)
    replacements: list[Replacement] = []
    unkept: list[tuple[list[Turn], list[Turn]]] = []
    # What stands in each saved turn's place.
    slots = [[turn] for turn in saved]
    # Before the end, a transcript that repeats no saved turn is one that carries on from them.
    is_whole = saved and None in pairs and (final or any(pair is not None for pair in pairs))
    for rewording in reworded(saved, sent, pairs) if is_whole else ():
        old, new = [saved[index] for index in rewording.saved], [sent[index] for index in rewording.sent]
        for index in rewording.sent:
            pairs[index] = rewording.saved[0]
        if rewording.replaces:
            replacements.append(take_over(old, new))
            for index in rewording.saved:
                slots[index] = new if index == rewording.saved[0] else []
        else:
            unkept.append((old, new))
    # A new turn goes before the next turn that is already known, or else at the end.
    waiting: list[Turn] = []
    for turn, pair in zip(sent, pairs, strict=True):
        if pair is None:
            waiting.append(turn)
        elif waiting:
            slots[pair], waiting = [*waiting, *slots[pair]], []
    merged = [*chain.from_iterable(slots), *waiting]
    taken, heirs = {turn.position for turn in saved}, {id(each.new[0]) for each in replacements}
    free = max(conversation.next_position, transcript.length)
    for turn in merged:
        if turn.pk is None and turn.position in taken and id(turn) not in heirs:
            turn.position, free = free, free + 1
    added = _save(conversation, merged, next_position=free, live=False, replacements=replacements)
    for old, new in unkept:
        keep_saved_wording(conversation, old, new)
    return added


def unsaved_turns(conversation: Conversation, transcript: Transcript) -> list[Turn]:
    """The turns that `save_transcript` would add. It only reads, and needs no lock."""
    _saved, sent, pairs = _paired(conversation, transcript)
    return [turn for turn, pair in zip(sent, pairs, strict=True) if pair is None]


def _paired(
    conversation: Conversation, transcript: Transcript
) -> tuple[list[Turn], list[Turn], list[int | None]]:
    """The saved turns, the sent ones, and for each sent one the index of the saved one that it repeats."""
    saved = list(conversation.turns.all()) if conversation.turn_count else []
    sent = _drafts(conversation, transcript.messages, before=[])
    pairs = align([turn.digest for turn in saved], [turn.digest for turn in sent])
    _pair_other_wordings(saved, sent, pairs)
    _pair_masked(saved, sent, pairs)
    return saved, sent, pairs


def save_messages(conversation: Conversation, transcript: Transcript, position: int | None) -> int:
    """Append turns. `position` is that of the first, and makes it safe to send them again."""
    start = conversation.next_position if position is None else position
    merged, earlier = _latest_turns(conversation, start)
    at_position = {turn.position: turn for turn in merged}
    reworded_since = {digest for turn in merged for digest in turn.other_digests}
    before = [turn for turn in merged if turn.position < start][-LOOK_BACK:]
    messages = [replace(message, index=start + message.index) for message in transcript.messages]
    for turn in _drafts(conversation, messages, before):
        known = at_position.get(turn.position)
        if turn.position < conversation.next_position and turn.digest in reworded_since:
            continue
        if known is None:
            place = len(merged)
            while place and merged[place - 1].position > turn.position:
                place -= 1
            merged.insert(place, turn)
        elif known.digest != turn.digest and not _may_be_same(known, turn):
            raise Conflict(
                f"Position {turn.position} already holds a different message.",
                code="position_taken",
                field="position",
            )
    if earlier and reaches_back(merged):
        merged, earlier = [*conversation.turns.filter(order__lt=earlier), *merged], 0
    next_position = max(conversation.next_position, start + transcript.length)
    return _save(conversation, merged, next_position=next_position, live=True, earlier=earlier)


def _latest_turns(conversation: Conversation, position: int) -> tuple[list[Turn], int]:
    """The turns from this position on, with the context that screening needs, and how many come before.

    Only the end is read, so that an append costs no more in a long conversation than in a short one.
    """
    first = conversation.turn_count
    if position < conversation.next_position:
        sent_again = conversation.turns.filter(position__gte=position)
        first = min(sent_again.values_list("order", flat=True), default=first)
    reach = 2 * LOOK_BACK
    while True:
        earlier = max(first - reach, 0)
        turns = list(conversation.turns.filter(order__gte=earlier))
        # A stretch that is off the record has no words, and the context has to include what opened it.
        if not earlier or any(markers.has_words(turn.text) for turn in turns[LOOK_BACK:reach]):
            return turns, earlier
        reach *= 4


def _drafts(conversation: Conversation, messages: Sequence[Message], before: Sequence[Turn]) -> list[Turn]:
    texts = mask_secrets([*lines_of(before), *((message.role, message.text) for message in messages)])
    return [
        Turn(
            store=conversation.store,
            conversation=conversation,
            position=message.index,
            role=message.role,
            text=text,
            digest=turn_digest(conversation, message.role, text),
            sent_length=len(text),
            said_at=message.said_at,  # type: ignore[misc]  # _save fills in a missing time.
        )
        for message, text in zip(messages, texts[len(before) :], strict=True)
    ]


def turn_digest(conversation: Conversation, role: str, text: str) -> str:
    # A final transcript often differs from the live turns in case and punctuation alone.
    bare = "".join(filter(str.isalnum, text.casefold())) or text
    return conversation.account.keyed_hash(f"turn {role}", bare)


def _may_be_same(saved: Turn, sent: Turn) -> bool:
    """A secret is found with the help of nearby turns, so one turn can be masked in two ways."""
    if saved.role != sent.role or markers.SECRET not in saved.text + sent.text:
        return False
    first, second = (turn.text.split(markers.SECRET)[0] for turn in (saved, sent))
    return first.startswith(second) or second.startswith(first)


def _pair_other_wordings(saved: Sequence[Turn], sent: Sequence[Turn], pairs: list[int | None]) -> None:
    known: dict[str, list[int]] = defaultdict(list)
    for index, turn in enumerate(saved):
        for digest in turn.other_digests:
            known[digest].append(index)
    for index, turn in enumerate(sent):
        if pairs[index] is None and known.get(turn.digest):
            pairs[index] = known[turn.digest].pop(0)


def _pair_masked(saved: Sequence[Turn], sent: Sequence[Turn], pairs: list[int | None]) -> None:
    paired, following = set(pairs), 0
    for index, pair in enumerate(pairs):
        unclaimed = following < len(saved) and following not in paired
        if pair is None and unclaimed and _may_be_same(saved[following], sent[index]):
            pair = pairs[index] = following
        if pair is not None:
            following = pair + 1


def _save(
    conversation: Conversation,
    turns: Sequence[Turn],
    *,
    next_position: int,
    live: bool,
    earlier: int = 0,
    replacements: Sequence[Replacement] = (),
) -> int:
    """`turns` are the conversation's in order, saved and new, less the first `earlier`."""
    new = [turn for turn in turns if turn.pk is None]
    if earlier + len(turns) > limits.MESSAGES or (live and next_position > limits.MESSAGES):
        raise OverLimit(f"A conversation holds at most {limits.MESSAGES:,} messages.", field="messages")
    conversation.next_position = next_position
    if not new:
        return 0
    last_said_at = max((turn.said_at for turn in new if turn.said_at), default=None)
    conversation.sealed_because = reason_to_seal(conversation, last_said_at)
    if conversation.sealed_because:
        _honour_without_keeping(conversation, new)
        return 0
    _place(conversation, turns, earlier, live=live)
    requests = screen(conversation, turns)
    sources = delete_replaced(conversation, replacements) if replacements else []
    Turn.objects.bulk_create(new, batch_size=500)
    Source.objects.bulk_create(sources)
    rewind_summary(conversation, new[0].order)
    index_turns(new)
    conversation.turn_count = earlier + len(turns)
    if requests.retracted:
        retract(conversation, requests.retracted)
    post_echo_guard(conversation, requests.withheld)
    for turn, subject in requests.forget:
        forget_spoken(conversation, subject, request=turn)
    if conversation.store and any(turn.held for turn in new):
        queue_screening(conversation.store)
    return len(new)


def _place(conversation: Conversation, turns: Sequence[Turn], earlier: int, *, live: bool) -> None:
    """Number the turns in order, and give a time to each new one that came without."""
    clock: datetime = conversation.started_at
    if live:
        clock += timezone.now() - conversation.received_at
    moved = []
    for index, turn in enumerate(turns):
        order = earlier + index
        if turn.pk is None:
            turn.said_at = turn.said_at or max(clock, turns[index - 1].said_at if index else clock)
        elif turn.order != order:
            moved.append(turn)
        turn.order = order
    Turn.objects.bulk_update(moved, ["order"], batch_size=500)


def _honour_without_keeping(conversation: Conversation, turns: Sequence[Turn]) -> None:
    """A spoken "forget" counts even in a call that keeps nothing. It reaches back from the call's start."""
    for request in find_requests(lines_of(turns)).forget:
        forget_spoken(conversation, request.subject, request=None)
