"""Choosing excerpts for the calls that have grown. It asks no model, and runs with either learner."""

from contextlib import suppress
from itertools import takewhile

from memory.actions.window import save_excerpts, take_due_window
from memory.errors import Missing
from memory.providers.embedder import local_embedder
from memory.window.excerpts import LOOK_BACK, select_excerpts

TURNS_AT_ONCE = 200
CHARACTERS_AT_ONCE = 50_000


def select_for_one_call() -> bool:
    """Read on in one call that is due. Says whether there was any."""
    conversation = take_due_window()
    if conversation is None:
        return False
    first = conversation.selected_through
    turns = list(conversation.turns.filter(order__gte=first - LOOK_BACK, order__lt=first + TURNS_AT_ONCE))
    context, read, characters = [turn for turn in turns if turn.order < first], [], 0
    # A held turn may yet be cut, so reading stops there until the model has checked it.
    for turn in takewhile(lambda turn: not turn.held, turns[len(context) :]):
        read.append(turn)
        if (characters := characters + len(turn.text)) > CHARACTERS_AT_ONCE:
            break
    lines = [(turn.role, "" if turn.held else turn.learnable_text) for turn in (*context, *read)]
    excerpts = select_excerpts(lines, context=len(context), embedder=local_embedder()) if read else []
    with suppress(Missing):
        save_excerpts(conversation, context, read, excerpts)
    return True
