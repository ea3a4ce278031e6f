"""What the rows of a file say about each other, in bounded memory."""

import sqlite3
from pathlib import Path
from typing import Any

import orjson

from shelfgate.formats.limits import MB

_ENTRY_COST = 150  # bytes that Python spends on an entry besides its text


class Links:
    """A dictionary of JSON values that overflows into a scratch file."""

    def __init__(self, scratch: Path | None, room: int = 40 * MB) -> None:
        self._scratch, self._room = scratch, room
        self._near: dict[str, bytes] = {}
        self._far: sqlite3.Connection | None = None

    def get(self, key: str) -> Any:
        data = self._near.get(key)
        if data is None and self._far:
            found = self._far.execute("SELECT value FROM links WHERE key = ?", (key,)).fetchone()
            data = found[0] if found else None
        return None if data is None else orjson.loads(data)

    def put(self, key: str, value: object) -> None:
        data = bytes(memoryview(orjson.dumps(value)))  # orjson's own buffer is far larger than its text
        if self._room > 0 or key in self._near:
            self._room -= len(key) + len(data) + _ENTRY_COST
            self._near[key] = data
        else:
            self._overflow().execute("INSERT OR REPLACE INTO links VALUES (?, ?)", (key, data))

    def first(self, key: str, value: Any) -> Any:
        """Keep a value unless the key has one, and return the one that it has now."""
        if (earlier := self.get(key)) is not None:
            return earlier
        self.put(key, value)
        return value

    def _overflow(self) -> sqlite3.Connection:
        if self._far is None:
            self._far = sqlite3.connect(self._scratch / "links" if self._scratch else "")
            self._far.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -20000;"
                "CREATE TABLE links (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID"
            )
        return self._far

    def close(self) -> None:
        if self._far:
            self._far.close()
