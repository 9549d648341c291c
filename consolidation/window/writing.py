"""The model's lines for a store's live calls. Each takes the place of the excerpts from the same turns."""

from dataclasses import dataclass
from typing import cast

from django.db.models import Q

from consolidation.learners.interface import KnownPin, Proposal, SaidTurn, Snapshot, Speaker
from consolidation.learners.model import SMALLEST_PART, TOO_LONG_ERRORS
from consolidation.learners.model.prompting import fitting
from consolidation.learners.model.window import RunningLine, part_tokens, propose_lines, turn_tokens
from consolidation.offlimits import without_ruled_out
from consolidation.runs import Superseded, lock_run, save_progress
from consolidation.validation import validate
from memory.actions.window import FEWEST_TO_WRITE, are_unchanged, first_unwritten, open_to_writing
from memory.db.queue import queue_window_lines
from memory.db.transactions import atomic, lock_conversation
from memory.models import ConsolidationRun, Conversation, Turn, WindowLine
from memory.providers.chat import ChatModel, Usage
from memory.providers.errors import ModelError
from memory.screening.secrets import mask_text
from memory.text.markers import find_markers, has_words

# Forgetting makes the model start again. Beyond this many turns back, the excerpts stay instead.
FURTHEST_BACK = 600
_TURNS_AT_ONCE = 150
_MOST_EARLIER = 100
_MOST_PARTS = 8


@dataclass(frozen=True)
class _Part:
    conversation: Conversation
    revision: int
    turns: list[Turn]
    previous: Turn | None
    earlier: dict[str, WindowLine]
    snapshot: Snapshot


def write_window_lines(run: ConsolidationRun, usage: Usage) -> None:
    chat = ChatModel(usage)
    for conversation in open_to_writing(run.store.conversations.all()):
        first, tokens = None, part_tokens(chat)
        for _ in range(_MOST_PARTS):
            if not (part := _next_part(run, conversation, first, tokens)):
                break
            try:
                proposal = _checked_lines(chat, part)
            except ModelError as error:
                tokens = min(tokens // 2, part_tokens(chat))
                if error.code not in TOO_LONG_ERRORS or tokens < SMALLEST_PART:
                    raise
                continue
            _save(run, part, proposal)
            first = part.turns[-1].order + 1
        else:
            # The store's other runs get their turn, and the rest waits behind them.
            if part and part.conversation.window_lines.written().exists():
                atomic(queue_window_lines)(run.store)


@atomic
def _next_part(
    run: ConsolidationRun, conversation: Conversation, first: int | None, tokens: int
) -> _Part | None:
    lock_run(run)
    if not open_to_writing(Conversation.objects.filter(id=conversation.id, store=run.store)).exists():
        return None
    end = lock_conversation(conversation).selected_through
    if first is None:
        first = max(first_unwritten(conversation), end - FURTHEST_BACK)
    if end - first < FEWEST_TO_WRITE or not run.store.serves_learned:
        return None
    read = list(conversation.turns.filter(order__gte=first - 1, order__lt=min(end, first + _TURNS_AT_ONCE)))
    if any(turn.held for turn in read):
        return None
    said = {
        turn.id: SaidTurn(
            turn.position, cast(Speaker, turn.role), text, turn.said_at.astimezone(conversation.zone)
        )
        for turn in read
        if has_words(text := turn.learnable_text)
    }
    previous = read.pop(0) if first else None
    # A turn that is too long for one request keeps its excerpts.
    prices = {id: price for id, turn in said.items() if (price := turn_tokens(turn)) <= tokens}
    turns = fitting(read, lambda turn: prices.get(turn.id, 0), tokens)
    lines = conversation.window_lines.written().filter(covered=False).select_related("turn")
    earlier = {f"n{n}": line for n, line in enumerate(lines.order_by("-salience", "-id")[:_MOST_EARLIER], 1)}
    snapshot = Snapshot(
        role=run.store.pal.role,
        turns=[said[turn.id] for turn in (previous, *turns) if turn and turn.id in prices],
        # As pins, since a new line may repeat the names and numbers of those.
        pins=[KnownPin(ref, line.text) for ref, line in earlier.items()],
        off_limits=[subject for topic in run.store.topics.all() for subject in topic.subjects],
    )
    return _Part(conversation, run.store.revision, turns, previous, earlier, snapshot)


def _checked_lines(chat: ChatModel, part: _Part) -> Proposal:
    snapshot, turns = part.snapshot, list(part.snapshot.turns)
    previous = (
        turns.pop(0) if turns and part.previous and turns[0].position == part.previous.position else None
    )
    if not turns:
        return Proposal()
    proposal = without_ruled_out(
        validate(propose_lines(chat, turns, previous, snapshot.pins), snapshot), snapshot
    )
    for line in list(proposal.summary):
        if find_markers(mask_text(line.text)):
            proposal.summary.remove(line)
            proposal.refuse(line, "secret")
    return proposal


@atomic
def _save(run: ConsolidationRun, part: _Part, proposal: Proposal) -> None:
    lock_run(run)
    conversation = part.conversation
    if not open_to_writing(Conversation.objects.filter(id=conversation.id, store=run.store)).exists():
        return
    read = [part.previous, *part.turns] if part.previous else part.turns
    # Words that were forgotten while the model was reading them must not be written back.
    if run.store.revision != part.revision or not are_unchanged(read):
        raise Superseded
    lock_conversation(conversation)
    at_position = {turn.position: turn for turn in read}
    lines, covered = [], Q(id__in=[])
    for line in cast(list[RunningLine], proposal.summary):
        replaced = [part.earlier[ref] for ref in line.replaces if ref in part.earlier]
        cited = [(at_position[each.position], each.start or 0, len(each.quote)) for each in line.citations]
        # It stands where the first of its matter was said, so that it is served whenever that would be.
        first = min([*(turn for turn, *_ in cited), *(old.turn for old in replaced)], key=lambda t: t.order)
        salience = max([round(0.5 + line.salience / 2, 2), *(old.salience for old in replaced)])
        lines.append(
            WindowLine(
                store=run.store, conversation=conversation, turn=first, text=line.text, salience=salience
            )
        )
        covered |= Q(id__in=[old.id for old in replaced])
        for turn, start, length in cited:
            covered |= Q(text="", turn=turn, start__lt=start + length, end__gt=start)
    # If a line was refused, the excerpts that no other line cites stay, since its detail may be among them.
    if lines and not proposal.dropped:
        shown = {turn.position for turn in part.snapshot.turns}
        covered |= Q(text="", turn__in=[turn for turn in part.turns if turn.position in shown])
    conversation.window_lines.filter(covered).update(covered=True)
    WindowLine.objects.bulk_create(lines)
    conversation.written_through = part.turns[-1].order + 1
    conversation.save(update_fields=["written_through"])
    save_progress(run)
