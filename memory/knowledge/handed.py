"""Reading back which passages a conversation was handed."""

from collections.abc import Iterable

from memory.models import DocumentDelivery, DocumentPassage


def with_passages(
    deliveries: Iterable[DocumentDelivery],
) -> list[tuple[DocumentDelivery, DocumentPassage | None]]:
    """Each beside its passage as it is served now, or None if a recrawl has changed or removed that."""
    deliveries = list(deliveries)
    served = DocumentPassage.objects.served().filter(
        document__in={each.document_id for each in deliveries},
        digest__in={each.digest for each in deliveries},
    )
    found = {(passage.document_id, passage.digest): passage for passage in served.reverse()}
    return [(each, found.get((each.document_id, each.digest))) for each in deliveries]
