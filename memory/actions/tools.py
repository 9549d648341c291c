"""What a PAL may change from inside a conversation."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from django.db import connection
from django.utils import timezone

from memory.access.actors import PLATFORM
from memory.actions.audit import record
from memory.actions.forgetting import Draft, forget_spoken
from memory.actions.items import remember_fact
from memory.actions.related import answer_unseen, offer_unseen, unseen_offer
from memory.db.transactions import atomic, lock_conversation
from memory.errors import Conflict, Missing, Refused
from memory.forgetting.applying import apply_plan
from memory.forgetting.contents import StoreContents
from memory.forgetting.guards import guarded_spans, post_guard
from memory.forgetting.plan import Plan
from memory.forgetting.related.finding import find_related
from memory.forgetting.topic_planning import plan_spoken
from memory.knowledge.recall import retells_document
from memory.knowledge.scope import scope_of
from memory.language.clauses import sentences
from memory.language.terms import content_terms
from memory.models import Audit, Conversation, Origin, ProfileFact, Store, Turn
from memory.models.conversations import LONGEST_CALL
from memory.screening.saving_rules import reason_to_seal
from memory.screening.secrets import mask_text
from memory.shares import SCANS
from memory.text import markers
from memory.text.cleaning import one_line
from memory.text.spans import Span

# Forgetting more than this needs a confirmation: the subject may be wider than the person meant.
_MOST_ITEMS, _MOST_PASSAGES = 5, 20
# A subject made of these words alone names nothing that could be forgotten.
_VAGUE_WORDS = """everything anything something nothing thing stuff whole entire lot rest part bit one \
data detail info information fact memory history past previous earlier last latest recent recently today \
ever said say told tell talk talked mention mentioned discuss discussed shared know knew known \
remember remembered learned saved stored conversation chat call session message topic subject user \
person people personal life please forget delete erase wipe clear remove none null \
undefined unknown every"""
_VAGUE = frozenset(content_terms(_VAGUE_WORDS))
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


# A conversation whose lock is skipped is being erased.
_COUNT = """
INSERT INTO memory_toolusage AS usage (conversation_id, minute, calls)
SELECT id, date_trunc('minute', statement_timestamp()), 1
FROM (SELECT id FROM memory_conversation WHERE id = %s FOR KEY SHARE SKIP LOCKED) AS held
ON CONFLICT (conversation_id) DO UPDATE SET
    calls = CASE WHEN usage.minute >= excluded.minute THEN usage.calls + 1 ELSE 1 END,
    minute = greatest(usage.minute, excluded.minute)
RETURNING calls
"""

_WORD = re.compile(r"\w+")
# A model writes "The user keeps bees" where the person said "I keep bees".
_FRAME = frozenset(content_terms("user person"))

Citation = tuple[Turn, Span]


def conversation_time(conversation: Conversation) -> datetime:
    """The time now by the conversation's clock, which differs from ours if its start was backdated."""
    return conversation.started_at + (timezone.now() - conversation.received_at)


def count_tool_call(conversation: Conversation) -> int:
    """Count one call towards the rate limit, and return how many there have been in this minute."""
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, [conversation.id])
        counted = cursor.fetchone()
    if counted is None:
        raise Missing("conversation")
    # If the transcript comes only at the end, tool calls are the only sign that the call is still going.
    # They count for no longer than a call lasts, or whoever held the token could keep it alive for ever.
    now = timezone.now()
    if counted[0] == 1 and now < conversation.received_at + LONGEST_CALL:
        Conversation.objects.filter(id=conversation.id).update(last_activity_at=now)
    return counted[0]


def refuse_recital(conversation: Conversation, text: str, quote: str = "") -> None:
    """What a document says is no fact about the person, unless they said it too. Call it holding no lock."""
    scope = scope_of(conversation)
    if scope is None:
        return
    stated = set(content_terms(text)) - _FRAME
    own = conversation.turns.filter(role=Turn.Role.USER)
    said = (
        sentence.of(words)
        for words in (quote, *(turn.learnable_text for turn in own))
        for sentence in sentences(words)
    )
    theirs = {term for sentence in said if not sentence.endswith("?") for term in content_terms(sentence)}
    if 2 * len(stated & theirs) < len(stated) and retells_document(scope, text):
        raise Conflict(
            "This is from a document. If the person said it of themselves, give their words as the quote.",
            code="from_document",
        )


@atomic
def remember_in_call(
    conversation: Conversation, text: str, *, quote: str = "", section: str = ""
) -> tuple[ProfileFact, bool]:
    """Add a fact, and say whether the person's words for it were found in the saved turns."""
    store = _store_that_keeps(lock_conversation(conversation))
    turns = list(conversation.turns.all())
    citation = _find_citation(turns, text, quote)
    if citation is None and _latest_turn_is_withheld(turns):
        raise Conflict("Some of what the person just said is not to be kept.", code="not_kept")
    if guarded_spans(conversation, store, [("user", text)]):
        raise Conflict("The person has just had this forgotten.", code="forgotten")
    at = conversation_time(conversation)
    # A cited fact counts as learned, so that it is deleted when the turn that it cites is.
    origin = Origin.LEARNED if citation else Origin.STATED
    fact = remember_fact(store, text, section=section, origin=origin, at=at, actor=PLATFORM)
    if citation:
        turn, span = citation
        fact.sources.get_or_create(store=store, turn=turn, start=span.start, end=span.end)
    elif fact.valid_from == at:
        store.facts.filter(id=fact.id).update(conversation=conversation)
    return fact, citation is not None


def forget_in_call(
    conversation: Conversation, subject: str, *, confirmation: str = ""
) -> tuple[Plan | None, str]:
    """Forget a subject, even in a call that saves nothing. The plan is None for an anonymous caller.

    With it comes a confirmation, if anything is related: calling again with that forgets those things too.
    """
    subject = mask_text(one_line(subject))
    if not markers.has_words(subject) or _VAGUE.issuperset(content_terms(subject)):
        raise Refused(
            "Name one particular person, thing or matter to forget. "
            "To erase everything, the person can use their memory center.",
            code="too_vague",
            field="subject",
        )
    store = conversation.store
    if store is None:
        return _forget_for_anonymous(conversation, subject), ""
    offer = unseen_offer(store, subject)
    if offer and confirmation == _confirmation(conversation, str(offer.id)):
        return answer_unseen(store, forget=offer.refs, shown=offer.refs, actor=PLATFORM), ""
    with SCANS.place(str(store.id)):
        draft = Draft(store, lambda held: _plan_with_related(held, subject))
        return _forget_subject(conversation, subject, draft, confirmation)


def _plan_with_related(contents: StoreContents, subject: str) -> Plan:
    plan = plan_spoken(contents.store, subject, said_at=_END_OF_TIME, request=None, contents=contents)
    plan.related = find_related(plan)
    return plan


@atomic
def _forget_for_anonymous(conversation: Conversation, subject: str) -> Plan | None:
    request = lock_conversation(conversation).turns.last()
    return forget_spoken(conversation, subject, request=request, actor=PLATFORM)


@atomic
def _forget_subject(
    conversation: Conversation, subject: str, draft: Draft, confirmation: str
) -> tuple[Plan, str]:
    store = lock_conversation(conversation).store
    if store is None or store.id != draft.store.id:
        raise Missing("conversation")
    plan = draft.settled()
    expected = _confirmation(conversation, subject.casefold())
    if _is_wide(plan) and confirmation != expected:
        raise Conflict(
            "Nothing has been forgotten yet, because this would erase a great deal. Ask the person whether "
            "they mean all of it. If so, call again with the same subject and this confirmation.",
            code="needs_confirmation",
            confirmation=expected,
        )
    record(store, Audit.SUBJECT_FORGOTTEN, actor=PLATFORM, target=conversation, **plan.counts())
    offer = offer_unseen(plan, subject, plan.related)
    apply_plan(plan)
    # This call's transcript may arrive later, and must not bring the subject back.
    post_guard(store, plan.guarded)
    return plan, _confirmation(conversation, str(offer.id)) if offer else ""


def _confirmation(conversation: Conversation, of: str) -> str:
    return conversation.account.keyed_hash(f"forget {conversation.id}", of)[:8]


def _store_that_keeps(conversation: Conversation) -> Store:
    if conversation.store is None:
        raise Conflict("The caller has not been identified, so nothing can be remembered.", code="anonymous")
    if reason := reason_to_seal(conversation, conversation_time(conversation)):
        raise Conflict("Nothing from this conversation is being remembered.", code=reason)
    return conversation.store


def _latest_turn_is_withheld(turns: list[Turn]) -> bool:
    latest = next((turn for turn in reversed(turns) if turn.role == Turn.Role.USER), None)
    return latest is not None and markers.NOT_KEPT in latest.text


def _is_wide(plan: Plan) -> bool:
    return len(plan.items) > _MOST_ITEMS or len(plan.passages) > _MOST_PASSAGES


def _find_citation(turns: Sequence[Turn], fact: str, quote: str) -> Citation | None:
    """The quote if it was said, or else the sentence that says most of the fact. Later turns come first."""
    own = [turn for turn in reversed(turns) if turn.role == Turn.Role.USER and not turn.expired]
    return next(_quoted(own, quote), None) or _closest(own, fact)


def _quoted(turns: Sequence[Turn], quote: str) -> Iterator[Citation]:
    """Word for word, in any case and punctuation."""
    wanted = " ".join(word.casefold() for word in _WORD.findall(quote))
    for turn in turns if content_terms(quote) else ():
        words = list(_WORD.finditer(turn.learnable_text))
        said = f" {' '.join(word[0].casefold() for word in words)} "
        if (place := said.find(f" {wanted} ")) >= 0:
            first = said.count(" ", 0, place)
            yield turn, Span(words[first].start(), words[first + wanted.count(" ")].end())


def _closest(turns: Sequence[Turn], fact: str) -> Citation | None:
    stated = set(content_terms(fact)) - _FRAME
    best, most = None, len(stated) // 2
    for turn in turns:
        text = turn.learnable_text
        for span in sentences(text):
            if (shared := len(stated.intersection(content_terms(span.of(text))))) > most:
                best, most = (turn, span), shared
    return best
