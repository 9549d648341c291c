"""Sorting more than fits in memory."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Sorter(Generic[T]):
    """Items in the order of their keys, and then as added.

    They wait in SQLite's private temporary file, which has no name and is gone when it is closed.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE items (key BLOB, item BLOB)")
        self._database.execute("CREATE INDEX in_order ON items (key)")

    def add(self, key: str, item: T) -> None:
        self._database.execute("INSERT INTO items VALUES (?, ?)", (key.encode(), pickle.dumps(item)))

    def __iter__(self) -> Iterator[T]:
        for (item,) in self._database.execute("SELECT item FROM items ORDER BY key, rowid"):
            yield pickle.loads(item)

    def close(self) -> None:
        self._database.close()
