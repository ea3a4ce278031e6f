"""From a run's raw pages to its rows, each read by the readers of files and placed with its product."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from shelfgate import files
from shelfgate.db import Record, chunks
from shelfgate.errors import FileCode, Refusal
from shelfgate.model.keys import fold
from shelfgate.site import Site
from shelfgate.suppliers import mapping, pages, records, registry
from shelfgate.suppliers.batches import Kind
from shelfgate.suppliers.setup import Connector, Setup
from shelfgate.suppliers.spool import Line, Spool
from shelfgate.supply import intake
from shelfgate.supply.stages import BATCH


@dataclass
class Read:
    reading: files.Reading = field(default_factory=lambda: files.Reading(dialect="shelfgate", headers=[]))
    last_row_no: int = 0
    rows: int = 0
    records: int = 0  # without those that an earlier page had, to the letter


def feed_choices(setup: Setup) -> files.Choices:
    return setup.choices.model_copy(update={"mapping": tuple((column, name) for name, column in setup.mapping)})


class Reader:
    def __init__(self, site: Site, supplier: Record, batch: Record, spool: Spool) -> None:
        self._site, self._supplier, self._batch, self._spool = site, supplier, batch, spool
        self._setup, self._read = registry.setup_of(supplier), Read()
        with site.db.read() as conn:
            self._context = registry.context_for(site, conn, supplier.merchant_id, self._setup)
        # The one product of a refresh, where the source could not be asked for it alone.
        is_narrowed = "code" in batch.args and "codes" not in batch.args
        self._only = {fold(batch.args["code"]), *batch.args["products"]} if is_narrowed else None

    def read(self, stored: Sequence[Record], scratch: Path) -> Read:
        if self._setup.connector == Connector.FEED:
            self._read_file(stored[0], scratch)
        else:
            self._read_records(stored)
        return self._read

    def _read_file(self, page: Record, scratch: Path) -> None:
        path = scratch / "feed"
        path.write_bytes(pages.body_of(self._site.blobs, page))
        try:
            with files.convert(path, feed_choices(self._setup), self._context, scratch) as conversion:
                # A row without a currency fails alone; there is nobody to ask.
                self._read.reading = conversion.reading.model_copy(update={"names_currency": True})
                self._read.records = conversion.total
                self._add(files.RowReader(self._read.reading, self._context), 1, ((row, "") for row in conversion.rows))
        except Refusal as refusal:
            if refusal.problem.code not in (FileCode.FILE_EMPTY, FileCode.FILE_NO_ROWS):
                raise

    def _read_records(self, stored: Sequence[Record]) -> None:
        setup, read = self._setup, self._read
        is_whole = self._batch.kind == Kind.FULL or setup.sends_whole_products
        mapper = mapping.Mapper(setup, self._context, partial=not is_whole)
        read.reading, seen = mapper.reading, set[int]()
        reader = files.RowReader(mapper.reading, self._context)
        shape = mapping.Shape(self._batch.args.get("shape", mapping.Shape.LIST))
        for page in stored:
            found = mapping.records_in(mapping.parse(pages.body_of(self._site.blobs, page)), setup, shape)
            if "announced" in self._batch.figures:
                digests = list(map(records.fingerprint, found))
                found_before = sum(digest in seen for digest in digests)
                seen.update(digests)
                read.records -= found_before
            read.records += len(found)
            self._add(reader, page.page_no, mapper.rows(found, read.last_row_no + 1))

    def _add(self, reader: files.RowReader, page_no: int, rows: Iterable[tuple[files.RawRow, str]]) -> None:
        for some in chunks(rows, BATCH):
            said = [reader.read(raw) for raw, _code in some]
            with self._site.db.read() as conn:
                arrivals = intake.place(conn, self._supplier.merchant_id, said)
            lines = []
            for (raw, code), row, arrival in zip(some, said, arrivals, strict=True):
                key = arrival.product_key
                if self._only and self._only.isdisjoint((key, fold(arrival.object_key), fold(code))):
                    continue
                variant = records.variant_of(key, row.sku_code, row.options or ()) if row.has_sku else records.PARENT
                placed = (arrival.object_key, key, arrival.status, [problem.to_json() for problem in arrival.problems])
                content = orjson.dumps((raw, placed))
                name = variant if key else fold(arrival.object_key)
                lines.append(Line(key, name, page_no, code[:255], records.digest_of(row), content))
            self._spool.add(lines)
            self._read.rows += len(lines)
            self._read.last_row_no = some[-1][0].row_no
