"""Keeping a summary's or roll-up's text in step with its sentences."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q

from memory.language.summary_text import join_sentences
from memory.models import Sentence, TimelineEvent
from memory.search.index import index_items


def remove_sentences(sentence_ids: Iterable[int]) -> None:
    """Take sentences out of their summaries and out of the roll-ups that repeat them."""
    ids = list(sentence_ids)
    going = Sentence.objects.filter(id__in=ids) | Sentence.objects.filter(rests_on__in=ids)
    event_ids = set(going.values_list("event_id", flat=True))
    going.delete()
    rewrite_summaries(event_ids)


def remove_retellings(item_ids: Iterable[UUID]) -> None:
    """Take out of the roll-ups what they tell of these facts and events. Call it before those go."""
    if ids := list(item_ids):
        about = Q(about_fact__in=ids) | Q(about_event__in=ids)
        told = Sentence.objects.filter(about, event__kind=TimelineEvent.Kind.ROLLUP, rests_on=None)
        if going := list(told.values_list("id", flat=True)):
            remove_sentences(going)


def rewrite_summaries(event_ids: Iterable[UUID]) -> None:
    """Join each event's sentences into its text. One with no sentence left is deleted."""
    kept: list[TimelineEvent] = []
    empty: list[TimelineEvent] = []
    for event in TimelineEvent.objects.filter(id__in=list(event_ids)).prefetch_related("sentences"):
        event.text = join_sentences(sentence.text for sentence in event.sentences.all())
        (kept if event.text else empty).append(event)
    TimelineEvent.objects.filter(id__in=[event.id for event in empty]).delete()
    TimelineEvent.objects.bulk_update(kept, ["text"])
    index_items(kept)
