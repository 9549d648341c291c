"""Turning text into unit vectors."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.providers.address import OPENAI_URL, Address
from memory.providers.error_responses import error_code

if TYPE_CHECKING:
    from fastembed import TextEmbedding
    from openai import OpenAI

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

Vectors = NDArray[np.float32]

MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_WEIGHTS = "onnx/model_quantized.onnx"


MOST_DIMENSIONS = 16_000


class EmbedderUnavailable(Exception):
    """The message is safe to show and to log: it never quotes the text."""


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit row per text. Raises EmbedderUnavailable."""


class LocalEmbedder:
    """A fastembed model, loaded on first use: an ONNX session does not survive a fork."""

    RETRY_SECONDS = 30

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._folder = folder
        self._model: TextEmbedding | None = None
        self._failed_at: float | None = None
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One text at a time: the quantised model scales by batch, so a batch would change each vector.
        return np.array(list(self._loaded().embed(list(texts), batch_size=1)), dtype=np.float32)

    def embed_tokens(self, text: str) -> tuple[list[tuple[int, int]], Vectors]:
        """Where each token is in the text, and its vector there. `embed` gives their mean's direction."""
        model: Any = self._loaded().model
        return model.tokenize([text])[0].offsets, model.onnx_embed([text]).model_output[0]

    def fetch(self) -> None:
        """Download the model unless it is here already."""
        try:
            self._open(download=False)
        except EmbedderUnavailable:
            print(f"Downloading the embedding model {self.name} to {self._folder}", file=sys.stderr)
            self._open(download=True)

    def _loaded(self) -> "TextEmbedding":
        with self._lock:
            if self._model is None:
                if self._failed_at is not None and time.monotonic() - self._failed_at < self.RETRY_SECONDS:
                    raise EmbedderUnavailable(f"The embedding model {self.name} has not been downloaded.")
                self._failed_at = time.monotonic()
                self._model = self._open(download=False)
                _give_back_freed_memory()
            return self._model

    def _open(self, *, download: bool) -> "TextEmbedding":
        import loguru
        from fastembed import TextEmbedding

        loguru.logger.disable("fastembed")  # It prints an error even for a model that it then downloads.
        _register_minilm()
        try:
            return TextEmbedding(
                self.name, cache_dir=str(self._folder), threads=1, local_files_only=not download
            )
        except Exception as error:
            raise EmbedderUnavailable(
                f"The embedding model {self.name} could not be loaded: {error}"
            ) from error


def _give_back_freed_memory() -> None:
    """Loading copies the weights several times, and glibc would keep the space for ever."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _register_minilm() -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        model=MINILM,
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=MINILM),
        dim=384,
        model_file=MINILM_WEIGHTS,
    )


@cache
def _local(name: str, folder: Path) -> LocalEmbedder:
    return LocalEmbedder(name, folder)


def local_embedder() -> LocalEmbedder:
    """MiniLM, whatever search uses: the built-in learner's and the screening's thresholds are set for it."""
    return _local(MINILM, settings.MODELS_DIR)


def search_embedder() -> Embedder:
    if settings.EMBEDDER_URL:
        return remote_embedder()
    return _local(settings.EMBEDDER, settings.MODELS_DIR)


def fetch_models() -> None:
    """Download the local models that the settings call for. Raises EmbedderUnavailable."""
    for embedder in dict.fromkeys([local_embedder(), search_embedder()]):
        if isinstance(embedder, LocalEmbedder):
            embedder.fetch()


class _Failure(NamedTuple):
    what: str
    less_may_pass: bool = False


_TIMED_OUT = _Failure("did not answer in time")
_ADVICE = {
    "model_key_refused": ". Check THROUGHLINE_EMBEDDER_KEY",
    "model_no_credit": ". The account has no credit left",
    "model_not_found": ". Check the address and THROUGHLINE_EMBEDDER",
    "model_wrong_address": ". Check the address",
}


class RemoteEmbedder:
    """An embedding model on an OpenAI-compatible server."""

    SECONDS_PER_TEXT = 2.0
    REST_SECONDS = 15
    LARGEST_BATCH = 64
    SHORTEST_OPENING = 40

    def __init__(self, name: str, url: str, key: str) -> None:
        self.name = name
        self._url, self._key = url, key
        self._resting_until = 0.0
        self.batch_size = self.LARGEST_BATCH
        """It shrinks when the server turns out to take fewer texts at a time."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Servers limit a batch and a text, each in its own way, so whatever is refused is halved."""
        waiting, done, size, shortened = list(texts), [], self.batch_size, False
        while waiting:
            batch = waiting[:size]
            outcome = _TIMED_OUT if time.monotonic() < self._resting_until else self._request(batch)
            if not isinstance(outcome, _Failure):
                done.append(outcome)
                del waiting[:size]
            elif outcome.less_may_pass and len(batch) > 1:
                size = len(batch) // 2
            elif outcome.less_may_pass and len(batch[0]) > self.SHORTEST_OPENING:
                # Its opening stands for it, as with a local model. Or it would hold up the store for ever.
                waiting[0], shortened = batch[0][: len(batch[0]) // 2], True
            else:
                # Raised out here so that the SDK's exception, which holds the request, is not its context.
                raise EmbedderUnavailable(f"The server at THROUGHLINE_EMBEDDER_URL {outcome.what}.")
        if not shortened:
            self.batch_size = min(self.batch_size, size)
        return np.concatenate(done) if done else np.empty((0, 0), dtype=np.float32)

    @cached_property
    def _client(self) -> "OpenAI":
        return Address.parse(self._url).client(self._key)

    def _request(self, texts: Sequence[str]) -> Vectors | _Failure:
        import httpx2
        import openai

        try:
            client = self._client
        except (ValueError, httpx2.InvalidURL):
            return _Failure("has no valid address")
        try:
            reply = client.embeddings.create(
                model=self.name, input=list(texts), timeout=self.SECONDS_PER_TEXT * len(texts)
            )
            rows = [row.embedding for row in sorted(reply.data, key=lambda row: row.index or 0)]
            return _unit_rows(np.array(rows, dtype=np.float32), len(texts))
        except openai.APITimeoutError:
            # Stop asking for a while, or every search would wait out the timeout before using keywords.
            self._resting_until = time.monotonic() + self.REST_SECONDS
            return _TIMED_OUT
        except openai.APIStatusError as error:
            code = error_code(error.status_code, error.body) or ""
            return _Failure(
                f"answered with status {error.status_code}{_ADVICE.get(code, '')}",
                code in ("model_request_rejected", "model_overflow", "model_too_large"),
            )
        except (openai.OpenAIError, httpx2.HTTPError, httpx2.InvalidURL):
            return _Failure("could not be reached")
        except (AttributeError, TypeError, ValueError):
            return _Failure("did not answer with one vector for each text")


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
