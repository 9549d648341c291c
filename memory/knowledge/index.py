"""Indexing a document. A new version is staged and embedded out of sight, and then swapped in at once.

    version = next_version(document)
    for batch in batches(chunks(blocks), STAGED_AT_ONCE):
        stage(document, version, batch)
    for segment_id in lacking_vectors(embedder, document, version):
        embed_segment(segment_id, embedder)
    publish(document, version)

A loader that is killed starts over with the next version, and reuses the vectors that it had made.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from uuid import UUID

import numpy as np
from django.db.models import Max, Sum

from memory.db.bulk import batches, insert_all
from memory.db.prepared import fetch
from memory.db.transactions import atomic, lock_rows
from memory.knowledge.chunking import Chunk, texts_to_embed
from memory.knowledge.vectors import pack_signs, pack_vectors, sketch, unit, unpack_vectors
from memory.models import Document, DocumentPassage, Segment
from memory.models.knowledge import SEGMENT_PASSAGES
from memory.providers.embedder import Embedder
from memory.search.keywords import key_of, keywords

STAGED_AT_ONCE = 4 * SEGMENT_PASSAGES

# In a posting: a passage's id, how often it holds the keyword, and how many distinct keywords it has.
ENTRY = np.dtype([("passage", "<i8"), ("count", "u1"), ("length", "u1")])

_ADD_POSTINGS = """
INSERT INTO memory_posting (account_id, segment_id, term, entries)
SELECT %(account)s, %(segment)s, * FROM unnest(%(terms)b::integer[], %(entries)b::bytea[]) RETURNING term
"""
_SAVE_VECTORS = """
UPDATE memory_documentpassage SET vectors = new.vectors
FROM unnest(%(ids)b::bigint[], %(vectors)b::bytea[]) AS new (id, vectors)
WHERE memory_documentpassage.id = new.id RETURNING new.id
"""


def next_version(document: Document) -> int:
    return max(document.segments.aggregate(last=Max("version"))["last"] or 0, document.version) + 1


@atomic
def stage(document: Document, version: int, chunks: Sequence[Chunk]) -> None:
    """Add passages to the end of a version. The caller holds the document's lock."""
    for batch in batches(chunks, SEGMENT_PASSAGES):
        segment = document.segments.create(account_id=document.account_id, version=version, size=len(batch))
        passages = [
            DocumentPassage(id=id, segment=segment, document=document, digest=chunk.digest, **vars(chunk))
            for id, chunk in zip(segment.passage_ids, batch, strict=True)
        ]
        insert_all(passages)
        _add_postings(segment, passages)


def _add_postings(segment: Segment, passages: Sequence[DocumentPassage]) -> None:
    entries = defaultdict(list)
    for passage in passages:
        counts = Counter(map(key_of, keywords(f"{passage.heading}\n{passage.text}")))
        for term, count in counts.items():
            entries[term].append((passage.id, min(count, 255), min(len(counts), 255)))
    if entries:
        packed = [np.array(each, ENTRY).tobytes() for each in entries.values()]
        values = {"account": segment.account_id, "segment": segment.id, "terms": list(entries)}
        fetch(_ADD_POSTINGS, values | {"entries": packed})


def lacking_vectors(embedder: Embedder, document: Document | None = None, version: int = 0) -> list[int]:
    """The ids of the segments still to embed: those of one version, or else all that are being served."""
    segments = document.segments.filter(version=version) if document else Segment.objects.filter(live=True)
    return list(segments.exclude(embedder=embedder.name).order_by("id").values_list("id", flat=True))


def embed_segment(segment_id: int, embedder: Embedder) -> int:
    """Says how many passages were new. Call it outside a transaction. Raises EmbedderUnavailable."""
    passages = list(DocumentPassage.objects.filter(segment=segment_id).defer("vectors").order_by("id"))
    if not passages:
        return 0
    known, dimensions = _made_before(passages, embedder)
    new = _embed([each for each in passages if each.digest not in known], embedder)
    if any(vectors.shape[1] != dimensions for vectors in new.values()):
        # Nothing was known, or the server has put another model behind the same name.
        new |= _embed([each for each in passages if each.digest in known], embedder)
        dimensions = next(iter(new.values())).shape[1]
    packed = known | {digest: pack_vectors(vectors) for digest, vectors in new.items()}
    vectors = {each.id: packed[each.digest] for each in passages}
    save_vectors(passages[0].document_id, segment_id, vectors, embedder.name, dimensions)
    return len(new)


def _made_before(passages: Sequence[DocumentPassage], embedder: Embedder) -> tuple[dict[UUID, bytes], int]:
    """The vectors that any version of the document has for the same words, and their dimensions."""
    same = DocumentPassage.objects.filter(
        document=passages[0].document_id,
        digest__in=[each.digest for each in passages],
        segment__embedder=embedder.name,
    )
    rows = list(same.distinct("digest").values_list("digest", "vectors", "segment__dimensions"))
    dimensions = rows[0][2] if rows else 0
    return {digest: bytes(vectors) for digest, vectors, size in rows if size == dimensions}, dimensions


def _embed(passages: Sequence[DocumentPassage], embedder: Embedder) -> dict[UUID, np.ndarray]:
    texts = {each.digest: texts_to_embed(each.text, each.heading) for each in passages}
    if not texts:
        return {}
    vectors = embedder.embed([text for own in texts.values() for text in own])
    ends = np.cumsum([len(own) for own in texts.values()])
    return dict(zip(texts, np.split(vectors, ends[:-1]), strict=True))


@atomic
def save_vectors(
    document_id: UUID, segment_id: int, vectors: dict[int, bytes], embedder: str, dimensions: int
) -> None:
    """`vectors` has every passage of the segment, in order. If the segment has gone, nothing is saved."""
    sketches = np.array([sketch(unpack_vectors(each, dimensions).sum(axis=0)) for each in vectors.values()])
    # The document first, as a delete or a swap does.
    lock_rows(Document.objects.filter(id=document_id))
    fetch(_SAVE_VECTORS, {"ids": list(vectors), "vectors": list(vectors.values())})
    Segment.objects.filter(id=segment_id).update(
        embedder=embedder,
        dimensions=dimensions,
        centroid=unit(sketches.sum(axis=0)),
        signs=pack_signs(sketches),
    )


@atomic
def publish(document: Document, version: int) -> None:
    """Serve this version and delete every other. The caller holds the document's lock."""
    document.segments.filter(version=version).update(live=True)
    document.version = version
    discard_staged(document)
    document.passage_count = document.segments.aggregate(total=Sum("size"))["total"] or 0
    document.save(update_fields=["version", "passage_count"])


def discard_staged(document: Document) -> None:
    """Delete all but the version that is served, as after a failure. The caller holds the document's lock."""
    document.segments.exclude(version=document.version).only("id").delete()
