"""Keeping what was forgotten or rejected from coming back in a late transcript, an echo or a new run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from hashlib import sha256
from uuid import UUID

from django.db.models import Q

from memory.forgetting.mentions import find_echoes, find_mentions
from memory.forgetting.term_signatures import OWN, Signature
from memory.language.terms import content_terms
from memory.language.vocabulary import is_specific_term
from memory.models import Account, Conversation, ForgetGuard, Store, Turn
from memory.models.conversations import LONGEST_CALL
from memory.text.spans import Span, merge

GUARD_LIFE = timedelta(days=7)
_ECHOES_ONLY = "echoes_only"


def post_guard(
    store: Store,
    signatures: Sequence[Signature],
    spoken_in: Conversation | None = None,
    *,
    forgotten: bool = True,
) -> None:
    """Save hashed signatures of what was forgotten, so that turns which arrive later can be cut too."""
    if signatures and not store.is_group:
        hashed = [
            signature.mapped(term_hasher(store.account, store.id)).as_json() for signature in signatures
        ]
        if spoken_in:
            hashed[0] |= _start_of(spoken_in, store.id)
        store.guards.create(
            signatures=hashed, spoken_in=spoken_in.id if spoken_in else None, forgotten=forgotten
        )


def post_echo_guard(conversation: Conversation, signatures: Sequence[Signature]) -> None:
    """A guard against the PAL's later turns in this one conversation."""
    if signatures and (store := conversation.store):
        hasher = term_hasher(conversation.account, store.id)
        hashed = [signature.mapped(hasher).as_json() | {_ECHOES_ONLY: True} for signature in signatures]
        store.guards.create(signatures=hashed, spoken_in=conversation.id)


def guarded_spans(
    conversation: Conversation, store: Store, lines: Sequence[tuple[str, str]]
) -> dict[int, list[Span]]:
    """The spans of these new lines that mention something which one of the store's guards covers."""
    known_before = Q(created_at__gte=conversation.received_at)
    under_way = Q(created_at__range=(conversation.started_at, conversation.started_at + LONGEST_CALL))
    # A transcript that is sent again under a new id has the same start time as its first copy.
    twins = store.conversations.filter(started_at=conversation.started_at).order_by("received_at")
    resent = Q(created_at__gte=twins.values("received_at")[:1])
    # If that copy has been erased, its start time survives only as a hash in the guard made for it.
    merged = store.guards.values_list("made_in", flat=True).distinct() if store.former_ids else ()
    for store_id in {store.id, *filter(None, merged)}:
        resent |= Q(signatures__contains=[_start_of(conversation, store_id)])
    # A spoken request to forget covers all earlier calls, even those that are uploaded after it.
    later_calls = store.conversations.filter(started_at__gt=conversation.started_at)
    spoken = Q(spoken_in__in=later_calls.values("id")) | Q(spoken_in=conversation.id)
    guards = list(store.guards.filter(known_before | under_way | resent | spoken))
    found: dict[int, list[Span]] = {}
    for made_in in {guard.made_in for guard in guards}:
        hasher = term_hasher(conversation.account, made_in or store.id)
        alike = [guard for guard in guards if guard.made_in == made_in]
        for index, spans in _mentions_of(alike, hasher, conversation, lines):
            found[index] = merge([*found.get(index, ()), *spans])
    return found


def _mentions_of(
    guards: Sequence[ForgetGuard],
    hasher: Callable[[str], str],
    conversation: Conversation,
    lines: Sequence[tuple[str, str]],
) -> Iterator[tuple[int, list[Span]]]:
    here: list[Signature] = []
    elsewhere: list[Signature] = []
    for guard in guards:
        if guard.spoken_in == conversation.id:
            here += map(Signature.from_json, guard.signatures)
        else:
            elsewhere += [Signature.from_json(each) for each in guard.signatures if _ECHOES_ONLY not in each]
    if elsewhere:
        yield from find_mentions(elsewhere, lines, transform=hasher).items()
    yield from find_echoes(here, lines, transform=hasher).items()


def _start_of(conversation: Conversation, store_id: UUID) -> dict[str, str]:
    return {"start": term_hasher(conversation.account, store_id)(str(conversation.started_at.timestamp()))}


def guarded_terms(store: Store) -> Callable[[str], bool]:
    """A test of whether a term is part of something that was lately forgotten."""
    hashes: dict[UUID, set[str]] = defaultdict(set)
    for guard in store.guards.all():
        hashes[guard.made_in or store.id].update(
            *(Signature.from_json(each).terms for each in guard.signatures)
        )
    hashers = {id: term_hasher(store.account, id) for id in hashes}
    return lambda term: any(hashers[id](each) in hashes[id] for id in hashes for each in (term, OWN + term))


def term_hasher(account: Account, store_id: UUID) -> Callable[[str], str]:
    return lambda term: account.keyed_hash(f"term {store_id}", term)


def rejection_digests(text: str, cited: Iterable[Turn]) -> list[str]:
    """The hashes by which a rejected observation is recognised if a learner proposes it again.

    One is of its wording. One is of each cited turn of the person's, which catches any other wording. A turn
    is known by its time and position, since the same transcript may be sent under another id.
    """
    wording = " ".join(sorted(set(content_terms(text)))) or text
    places = {f"{turn.said_at.timestamp()} {turn.position}" for turn in cited if turn.role == Turn.Role.USER}
    return [sha256(each.encode()).hexdigest()[:32] for each in (wording, *sorted(places))]


def theme_turn_digest(turn: Turn) -> str:
    """Marks a turn of a dismissed theme. It is made from the turn's time and position, and not its words."""
    return sha256(f"theme {turn.said_at.timestamp()} {turn.position}".encode()).hexdigest()[:32]


def theme_name_digests(account: Account, name: str) -> list[str]:
    """Of the whole name, and of each of its telling words. They are keyed, as a word is easily guessed."""
    terms = sorted(set(content_terms(name)))
    wordings = {" ".join(terms), *filter(is_specific_term, terms)} - {""}
    return [account.keyed_hash("theme", wording) for wording in sorted(wordings)]
