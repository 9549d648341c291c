"""An embedding model on an OpenAI-compatible server."""

import time
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings

from memory.providers.chat.transport import OPENAI_URL
from memory.providers.embedder import EmbedderUnavailable, Vectors

if TYPE_CHECKING:
    from openai import OpenAI

MOST_DIMENSIONS = 16_000


class RemoteEmbedder:
    SECONDS_PER_TEXT = 2.0
    REST_SECONDS = 15

    def __init__(self, name: str, url: str, key: str) -> None:
        self.name = name
        self._url, self._key = url, key
        self._resting_until = 0.0

    def embed(self, texts: Sequence[str]) -> Vectors:
        outcome = "did not answer in time" if time.monotonic() < self._resting_until else self._request(texts)
        if isinstance(outcome, str):
            # Raised out here so that the SDK's exception, which holds the request, is not its context.
            raise EmbedderUnavailable(f"The server at THROUGHLINE_EMBEDDER_URL {outcome}.")
        return outcome

    @cached_property
    def _client(self) -> "OpenAI":
        import openai

        # The SDK insists on a key, which local servers ignore.
        return openai.OpenAI(base_url=self._url, api_key=self._key or "none", max_retries=0)

    def _request(self, texts: Sequence[str]) -> Vectors | str:
        import httpx2
        import openai

        try:
            reply = self._client.embeddings.create(
                model=self.name, input=list(texts), timeout=self.SECONDS_PER_TEXT * len(texts)
            )
            rows = [row.embedding for row in sorted(reply.data, key=lambda row: row.index or 0)]
            return _unit_rows(np.array(rows, dtype=np.float32), len(texts))
        except openai.APITimeoutError:
            # Or every search of a live call would wait out the timeout before it fell back on keywords.
            self._resting_until = time.monotonic() + self.REST_SECONDS
            return "did not answer in time"
        except openai.APIStatusError as error:
            return f"answered with status {error.status_code}"
        except (openai.OpenAIError, httpx2.HTTPError, httpx2.InvalidURL):
            return "could not be reached"
        except (AttributeError, TypeError, ValueError):
            return "did not answer with one vector for each text"


def _unit_rows(vectors: Vectors, count: int) -> Vectors:
    if vectors.ndim != 2 or len(vectors) != count or vectors.shape[1] > MOST_DIMENSIONS:
        raise ValueError
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError
    return vectors / lengths


_remote = cache(RemoteEmbedder)


def remote_embedder() -> RemoteEmbedder:
    # The language model's key goes to no server but the language model's.
    same_server = settings.EMBEDDER_URL.rstrip("/") == (settings.OPENAI_BASE_URL or OPENAI_URL).rstrip("/")
    key = settings.EMBEDDER_KEY or (settings.OPENAI_API_KEY if same_server else "")
    return _remote(settings.EMBEDDER, settings.EMBEDDER_URL, key)
