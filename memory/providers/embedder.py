"""Turning text into unit vectors."""

import ctypes
import logging
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

if TYPE_CHECKING:
    from fastembed import TextEmbedding

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_WEIGHTS = "onnx/model_quantized.onnx"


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
        from memory.providers.remote_embedder import remote_embedder  # It imports this module.

        return remote_embedder()
    return _local(settings.EMBEDDER, settings.MODELS_DIR)


def fetch_models() -> None:
    """Download the local models that the settings call for. Raises EmbedderUnavailable."""
    for embedder in dict.fromkeys([local_embedder(), search_embedder()]):
        if isinstance(embedder, LocalEmbedder):
            embedder.fetch()
