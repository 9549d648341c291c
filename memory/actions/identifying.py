"""Naming the person in a call that was anonymous, or was put down to someone else."""

from memory.access.actors import Actor
from memory.actions.audit import record
from memory.actions.conversations import arm_of, learn_from, note_conversation
from memory.actions.erasure import detach_conversation
from memory.actions.stores import ensure_store
from memory.db.queue import queue_screening
from memory.db.transactions import atomic, lock_conversation
from memory.forgetting.applying import cut_turns
from memory.forgetting.contents import lines_of
from memory.forgetting.mentions import find_mentions
from memory.forgetting.new_turns import ruled_out_spans
from memory.forgetting.term_signatures import Signature, echo_signatures_of, signature_of
from memory.language.clauses import sentences
from memory.models import Audit, Conversation, InboundCall, Store, Turn
from memory.screening.saving_rules import may_keep_metadata, reason_to_seal
from memory.search.index import index_turns
from memory.text import markers
from memory.text.spans import Span


@atomic
def identify_conversation(conversation: Conversation, tag: str, *, actor: Actor) -> str:
    """Returns the topic that it was started with while anonymous, which is then no longer kept."""
    store, _ = ensure_store(conversation.pal, tag=tag, actor=actor)
    first = lock_conversation(conversation).store
    InboundCall.objects.filter(conversation=conversation).update(identified=True)
    if first == store:
        return ""
    topic, conversation.topic = conversation.topic, ""
    if first:
        _cut_echoes(conversation, first)
        detach_conversation(conversation, first)
        record(first, Audit.CONVERSATION_MOVED, actor=actor, target=conversation)
    conversation.store, conversation.learned_through, conversation.summary_fixed = store, 0, False
    own_zone = store.participant.timezone if store.participant else ""
    conversation.timezone = conversation.timezone or own_zone or store.timezone
    if not conversation.sealed_because:
        conversation.sealed_because = reason_to_seal(conversation)
    if conversation.sealed_because and (not first or store.withheld_because):
        conversation.turns.all().delete()
        conversation.turn_count = conversation.selected_through = 0
    if not may_keep_metadata(conversation):
        conversation.metadata = None
    conversation.held_out = arm_of(conversation)
    conversation.save()
    _adopt_turns(conversation, store)
    note_conversation(store, conversation)
    if conversation.ended_at:
        learn_from(conversation)
    record(store, Audit.CONVERSATION_IDENTIFIED, actor=actor, target=conversation)
    return topic


def _adopt_turns(conversation: Conversation, store: Store) -> None:
    """The turns were screened before this store's rules were known, so they are screened again."""
    turns = list(conversation.turns.all())
    found, needs_model = ruled_out_spans(conversation, lines_of(turns))
    conversation.turns.update(store=store, held=needs_model)
    conversation.window_lines.update(store=store)
    for turn in turns:
        turn.store, turn.held = store, needs_model
    _cut(turns, found)
    index_turns(turns)
    if needs_model and turns:
        queue_screening(store)


def _cut_echoes(conversation: Conversation, first: Store) -> None:
    """The PAL may have spoken from the first person's memory, which must not travel with the call."""
    deliveries = list(conversation.deliveries.filter(store=first))
    facts = first.facts.filter(id__in=[i for delivery in deliveries for i in delivery.fact_ids])
    events = first.events.filter(id__in=[i for delivery in deliveries for i in delivery.event_ids])
    pins = first.pins.filter(id__in=[i for delivery in deliveries for i in delivery.pin_ids])
    signatures = [signature_of(item.text) for item in (*facts, *events, *pins)]
    quoted = first.turns.filter(id__in=[i for delivery in deliveries for i in delivery.turn_ids])
    for turn in quoted.exclude(conversation=conversation):
        signatures += _signatures_of_words(turn.learnable_text)
    turns = list(conversation.turns.all())
    found = find_mentions(signatures, lines_of(turns)) if signatures else {}
    _cut(turns, {index: cut for index, cut in found.items() if turns[index].role == "assistant"})


def _signatures_of_words(text: str) -> list[Signature]:
    return [*(signature_of(span.of(text)) for span in sentences(text)), *echo_signatures_of([text])]


def _cut(turns: list[Turn], found: dict[int, list[Span]]) -> None:
    cuts = {turns[index].id: cut for index, cut in found.items() if cut}
    cut_turns({turn.id: turn for turn in turns}, cuts, markers.NOT_KEPT)
