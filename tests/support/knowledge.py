"""Documents that are ready to be searched."""

from io import BytesIO

from django.test import Client

from memory.access.actors import SYSTEM
from memory.actions.documents import add_text
from memory.knowledge import index
from memory.knowledge.chunking import chunks
from memory.knowledge.reading import read_blocks
from memory.providers.embedder import search_embedder
from tests.support.api import ok

RETURNS = """# Returns

## Deadlines

You can send back any unused item within 30 days of delivery for a full refund.

## Damaged goods

If a parcel arrives broken, photograph the box and write to the Quillhaven depot. We pay the postage.

## Gift cards

Gift cards never expire, and cannot be exchanged for cash.
"""
KETTLE = """# Kettle manual

## Descaling

Fill the kettle with equal parts of water and white vinegar, boil it, and leave it for an hour.

## Warranty

The heating element is guaranteed for five years. Quote the code on the base, such as ZX-4471.
"""


def stage_text(document, text, *, embed=True):
    version = index.next_version(document)
    index.stage(document, version, list(chunks(read_blocks(BytesIO(text.encode()), "text.md"))))
    for segment_id in index.lacking_vectors(search_embedder(), document, version) if embed else ():
        index.embed_segment(segment_id, search_embedder())
    return version


def indexed(api, text, name="", tags=(), *, embed=True):
    """With no worker, so that a test can stop between the steps."""
    document = add_text(api.account, text, name=name, tags=tags, actor=SYSTEM)
    index.publish(document, stage_text(document, text, embed=embed))
    document.status = "ready"
    document.save()
    return document


def found(api, query, **fields):
    return ok(api.post("/v2/documents/search", {"query": query, **fields}))["data"]


def recalled(call, message):
    return ok(call.api.post(f"{call.url}/recall", {"message": message}))["knowledge"]


def looked_up(call, query):
    tools = call.started["tools"]
    headers = {"Authorization": f"Bearer {tools['token']}"}
    url = f"{tools['url']}/knowledge_search"
    return ok(Client().post(url, {"query": query}, content_type="application/json", headers=headers))
