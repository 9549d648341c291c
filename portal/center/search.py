"""Searching one's own memory. The words are POSTed, so they reach no URL, log or browser history."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Q
from django.http import HttpResponse

from memory.language.terms import content_terms
from memory.models import Store, TimelineEvent, Turn
from memory.search.corpus import owner_id
from memory.search.query import Query, embed_query, rank_store
from portal.center.beliefs import add_words, load_beliefs
from portal.center.forms import CenterSearchForm
from portal.center.gate import CenterRequest, center_view, show
from portal.center.notes import notes_of
from portal.common.conversations import Piece, pieces_of_excerpt
from portal.common.forms import bind
from portal.common.http import paginate

MOST = 20
MOST_RELATED = 5
# The cosine from which a memory is offered as related.
RELATED = 0.3
EXCERPT = 180


@dataclass(frozen=True)
class Excerpt:
    turn: Turn
    pieces: list[Piece]


@center_view("GET", "POST")
def find(request: CenterRequest, store: Store) -> HttpResponse:
    form = bind(CenterSearchForm, request)
    words = form.cleaned_data["words"] if form.is_valid() else ""
    return show(
        request, "search", form=form, words=words, **(_results(request, store, words) if words else {})
    )


def _results(request: CenterRequest, store: Store, words: str) -> dict[str, Any]:
    """What holds the words, then what is near them in meaning."""
    parts, terms = words.casefold().split(), set(content_terms(words))

    def holds(text: str) -> bool:
        folded = text.casefold()
        return all(part in folded for part in parts) or (bool(terms) and terms <= set(content_terms(text)))

    near = _near(store, words)
    beliefs = {
        belief.item.id: belief
        for belief in load_beliefs(store, tracked=True)
        if belief.kind == "fact" or belief.event.kind != TimelineEvent.Kind.ROLLUP
    }
    exact = [i for i, found in beliefs.items() if any(holds(b.item.text) for b in (found, *found.earlier))]
    exact.sort(key=lambda i: beliefs[i].is_summary)
    related = [beliefs[i] for i in near if i in beliefs and i not in exact]
    related = [belief for belief in related if not belief.is_summary][:MOST_RELATED]
    page = paginate(request, [beliefs[i] for i in exact], size=MOST)
    add_words(store, [*page, *related])
    notes = notes_of(store)
    return {
        "beliefs": page,
        "related": related,
        "notes": [pin for pin in (*notes["own_notes"], *notes["their_notes"]) if holds(pin.text)],
        **_excerpts(store, words.split()),
    }


def _near(store: Store, words: str) -> list[Any]:
    """Not the PAL's own search, which finds nothing during a pause and nothing that a pin overrides."""
    ranking = rank_store(store, Query(words, kinds=("fact", "event")), embed_query(words))
    if ranking is None:
        return []
    rows = sorted(np.flatnonzero(ranking.similarity >= RELATED), key=lambda row: -ranking.total[row])
    return list(dict.fromkeys(owner_id(ranking.headers[row]) for row in rows))


def _excerpts(store: Store, parts: Sequence[str]) -> dict[str, Any]:
    holding = store.turns.filter(*(Q(text__icontains=part) for part in parts))
    turns = list(holding.order_by("-said_at", "order")[: MOST + 1])
    return {
        "excerpts": [Excerpt(turn, _around(turn, parts[0])) for turn in turns[:MOST]],
        "more_excerpts": len(turns) > MOST,
    }


def _around(turn: Turn, part: str) -> list[Piece]:
    text = turn.text
    start = max(0, min(text.lower().find(part.lower()) - EXCERPT // 3, len(text) - EXCERPT))
    end = start + EXCERPT
    pieces = pieces_of_excerpt(re.sub(r"\s", " ", text[start:end]), start, turn.struck)
    return [Piece("", "…" * bool(start)), *pieces, Piece("", "…" * (end < len(text)))]
