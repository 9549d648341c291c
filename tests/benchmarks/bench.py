"""What the retrieval and answer benchmarks share: the product in this process, with histories loaded.

Its database and the embedding cache are kept in .cache/benchmarks, so a run resumes the last one.
"""

import argparse
import logging
import os
import re
import sys
import time
from pathlib import Path

import django

FOLDER = Path(__file__).resolve().parents[2] / ".cache" / "benchmarks"


def arguments(description, *, of_histories=True):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path, help="a LongMemEval file: .json, .jsonl or .jsonl.xz")
    if of_histories:
        parser.add_argument("--questions", type=int, help="take only this many, spread over the types")
        parser.add_argument("--fresh", action="store_true", help="load every history again")
    return parser


def set_up(folder=None, *, cache_vectors=True):
    """Call it before importing anything that needs Django."""
    folder = folder or FOLDER
    os.environ.pop("DATABASE_URL", None)
    os.environ |= {
        "DJANGO_SETTINGS_MODULE": "config.settings",
        "THROUGHLINE_DATA_DIR": str(folder / "data"),
        "THROUGHLINE_ALLOWED_HOSTS": "testserver",
        "THROUGHLINE_RATE_LIMIT": "1000000",
        "PGOPTIONS": "-c synchronous_commit=off",
    }
    django.setup()
    logging.disable(logging.INFO)

    from django.core.management import call_command

    from memory.providers.embedder import fetch_models, local_embedder, search_embedder
    from tests.benchmarks.embedding_cache import EmbeddingCache

    call_command("migrate", verbosity=0)
    fetch_models()
    for embedder in {local_embedder(), search_embedder()} if cache_vectors else ():
        embedder.embed = EmbeddingCache(folder / "embeddings.sqlite3", embedder.name, embedder.embed).embed


def client(*, fresh):
    """Each learner has an account of its own, so that what one has learned is never taken for another's."""
    from django.conf import settings
    from django.utils.timezone import now

    from memory.models import Conversation
    from tests.support.api import Api, ok

    api = Api("benchmark " + re.sub(r"\W", "-", f"{settings.MODEL or 'built-in'} {settings.EMBEDDER}"))
    if fresh:
        for tag in api.account.participants.values_list("tag", flat=True):
            ok(api.delete("/v2/participants", participant_tag=tag))
        api.account.erased_conversations.all().delete()
    # Runs that a stopped benchmark left behind need not wait for their leases to end.
    api.account.runs.filter(state__in=["running", "failed"]).update(state="pending", due_at=now())
    Conversation.objects.filter(account=api.account, memory="read_only").delete()
    return api


def load(api, history, *, learn=True, pal_vectors=True):
    """Send and learn what is not yet done of the history. Ids end in the conversation's index."""
    from memory.models import Conversation, Passage
    from memory.search.index import embed_missing
    from tests.support.api import ok, work

    memory = api.person(history.id)
    held = Conversation.objects.filter(store=memory.id, memory="on")
    for number in range(held.count(), len(history.conversations)):
        conversation = history.conversations[number]
        said = [{"role": turn.role, "content": turn.content} for turn in conversation.turns]
        fields = {"conversation_id": f"{memory.id}.{number}", "messages": said, "ended": learn}
        ok(
            memory.send(
                at=conversation.started_at.isoformat(), **fields, **({} if learn else {"max_tokens": 0})
            )
        )
    if not pal_vectors:
        unused = Passage.objects.filter(store=memory.id, kind=Passage.Kind.ASSISTANT, wants_vector=True)
        unused.update(wants_vector=False)
    if learn:
        for id in held.filter(status="active").values_list("public_id", flat=True):
            ok(api.post(f"/v2/conversations/{id}/end"))
        while held.filter(status="pending").exists():
            work()
            time.sleep(0.05)
    if held.filter(status="failed").exists():
        sys.exit(f"Learning failed for {history.id}. Run the benchmark again to retry.")
    embed_missing(memory.id)
    return memory


def place(hit):
    """A turn hit's or a source's conversation and turn, as indexes into its history."""
    return int(hit["conversation_id"].rpartition(".")[2]), hit["position"]


def with_progress(items, what):
    began = time.monotonic()
    for number, item in enumerate(items, 1):
        yield item
        print(
            f"{what}: {number} of {len(items)}, {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True
        )


def print_table(headings, rows):
    """As Markdown."""
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.1f}' if isinstance(cell, float) else str(cell) for cell in row)} |")
