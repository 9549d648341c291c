"""Finding what a store holds on the topic of a call: facts, events, and turns with their sentences."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.models import Conversation, Passage, Store, Turn
from memory.providers.embedder import Vectors, local_embedder, search_embedder
from memory.search.answers import with_answers
from memory.search.corpus import HEADER, conversation_number, fetch_with_vectors, half_vector
from memory.search.hits import LONGEST_QUESTION, Hit, Id, hits_in_order, load_hits
from memory.search.keywords import keywords
from memory.search.latest import latest_first
from memory.search.overtaken import Words, reason_of
from memory.search.pals_words import is_by_pal
from memory.search.query import Embed, Query, rank_store
from memory.search.questions import has_cue, subjects, without_framing
from memory.search.ranking import Ranking, Rows
from memory.text.cleaning import clean, one_line
from memory.text.spans import Span
from memory.threads import in_background

# In MiniLM's cosines. Words in common make up for some distance.
WORDS_WEIGHT = 0.45
ON_TOPIC = 0.35
# Once something is plainly on the topic, the turns that are only this near may well belong with it.
PLAINLY = 0.55
NEAR = 0.28
# Until then, only those that come this close to the best.
MARGIN = 0.12
MOST_OF_THE_PALS = 2
# In characters. A turn that is no longer is quoted whole, so its sentences are not read.
IN_BRIEF = 160

# The sentences of the long turns, and then what was learned from all the turns, which has no header.
_SENTENCES_AND_SOURCES = """
SELECT turn_id, start, "end", header,
    CASE WHEN embedder = %(embedder)s AND vector_dims(embedding) = %(dimensions)s
    THEN -(embedding <#> %(vector)s::halfvec) ELSE 0 END, NULL::uuid, NULL::boolean
FROM memory_passage WHERE turn_id = ANY(%(long_turns)s::bigint[])
UNION ALL
SELECT turn_id, start, "end", NULL, NULL, coalesce(fact_id, event_id),
    (SELECT ask FROM memory_timelineevent WHERE id = event_id)
FROM memory_source
WHERE turn_id = ANY(%(turns)s::bigint[]) AND store_id = %(store)s AND sentence_id IS NULL AND NOT withdrawn
"""


@dataclass(frozen=True)
class Topic:
    """What a call is about, ready to be searched for. It is embedded once for all of the call's stores."""

    text: str
    vector: Future[Vectors | None]
    words: frozenset[str]
    asks_for_pals_words: bool


@dataclass(frozen=True)
class Sentence:
    span: Span
    similarity: float
    details: int


@dataclass
class Findings:
    """Best first."""

    turns: list[Hit] = field(default_factory=list)
    items: list[Hit] = field(default_factory=list)
    sentences: dict[Id, list[Sentence]] = field(default_factory=dict)
    """Those of each of the person's long turns, as the index has them."""
    sources: dict[Id, list[Words]] = field(default_factory=dict)
    """For a fact or an event, the words of these turns that it rests on."""


def read_topic(text: str, embed: Embed) -> Topic | None:
    """None for one that names no subject, such as "hello". It is embedded while the caller goes on."""
    text = one_line(clean(text))
    if not subjects(text):
        return None
    of_pal = has_cue("pals_words", text) or has_cue("reminding", text)
    text = without_framing(text)
    return Topic(text, in_background(embed, text), frozenset(keywords(text)), of_pal)


def find_on_topic(
    store: Store, topic: Topic, at: datetime, *, turns: int, items: int, conversation: Conversation | None
) -> Findings:
    """At most about that many turns and items, and none of the conversation itself."""
    ranking = rank_store(store, Query(topic.text, at=at), topic.vector)
    if ranking is None:
        return Findings()
    rows = _rows_on_topic(ranking, topic, turns, items, conversation)
    found = with_answers(hits_in_order(store, ranking, rows, at, expected=len(rows), history=True))
    hits = [hit for hit in found if topic.asks_for_pals_words or not is_by_pal(hit)]
    if topic.asks_for_pals_words:
        hits = _with_reply(store, hits, at)
    hits = latest_first(store, hits, topic.text, at, lambda hit: _may_be_handed(hit, conversation))
    return _with_sentences(store, topic, [hit for hit in hits if _may_be_handed(hit, conversation)])


def _rows_on_topic(
    ranking: Ranking, topic: Topic, turns: int, items: int, conversation: Conversation | None
) -> Rows:
    headers, nearness = ranking.headers, _nearness(ranking)
    kinds = headers["kind"]
    of_pal = kinds == Passage.Kind.ASSISTANT.value
    if not topic.asks_for_pals_words:
        # A short turn of the PAL's may be a question, which leads to the person's answer.
        nearness[of_pal & (headers["end"] > LONGEST_QUESTION)] = 0
    if conversation:
        nearness[headers["conversation"] == conversation_number(conversation.id)] = 0
    best, on_topic = nearness.max(), nearness >= ON_TOPIC
    near = on_topic.any() & (nearness >= (NEAR if best >= PLAINLY else max(NEAR, best - MARGIN)))
    return np.concatenate(
        [
            _best(ranking, near & (kinds == Passage.Kind.USER.value), turns),
            _best(ranking, on_topic & of_pal, MOST_OF_THE_PALS if topic.asks_for_pals_words else items),
            _best(ranking, on_topic & (kinds >= Passage.Kind.FACT.value), items),
        ]
    )


def _nearness(ranking: Ranking) -> NDArray[np.float64]:
    similarity, coverage = ranking.similarity, np.minimum(ranking.coverage, 1)
    known = ~np.isnan(similarity)
    if search_embedder() is not local_embedder() and known.any():
        # Some embedders put any two texts near each other, so the store's typical text counts as unrelated.
        typical = np.quantile(similarity[known], 0.25)
        similarity = (similarity - typical) / max(1 - typical, 0.01)
    return np.where(known, similarity + WORDS_WEIGHT * coverage, (1 + WORDS_WEIGHT) * coverage)


def _best(ranking: Ranking, wanted: NDArray[np.bool_], most: int) -> Rows:
    rows = np.flatnonzero(wanted)
    return rows[np.argsort(-ranking.total[rows], kind="stable")[:most]]


def _with_reply(store: Store, hits: Sequence[Hit], at: datetime) -> list[Hit]:
    """The person's request often matches better than the PAL's reply, which is what is wanted."""
    asked = next((hit for hit in hits if hit.turn and not is_by_pal(hit)), None)
    if asked is None or asked.after is None or any(hit.id == asked.after.id for hit in hits):
        return list(hits)
    replies = load_hits(store, at, turns=[asked.after.id]).values()
    return sorted(
        [*hits, *(replace(reply, score=asked.score) for reply in replies)], key=lambda hit: -hit.score
    )


def _may_be_handed(hit: Hit, conversation: Conversation | None) -> bool:
    if hit.turn is None:
        # A summary is found whole, with sentences that no longer hold. Its turns are found by themselves.
        return not (hit.is_history or hit.is_summary)
    if conversation and hit.turn.conversation_id == conversation.id:
        return False
    # The PAL's reply to words that no longer hold most often repeats them.
    is_echo = (
        is_by_pal(hit)
        and hit.before is not None
        and (hit.before.id in hit.overtaken_neighbours or bool(hit.before.struck))
    )
    return not is_echo and reason_of(hit.overtaken) != "disputed"


def _with_sentences(store: Store, topic: Topic, hits: Sequence[Hit]) -> Findings:
    """Less the turns behind an event that the person is not to be asked about."""
    items = [hit for hit in hits if hit.turn is None]
    found = Findings(items=items, sentences=defaultdict(list), sources=defaultdict(list))
    not_to_raise = set()
    rows = _read_turns(store, topic, [hit.turn for hit in hits if hit.turn])
    for turn_id, start, end, header, similarity, item_id, may_ask in rows:
        if header:
            details = int(np.frombuffer(header, HEADER)["details"][0])
            found.sentences[turn_id].append(Sentence(Span(start, end), similarity, details))
        else:
            found.sources[item_id].append(Words(turn_id, Span(start, end)))
        if may_ask is False:
            not_to_raise.add(turn_id)
    found.turns = [hit for hit in hits if hit.turn and hit.id not in not_to_raise]
    return found


def _read_turns(store: Store, topic: Topic, turns: Sequence[Turn]) -> list[Any]:
    if not turns:
        return []
    vector = topic.vector.result()
    parameters = {
        "store": store.id,
        "turns": [turn.id for turn in turns],
        "long_turns": [
            turn.id for turn in turns if turn.role == Turn.Role.USER and len(turn.text) > IN_BRIEF
        ],
        "embedder": search_embedder().name,
        "dimensions": 0 if vector is None else len(vector),
        "vector": None if vector is None else half_vector(vector),
    }
    return fetch_with_vectors(_SENTENCES_AND_SOURCES, parameters)
