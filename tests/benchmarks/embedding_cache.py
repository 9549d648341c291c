"""Keeping a benchmark's vectors between runs, by model and text."""

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory.providers.embedder import Vectors


class EmbeddingCache:
    def __init__(self, path: Path, model: str, embed) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._model, self._embed = model, embed
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode=WAL")
        self._db.execute("PRAGMA synchronous=NORMAL")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

    def embed(self, texts: Sequence[str]) -> Vectors:
        found = {text: self._read(text) for text in texts}
        if missing := [text for text, vector in found.items() if vector is None]:
            found |= zip(missing, (vector.tobytes() for vector in self._embed(missing)), strict=True)
            with self._db:
                rows = [(self._key(text), found[text]) for text in missing]
                self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        return np.array([np.frombuffer(found[text], np.float32) for text in texts])

    def _read(self, text: str) -> bytes | None:
        row = self._db.execute("SELECT vector FROM vectors WHERE key = ?", [self._key(text)]).fetchone()
        return row[0] if row else None

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self._model}\n{text}".encode(), digest_size=16).digest()
