"""The passages of documents that a conversation was handed."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from memory.access.gates import Power
from memory.knowledge.handed import with_passages
from memory.models import Conversation, DocumentDelivery, DocumentPassage
from memory.screening.topics import match_texts
from portal.common.http import paginate
from portal.console.access import access_transcript
from portal.console.store.gate import StoreVisit, store_view


@dataclass(frozen=True)
class HandedPassage:
    delivery: DocumentDelivery
    # None if it has since been changed or deleted, or is hidden.
    passage: DocumentPassage | None
    hidden: bool


@store_view(get=Power.READ)
def passages(request: HttpRequest, visit: StoreVisit, conversation_id: str) -> HttpResponse:
    talk = access_transcript(visit.store, conversation_id)
    page = paginate(request, deliveries_to(talk))
    rows = handed_passages(visit, page)
    return visit.render(request, "passages", tab="conversations", conversation=talk, page=page, passages=rows)


def deliveries_to(talk: Conversation) -> QuerySet[DocumentDelivery]:
    found = talk.document_deliveries.select_related("document")
    return found.defer("document__crawled_urls", "document__skipped_urls").order_by("created_at", "id")


def handed_passages(visit: StoreVisit, deliveries: Iterable[DocumentDelivery]) -> list[HandedPassage]:
    """Support can read any document. But that this person's call had a passage could give a topic away."""
    found = with_passages(deliveries)
    topics = visit.store.topics.all() if visit.is_support and found else []
    names = [subject for topic in topics for subject in topic.subjects]
    texts = [_words_of(*pair) for pair in found]
    hidden = match_texts(names, texts) if names else [False] * len(found)
    return [
        HandedPassage(delivery, None if hide else passage, hide)
        for (delivery, passage), hide in zip(found, hidden, strict=True)
    ]


def _words_of(delivery: DocumentDelivery, passage: DocumentPassage | None) -> str:
    name = delivery.document.name if delivery.document else ""
    return f"{name}. {passage.heading}. {passage.text}" if passage else name
