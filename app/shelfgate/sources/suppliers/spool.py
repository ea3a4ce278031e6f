"""All the rows of a run, in a scratch file, so that a product's rows are together whichever pages they came on."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from shelfgate.infra.db import chunks
from shelfgate.model.keys import fold

UNPLACED = ""  # the product of rows that belong to none


class SpooledRow(NamedTuple):
    product: str
    variant: str
    page: int
    code: str  # the supplier's own
    digest: int
    stock: str | None  # its stock figure
    has_price: bool | None  # None if it does not say
    content: bytes  # its raw row and its new item, as JSON


class Spool:
    def __init__(self, folder: Path) -> None:
        self._db = sqlite3.connect(folder / "spool.db")
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA synchronous = OFF;
            CREATE TABLE line (
                product TEXT, variant TEXT, page INTEGER, code TEXT, digest INTEGER, stock TEXT, has_price, content BLOB
            );
            CREATE INDEX line_by_sku ON line (product, variant, page);
            CREATE TABLE unkeyed (text TEXT PRIMARY KEY);
            """
        )
        self.repeats = 0

    def add(self, lines: Sequence[SpooledRow]) -> None:
        """Add rows. A SKU on a later page replaces its earlier rows; repeats within a page are left to planning."""
        earlier = "DELETE FROM line WHERE product = ? AND variant = ? AND page < ?"
        keys = (line[:3] for line in lines if line.product or line.variant)
        self.repeats += self._db.executemany(earlier, keys).rowcount
        self._db.executemany("INSERT INTO line VALUES (?, ?, ?, ?, ?, ?, ?, ?)", lines)

    def add_unkeyed(self, texts: Iterable[str]) -> None:
        """Store the titles and barcodes of rows whose key cannot be read."""
        self._db.executemany("INSERT OR IGNORE INTO unkeyed VALUES (?)", ((fold(text),) for text in texts))

    def has_unkeyed(self, texts: Iterable[str | None]) -> bool:
        """Whether a row whose key cannot be read has one of these titles or barcodes."""
        query = "SELECT 1 FROM unkeyed WHERE text = ?"
        return any(self._db.execute(query, (fold(text),)).fetchone() for text in texts if text)

    def products(self, size: int) -> Iterator[dict[str, list[SpooledRow]]]:
        """Return the rows by product, `size` products at a time, in the order in which they first came."""
        query = """
            SELECT line.* FROM (SELECT product, min(rowid) AS first FROM line WHERE product != '' GROUP BY product)
            JOIN line USING (product) ORDER BY first, line.rowid
        """
        grouped = groupby(map(SpooledRow._make, self._db.execute(query)), lambda line: line.product)
        return map(dict, chunks(((key, list(lines)) for key, lines in grouped), size))

    def unplaced(self) -> Iterable[SpooledRow]:
        return map(SpooledRow._make, self._db.execute("SELECT * FROM line WHERE product = '' ORDER BY rowid"))

    def has(self, product: str, variant: str) -> bool:
        query = "SELECT 1 FROM line WHERE product = ? AND variant = ? LIMIT 1"
        return self._db.execute(query, (product, variant)).fetchone() is not None

    def has_products(self) -> bool:
        return self._db.execute("SELECT 1 FROM line WHERE product > '' LIMIT 1").fetchone() is not None

    def close(self) -> None:
        self._db.close()
