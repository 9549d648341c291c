"""What a PAL may change from inside a conversation."""

from datetime import UTC, datetime

from memory.access.actors import PLATFORM
from memory.actions.audit import record
from memory.actions.forgetting import forget_spoken
from memory.actions.items import remember_fact
from memory.db.transactions import atomic, lock_conversation
from memory.errors import Conflict, Refused
from memory.forgetting.applying import apply_plan
from memory.forgetting.guards import guarded_spans, post_guard
from memory.forgetting.plan import Plan
from memory.forgetting.planning import plan_spoken
from memory.integrations.tools.citing import find_citation
from memory.integrations.tools.definitions import WORDS
from memory.integrations.tools.lookups import clock_of
from memory.language.terms import content_terms
from memory.models import Audit, Conversation, Origin, ProfileFact, Store, Turn
from memory.screening.saving_rules import reason_to_seal
from memory.screening.secrets import mask_text
from memory.text import markers
from memory.text.cleaning import one_line

# A subject that reaches further than this may be wider than the person meant.
ITEMS_UNASKED, PASSAGES_UNASKED = 5, 20
_VAGUE = frozenset(content_terms(WORDS["vague"]))
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


@atomic
def remember_in_call(
    conversation: Conversation, text: str, *, quote: str = "", section: str = ""
) -> tuple[ProfileFact, bool]:
    """Add a fact, and say whether the person's words for it were found in the saved turns."""
    store = _store_that_keeps(lock_conversation(conversation))
    turns = list(conversation.turns.all())
    citation = find_citation(turns, text, quote)
    if citation is None and _holds_back(turns):
        raise Conflict("Some of what the person just said is not to be kept.", code="not_kept")
    if guarded_spans(conversation, store, [("user", text)]):
        raise Conflict("The person has just had this forgotten.", code="forgotten")
    at = clock_of(conversation)
    # As a learned fact, it goes when the words that it rests on do.
    origin = Origin.LEARNED if citation else Origin.STATED
    fact = remember_fact(store, text, section=section, origin=origin, at=at, actor=PLATFORM)
    if citation:
        turn, span = citation
        fact.sources.get_or_create(store=store, turn=turn, start=span.start, end=span.end)
    elif fact.valid_from == at:
        store.facts.filter(id=fact.id).update(conversation=conversation)
    return fact, citation is not None


@atomic
def forget_in_call(conversation: Conversation, subject: str, *, confirmation: str = "") -> Plan | None:
    """Like a spoken request, it counts even in a call that keeps nothing. None for an anonymous caller."""
    subject = mask_text(one_line(subject))
    if not markers.has_words(subject) or _VAGUE.issuperset(content_terms(subject)):
        raise Refused(
            "Name one particular person, thing or matter to forget. "
            "To erase everything, the person can use their memory center.",
            code="too_vague",
            field="subject",
        )
    store = lock_conversation(conversation).store
    if store is None:
        forget_spoken(conversation, subject, request=conversation.turns.last(), actor=PLATFORM)
        return None
    plan = plan_spoken(store, subject, said_at=_END_OF_TIME, request=None)
    expected = conversation.account.keyed_hash(f"forget {conversation.id}", subject.casefold())[:8]
    if _is_wide(plan) and confirmation != expected:
        raise Conflict(
            "Nothing has been forgotten yet, because this would erase a great deal. Ask the person whether "
            "they mean all of it. If so, call again with the same subject and this confirmation.",
            code="needs_confirmation",
            confirmation=expected,
        )
    record(store, Audit.SUBJECT_FORGOTTEN, actor=PLATFORM, target=conversation, **plan.counts())
    apply_plan(plan)
    # Against this call too: its transcript may be still to come.
    post_guard(store, plan.signatures)
    return plan


def _store_that_keeps(conversation: Conversation) -> Store:
    if conversation.store is None:
        raise Conflict("The caller has not been identified, so nothing can be remembered.", code="anonymous")
    if reason := reason_to_seal(conversation, clock_of(conversation)):
        raise Conflict("Nothing from this conversation is being remembered.", code=reason)
    return conversation.store


def _holds_back(turns: list[Turn]) -> bool:
    latest = next((turn for turn in reversed(turns) if turn.role == Turn.Role.USER), None)
    return latest is not None and markers.NOT_KEPT in latest.text


def _is_wide(plan: Plan) -> bool:
    return len(plan.items) > ITEMS_UNASKED or len(plan.passages) > PASSAGES_UNASKED
