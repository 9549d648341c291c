"""Reading back which passages a conversation was handed."""

from collections.abc import Iterable
from uuid import UUID

from memory.models import DocumentDelivery, DocumentPassage


def with_passages(
    deliveries: Iterable[DocumentDelivery],
) -> list[tuple[DocumentDelivery, DocumentPassage | None]]:
    """Each beside its passage as it is served now, or None if that has since been changed or deleted."""
    deliveries = list(deliveries)
    served = DocumentPassage.objects.served().filter(
        document__in={each.document_id for each in deliveries},
        digest__in={each.digest for each in deliveries},
    )
    found: dict[tuple[UUID | None, UUID], DocumentPassage] = {
        (passage.document_id, passage.digest): passage for passage in served.reverse()
    }
    return [(each, found.get((each.document_id, each.digest))) for each in deliveries]
