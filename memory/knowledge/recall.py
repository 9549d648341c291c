"""Deciding, from what the person has just said, whether any passage of a document bears on it."""

import math
from dataclasses import replace

import numpy as np

from memory.knowledge.chunking import texts_to_embed
from memory.knowledge.scope import Scope, scope_of
from memory.knowledge.search import PassageHit, search_documents
from memory.language.clauses import sentences
from memory.language.references import asks
from memory.models import Conversation, Strategy
from memory.providers.embedder import EmbedderUnavailable, local_embedder, search_embedder
from memory.search.keywords import SMALL_TALK, keywords
from memory.search.query import Embed, embed_query
from memory.search.recall import without_small_talk
from memory.text.cleaning import clean, one_line

MOST = 3
# In MiniLM's cosines. Words in common make up for some distance.
WORDS_WEIGHT = 0.2
# The more passages there are, the nearer one of them comes by chance. The bar rises with their logarithm.
PASSAGE_COUNTS, NEAR_ENOUGH = (10, 100, 10_000), (0.34, 0.44, 0.53)
# Someone who asks nothing is less likely to want a document.
UNASKED = 0.06
# With no vector to go by, the share of the message's words that a passage must hold.
ENOUGH_WORDS = 0.6
SHARE_OF_BEST = 0.7
# A sentence retells a passage that holds this share of its words, or that is this near to it.
RETOLD_WORDS, RETOLD_MEANING = 0.6, 0.6


def relevant_passages(
    conversation: Conversation, message: str, embed: Embed = embed_query
) -> list[PassageHit]:
    """Most often none. It takes no account of the person's memory, or of what the call has been handed."""
    scope = scope_of(conversation)
    if scope is None or not (text := without_small_talk(one_line(clean(message)))):
        return []
    results = search_documents(scope, text, MOST, embed)
    hits = [hit for hit in results.hits if hit.score >= SHARE_OF_BEST * results.hits[0].score]
    bar = float(np.interp(np.log(results.searched or 1), np.log(PASSAGE_COUNTS), NEAR_ENOUGH))
    bar += 0 if any(asks(each.of(text)) for each in sentences(text)) else UNASKED
    return [hit for hit in _measured_locally(hits, text) if _is_near(hit, bar)]


def _is_near(hit: PassageHit, bar: float) -> bool:
    if math.isnan(hit.similarity):
        return hit.coverage >= ENOUGH_WORDS
    return hit.similarity + WORDS_WEIGHT * min(hit.coverage, 1) >= bar


def _measured_locally(hits: list[PassageHit], message: str) -> list[PassageHit]:
    """With the local embedder's cosines, since the thresholds hold only for those."""
    if not hits or search_embedder() is local_embedder():
        return hits
    embed = local_embedder().embed
    try:
        asked = embed([message])[0]
        cosines = [float((embed(texts_to_embed(hit.text, hit.heading)) @ asked).max()) for hit in hits]
    except EmbedderUnavailable:
        cosines = [math.nan] * len(hits)
    return [replace(hit, similarity=cosine) for hit, cosine in zip(hits, cosines, strict=True)]


def retells_document(scope: Scope, sentence: str) -> bool:
    """Whether a passage says the same, in much the same words or in others."""
    said = set(keywords(sentence)) - SMALL_TALK
    if len(said) < 2:
        return False
    hits = search_documents(replace(scope, strategy=Strategy.BALANCED), sentence, MOST).hits
    shared = [len(said.intersection(keywords(f"{hit.heading}\n{hit.text}"))) for hit in hits]
    if any(count >= max(2, RETOLD_WORDS * len(said)) for count in shared):
        return True
    return any(hit.similarity >= RETOLD_MEANING for hit in _measured_locally(hits, sentence))
