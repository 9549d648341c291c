"""The PAL's side of a playground call, where a language model is configured."""

from collections.abc import Sequence
from importlib.resources import files

from memory.context.building import build_context
from memory.context.phrasing import quoted
from memory.models import Conversation, Store
from memory.providers.chat import ChatMessage, ChatModel

TURNS_SHOWN = 40
TIMEOUT_SECONDS = 60


def reply_in(conversation: Conversation, store: Store, recalled: Sequence[str]) -> str:
    """The model reads the saved turns, from which secrets are already gone. Raises ModelError."""
    context = build_context(store, conversation.started_at, conversation=conversation)
    prompt = (files(__package__) / "pal.md").read_text(encoding="utf-8")
    system = prompt.format(name=store.pal.name, objective=store.pal.role.objective, context=context.text)
    system += "".join(f"\nThis call has brought to mind: {quoted(text[:1000])}" for text in recalled)
    messages = [
        ChatMessage(role="system", content=system),
        ChatMessage(role="user", content="(They join the call.)"),
    ]
    for turn in list(conversation.turns.all())[-TURNS_SHOWN:]:
        # Some servers insist that the speakers take turns.
        if messages[-1]["role"] == turn.role:
            messages[-1]["content"] += f"\n{turn.text}"
        else:
            messages.append(ChatMessage(role=turn.role, content=turn.text))  # type: ignore[typeddict-item]
    return ChatModel().text(messages, timeout=TIMEOUT_SECONDS)
