"""How a conversation went, as its runtime reports it."""

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.db.transactions import atomic, lock_conversation
from memory.models import Audit, Conversation


@atomic
def report_outcome(conversation: Conversation, *, actor: Actor, **outcome: bool | int | None) -> None:
    """Set `completed`, `rating` or both."""
    lock_conversation(conversation)
    for field, value in outcome.items():
        setattr(conversation, field, value)
    conversation.save(update_fields=list(outcome))
    scope = conversation.store or conversation.account_id
    record(scope, Audit.OUTCOME_REPORTED, actor=actor, target=conversation)
