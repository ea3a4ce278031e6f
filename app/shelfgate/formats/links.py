"""Stores what the rows of a file state about each other, in bounded memory."""

import sqlite3
from pathlib import Path
from typing import Any

import orjson

from shelfgate.formats.limits import MB

_ENTRY_COST = 150  # bytes that Python spends on an entry besides its text


class RowLinks:
    """A dictionary of JSON values that overflows into a scratch file."""

    def __init__(self, scratch: Path | None, room: int = 40 * MB) -> None:
        self._scratch, self._memory_left = scratch, room
        self._memory: dict[str, bytes] = {}
        self._disk: sqlite3.Connection | None = None

    def get(self, key: str) -> Any:
        data = self._memory.get(key)
        if data is None and self._disk:
            found = self._disk.execute("SELECT value FROM links WHERE key = ?", (key,)).fetchone()
            data = found[0] if found else None
        return None if data is None else orjson.loads(data)

    def put(self, key: str, value: object) -> None:
        data = bytes(memoryview(orjson.dumps(value)))  # orjson's own buffer is far larger than its text
        if self._memory_left > 0 or key in self._memory:
            self._memory_left -= len(key) + len(data) + _ENTRY_COST
            self._memory[key] = data
        else:
            self._overflow().execute("INSERT OR REPLACE INTO links VALUES (?, ?)", (key, data))

    def setdefault(self, key: str, value: Any) -> Any:
        """Store a value unless the key has one, and return the key's value."""
        if (earlier := self.get(key)) is not None:
            return earlier
        self.put(key, value)
        return value

    def _overflow(self) -> sqlite3.Connection:
        if self._disk is None:
            self._disk = sqlite3.connect(self._scratch / "links" if self._scratch else "")
            self._disk.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -20000;"
                "CREATE TABLE links (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID"
            )
        return self._disk

    def close(self) -> None:
        if self._disk:
            self._disk.close()
