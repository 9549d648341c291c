"""The readable copy: everything that the center shows, as one page that needs no server."""

from itertools import groupby

from django.http import HttpResponse
from django.utils import timezone

from memory.models import Store, TimelineEvent
from portal.center.about import profile_of
from portal.center.beliefs import add_words, load_beliefs, personal
from portal.center.gate import CenterRequest, show
from portal.center.history import history_entries, history_lines
from portal.center.notes import notes_of
from portal.common.conversations import pieces_of
from portal.common.tracks import load_tracks

Kind = TimelineEvent.Kind


def readable_copy(request: CenterRequest, store: Store) -> HttpResponse:
    beliefs = load_beliefs(store, tracked=True)
    add_words(store, beliefs)
    events = sorted(personal(beliefs, "event"), key=lambda belief: belief.day, reverse=True)
    turns = store.turns.unexpired().select_related("conversation")
    turns = turns.order_by("-conversation__started_at", "conversation_id", "order")
    return show(
        request,
        "download",
        **profile_of(store, beliefs),
        **notes_of(store),
        events=[belief for belief in events if not belief.is_summary and not belief.event.is_tracked],
        tracked=sorted(
            (belief for belief in events if belief.event.is_tracked),
            key=lambda belief: (belief.event.kind, belief.event.name),
        ),
        skills=[track for track in load_tracks(store, timezone.now(), [Kind.ATTEMPT]) if track.review_on],
        summaries=[belief for belief in events if belief.event.kind == Kind.CONVERSATION],
        rollups=[belief for belief in events if belief.event.kind == Kind.ROLLUP],
        topics=store.topics.all(),
        conversations=[
            (talk, [(turn, pieces_of(turn)) for turn in said])
            for talk, said in groupby(turns, lambda turn: turn.conversation)
        ],
        history=history_lines(request, list(history_entries(store))),
    )
