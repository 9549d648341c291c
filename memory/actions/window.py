"""Keeping a call's running summary: asking the workers for it, and saving what they made."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import QuerySet

from memory.db.prepared import fetch
from memory.db.queue import queue_window_lines, wake_for_windows
from memory.db.transactions import atomic, lock_conversation
from memory.models import Conversation, Turn, WindowLine
from memory.window.excerpts import Excerpt

# Workers are woken each time a call has grown by this many turns: sooner once its window is in use.
STEP = 64
STEP_WHEN_WANTED = 16
# The model is asked when this many turns wait for it.
FEWEST_TO_WRITE = 12

# It waits for no lock. If one is held, the next request for the window asks again.
_ASK = """
UPDATE memory_conversation SET window_wanted = true, window_due = true
WHERE id = (SELECT id FROM memory_conversation WHERE id = %(id)s FOR NO KEY UPDATE SKIP LOCKED)
RETURNING id
"""


def ask_for_summary(conversation: Conversation) -> None:
    if not (conversation.window_wanted and conversation.window_due) and fetch(_ASK, {"id": conversation.id}):
        wake_for_windows()


def note_growth(conversation: Conversation, added: int) -> None:
    """For an open conversation. The caller holds its lock, and saves it."""
    step = STEP_WHEN_WANTED if conversation.window_wanted else STEP
    if conversation.turn_count % step < added and not conversation.window_due:
        conversation.window_due = True
        wake_for_windows()


def rewind_summary(conversation: Conversation, order: int) -> None:
    """The turns from this one on have changed places. The caller holds the lock, and saves."""
    if order < conversation.written_through:
        drop_written_lines(conversation)
    if order < conversation.selected_through:
        conversation.window_lines.filter(turn__order__gte=order).delete()
        conversation.selected_through = order


def drop_written_lines(conversation: Conversation) -> None:
    """The caller holds the conversation's lock, and saves it."""
    if conversation.written_through:
        conversation.window_lines.drop_written()
        conversation.written_through = 0


def open_to_writing(conversations: QuerySet[Conversation]) -> QuerySet[Conversation]:
    """Those that the model writes a summary for. An anonymous caller's off-limits topics are not known."""
    return conversations.filter(
        window_wanted=True, ended_at=None, sealed_because="", store__isnull=False, store__clearing=False
    )


@atomic
def take_due_window() -> Conversation | None:
    """The least read comes first, so that one long call cannot keep the others waiting."""
    due = Conversation.objects.filter(window_due=True).order_by("selected_through")
    conversation = due.select_for_update(skip_locked=True, no_key=True).first()
    if conversation:
        # Cleared first, so that a turn which comes in meanwhile sets it again.
        Conversation.objects.filter(id=conversation.id).update(window_due=False)
    return conversation


@atomic
def save_excerpts(
    conversation: Conversation, context: Sequence[Turn], read: Sequence[Turn], excerpts: Sequence[Excerpt]
) -> None:
    """`excerpts` are from the turns `read`. If those or their context have changed, they are read again."""
    lock_conversation(conversation)
    turns = [*context, *read]
    if not read or (conversation.selected_through == read[0].order and are_unchanged(turns)):
        WindowLine.objects.bulk_create(_line(conversation, turns, excerpt) for excerpt in excerpts)
        conversation.selected_through += len(read)
    following = conversation.turns.filter(order=conversation.selected_through, held=False)
    conversation.window_due = following.exists()
    conversation.save(update_fields=["selected_through", "window_due"])
    if settings.MODEL and conversation.store:
        itself = open_to_writing(Conversation.objects.filter(id=conversation.id))
        if (
            conversation.selected_through - first_unwritten(conversation) >= FEWEST_TO_WRITE
            and itself.exists()
        ):
            queue_window_lines(conversation.store)


def first_unwritten(conversation: Conversation) -> int:
    """`bump_revision` deletes written lines without their conversations' locks, so it leaves the count."""
    has_lines = conversation.written_through and conversation.window_lines.written().exists()
    return conversation.written_through if has_lines else 0


def are_unchanged(turns: Sequence[Turn]) -> bool:
    now = Turn.objects.filter(id__in=[turn.id for turn in turns])
    fields = ("id", "order", "text", "struck", "held")
    return list(now.values_list(*fields)) == [tuple(getattr(t, name) for name in fields) for t in turns]


def _line(conversation: Conversation, turns: Sequence[Turn], excerpt: Excerpt) -> WindowLine:
    words, lead = excerpt.words, excerpt.lead
    line = WindowLine(store_id=conversation.store_id, conversation=conversation, salience=excerpt.salience)
    line.turn, (line.start, line.end) = turns[words.turn], words.span
    if lead:
        line.lead_turn, (line.lead_start, line.lead_end) = turns[lead.turn], lead.span
    return line
