"""Deciding, from what the person has just said, whether anything remembered is worth raising."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Q
from django.utils import timezone

from memory.language.clauses import sentences
from memory.language.vocabulary import is_specific_term
from memory.models import Conversation, Delivery, Passage, Source, Store
from memory.providers.embedder import EmbedderUnavailable, local_embedder, search_embedder
from memory.search import passages
from memory.search.answers import with_answers
from memory.search.corpus import conversation_number
from memory.search.days import TalkAsked, talk_asked_for, talk_of, with_day_first
from memory.search.hits import Hit, Id, hits_in_order, load_hits
from memory.search.keywords import keywords
from memory.search.latest import latest_first
from memory.search.pals_words import telling_part, with_pals_words
from memory.search.periods import find_period
from memory.search.query import Embed, Query, embed_query, first_hits, rank_store
from memory.search.questions import has_cue, speakers_asked_for, subjects, wants_an_answer, without_framing
from memory.search.safety.notes import SafetyNotes
from memory.search.wording import line_of
from memory.text import spans
from memory.text.cleaning import clean, one_line
from memory.text.spans import Span

MOST = 3
CANDIDATES = 8
PALS_CANDIDATES = 3
# In MiniLM's cosines. Words in common make up for some distance.
NEAR_ENOUGH = 0.55
NEAR_ENOUGH_IF_ASKED = 0.38
# To share a remark's only word says little if it is a common one: "You're kidding" and "the kids".
MOST_COVERED_BY_ONE_WORD = 0.55
WORDS_WEIGHT = 0.45
# With no vector to go by, the share of the message's words that an item must hold.
ENOUGH_WORDS = 0.5
SHARE_OF_BEST = 0.6
# A turn counts as a repeat if facts and events that were already chosen cite this share of it.
MOSTLY = 0.6


def recall(conversation: Conversation, message: str, embed: Embed = embed_query) -> list[Hit]:
    """The remembered items worth raising in reply to the message, which is most often none.

    The caller must record what it delivers: that is what stops an item from being recalled twice.
    """
    store = conversation.store
    if store is None or not store.serves_learned or conversation.memory == Conversation.Memory.OFF:
        return []
    said = one_line(clean(message))
    at = conversation.started_at + (timezone.now() - conversation.received_at)
    talk = talk_asked_for(said, at, store.zone) if wants_an_answer(said) else None
    if talk and not talk.has_subject and has_cue("talking", said):
        return _talk_of_the_day(store, conversation, talk, said, at)
    text = without_small_talk(said)
    if not text:
        return []
    heard = _Message(text, at, embed, talk if talk and talk.has_subject else None)
    groups = [group for group in conversation.groups.select_related("pal") if group.serves_learned]
    found = [hit for each in (store, *groups) for hit in _candidates(each, conversation, heard)]
    found.sort(key=lambda hit: -hit.score)
    warnings = SafetyNotes(store, conversation, at, heard.about, heard.vector)
    if not (found or warnings.may_matter):
        return []
    delivered = delivered_to(conversation)
    score = max((hit.score for hit in found), default=1)
    urgent = [hit.raised_to(score, "safety") for hit in warnings.that_matter(delivered)]
    return _choose(urgent, found, delivered, of_the_past=heard.is_of_the_past(store))


class _Message:
    def __init__(self, text: str, at: datetime, embed: Embed, talk: TalkAsked | None) -> None:
        self.text, self.at, self.talk = text, at, talk
        self.asks = wants_an_answer(text)
        self.about = without_framing(text) if self.asks else text
        self.vector = embed(self.about)
        # Someone who asks about their own affairs is better served by a near miss than by silence.
        is_personal = any(has_cue(name, text) for name in ("own_affairs", "reminding", "pals_words"))
        self.near_enough = NEAR_ENOUGH_IF_ASKED if self.asks and is_personal else NEAR_ENOUGH
        word, *others = subjects(text)
        self.most_covered = 1 if self.asks or others or is_specific_term(word) else MOST_COVERED_BY_ONE_WORD

    def is_of_the_past(self, store: Store) -> bool:
        today = self.at.astimezone(store.zone).date()
        period = find_period(self.text, today) if self.asks else None
        return (self.asks and has_cue("looks_back", self.text)) or (
            period is not None and period.last < today
        )


def _talk_of_the_day(
    store: Store, conversation: Conversation, talk: TalkAsked, said: str, at: datetime
) -> list[Hit]:
    roles = speakers_asked_for(said)[:1]
    hits = talk_of(store, talk, at, limit=CANDIDATES, roles=roles, asking=conversation.id)
    hits = [hit for hit in hits if subjects(hit.text) and hit.overtaken_reason != "disputed"]
    delivered = delivered_to(conversation) if hits else set()
    return [telling_part(hit, said).raised_to(1, "day") for hit in hits[:MOST] if hit.id not in delivered]


def _choose(urgent: list[Hit], found: list[Hit], delivered: set[Id], *, of_the_past: bool) -> list[Hit]:
    if not (urgent or found):
        return []
    links = _read_links([*urgent, *found])
    # Chosen before the delivered ones are taken out, or each repeat of a message would dig up weaker matches.
    chosen: list[Hit] = []
    ordinary = [hit for hit in found if _may_be_raised(hit, of_the_past)]
    # A warning that seems to be overtaken still goes out, but after the news.
    news = ordinary[:1] if any(hit.overtaken for hit in urgent) else []
    for hit in (*news, *urgent, *ordinary):
        if not links.repeats(hit, {other.id for other in chosen}):
            chosen.append(hit)
    new = [hit for hit in chosen[:MOST] if not links.repeats(hit, delivered)]
    if of_the_past or any(not hit.overtaken for hit in new):
        return new
    # The PAL has been given the news, and has no use for what came before it.
    return [hit for hit in new if hit in urgent or not any(mark.successor for mark in hit.overtaken)]


def _may_be_raised(hit: Hit, of_the_past: bool) -> bool:
    """Words behind an item that the store no longer serves are raised only for a question about the past."""
    if hit.overtaken_reason == "disputed":
        return False
    return of_the_past or not any(mark.is_history for mark in hit.overtaken)


def without_small_talk(message: str) -> str:
    said = [sentence.of(message) for sentence in sentences(message)]
    return " ".join(sentence for sentence in said if subjects(sentence))


def _candidates(store: Store, conversation: Conversation, heard: _Message) -> list[Hit]:
    # The PAL says far more than the person, so its turns are read only for a message that asks something.
    query = Query(heard.about, at=heard.at, roles=["user", "assistant"] if heard.asks else ["user"])
    ranking = rank_store(store, query, heard.vector)
    if ranking is None:
        return []
    ranking = with_day_first(ranking, heard.talk) if heard.talk else ranking
    earlier = ranking.headers["conversation"] != conversation_number(conversation.id)
    calibrated = search_embedder() is local_embedder()
    if calibrated:
        earlier &= _is_near(ranking.similarity, ranking.coverage, heard)
    rows = np.flatnonzero(earlier)
    if not len(rows):
        return []
    rows = rows[np.argsort(-ranking.total[rows], kind="stable")]
    by_pal = ranking.headers["kind"][rows] == Passage.Kind.ASSISTANT.value
    rows = rows[~by_pal | (np.cumsum(by_pal) <= PALS_CANDIDATES)]
    hits = hits_in_order(store, ranking, rows, heard.at, expected=CANDIDATES, history=True)
    # A summary is never recalled, so it must not set the score that the others have to come near.
    found = first_hits((hit for hit in hits if not hit.is_summary), CANDIDATES)
    found = list(with_answers(found if calibrated else _confirmed(found, heard)))
    if heard.asks:
        found = with_pals_words(store, found, heard.text, heard.about, heard.at)
    found = [hit for hit in found if hit.score >= min(found[0].score, SHARE_OF_BEST * found[0].score)]

    def is_earlier(hit: Hit) -> bool:
        return hit.turn is None or hit.turn.conversation_id != conversation.id

    return latest_first(store, found, heard.text, heard.at, is_earlier)


def _is_near(similarity: np.ndarray, coverage: np.ndarray, heard: _Message) -> np.ndarray:
    near = similarity + WORDS_WEIGHT * np.minimum(coverage, heard.most_covered) >= heard.near_enough
    return np.where(np.isnan(similarity), coverage >= ENOUGH_WORDS, near)


def _confirmed(hits: Sequence[Hit], heard: _Message) -> list[Hit]:
    """The hits that the local embedder also finds near. The thresholds hold only for its cosines."""
    wanted = set(keywords(heard.about))
    coverage = np.array([len(wanted.intersection(keywords(hit.text))) / len(wanted) for hit in hits])
    try:
        asked = local_embedder().embed([heard.about])[0]
        similarity = np.array([(local_embedder().embed(_sentences(hit.text)) @ asked).max() for hit in hits])
    except EmbedderUnavailable:
        similarity = np.full(len(hits), np.nan)
    near = _is_near(similarity, coverage, heard)
    return [hit for hit, is_near in zip(hits, near, strict=True) if is_near]


def _sentences(text: str) -> list[str]:
    return [cut.of(text) for cut in passages.statements(text, Span(0, len(text)))[:12]] or [text]


def recalled_lines(conversation: Conversation, store: Store) -> list[str]:
    """What recall has given the conversation from its person's store, as it now stands, for a prompt."""
    lines = []
    for each in conversation.deliveries.filter(way=Delivery.Way.RECALL, store=store).order_by("id"):
        ids: dict[str, Any] = {"facts": each.fact_ids, "events": each.event_ids, "turns": each.turn_ids}
        hits = load_hits(store, conversation.started_at, **ids).values()
        lines += [line_of(hit, conversation.zone) for hit in sorted(hits, key=lambda hit: hit.said_at)[::-1]]
    return lines


def delivered_to(conversation: Conversation) -> set[Id]:
    rows = conversation.deliveries.values_list("fact_ids", "event_ids", "turn_ids")
    return {id for row in rows for ids in row for id in ids}


@dataclass(frozen=True)
class Links:
    """Which facts and events rest on which turns."""

    quoted: dict[int, list[tuple[Id, Span]]]

    def repeats(self, hit: Hit, delivered: set[Id]) -> bool:
        if hit.id in delivered:
            return True
        if hit.turn is None:
            return any(
                id == hit.id for turn, items in self.quoted.items() if turn in delivered for id, _ in items
            )
        known = spans.merge(span for id, span in self.quoted.get(hit.turn.id, ()) if id in delivered)
        return sum(end - start for start, end in known) >= MOSTLY * len(hit.turn.text)


def _read_links(hits: Sequence[Hit]) -> Links:
    sources = Source.objects.without_themes().filter(
        Q(turn__in=[hit.id for hit in hits if hit.turn])
        | Q(fact__in=[hit.id for hit in hits if hit.fact])
        | Q(event__in=[hit.id for hit in hits if hit.event]),
        sentence=None,
    )
    quoted: dict[int, list[tuple[Id, Span]]] = defaultdict(list)
    for source in sources:
        quoted[source.turn_id].append((source.fact_id or source.event_id or 0, source.span))
    return Links(dict(quoted))
