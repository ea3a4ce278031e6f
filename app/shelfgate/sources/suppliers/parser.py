"""From a run's raw pages to its rows, each read by the readers of files and placed with its product."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from shelfgate import catalog, formats
from shelfgate.errors import CellCode, FileCode, Refusal, SupplierCode
from shelfgate.formats.cells import is_blank
from shelfgate.formats.supplier_listing import UNPRICED, is_withdrawn_at_zero, stock_figure
from shelfgate.infra.db import Record, chunks
from shelfgate.infra.db.rows import SupplierRow, SupplierRunRow
from shelfgate.infra.site import Site
from shelfgate.model.keys import fold
from shelfgate.model.source import SourceRow
from shelfgate.pipeline import intake
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import ItemStatus
from shelfgate.sources.suppliers import json_body, mapping, pages, records, registry
from shelfgate.sources.suppliers.batches import RunKind
from shelfgate.sources.suppliers.connectors.feed import WORKBOOK_MAGIC
from shelfgate.sources.suppliers.setup import Connector, Setup
from shelfgate.sources.suppliers.spool import Spool, SpooledRow


@dataclass
class Read:
    reading: formats.Reading = field(default_factory=lambda: formats.Reading(dialect="shelfgate", headers=[]))
    last_row_no: int = 0
    rows: int = 0
    records: int = 0  # without those that an earlier page had, to the letter


def feed_choices(setup: Setup) -> formats.Choices:
    return setup.choices.model_copy(update={"mapping": tuple((column, name) for name, column in setup.mapping)})


def _write_feed(path: Path, body: bytes) -> bool:
    """Write a feed to a file. True if it is delimited text whose last line has no line end."""
    path.write_bytes(body)
    return not body.startswith(WORKBOOK_MAGIC) and not body[-8:].rstrip(b" \0\x1a").endswith((b"\n", b"\r", b">"))


def _refuse_cut_last_row(rows: Iterable[formats.RawRow], reader: formats.RowReader) -> Iterator[formats.RawRow]:
    """Pass the rows on, and refuse the feed if the last one breaks off: the rows after it are missing too."""
    last = None
    for last in rows:
        yield last
    if last is None:
        return
    errors = {error.code for error in reader.read(last).errors}
    has_one_cell = len(last.cells) > 1 and all(map(is_blank, last.cells[1:])) and CellCode.ROW_IS_NOTE not in errors
    if has_one_cell or errors & {CellCode.ROW_CUT_SHORT, CellCode.QUOTE_STRAY}:
        raise SupplierCode.SUPPLIER_FEED_CUT_SHORT.refusal(row=last.row_no)


def _failed_if_date(row: SourceRow, arrival: intake.NewItem) -> intake.NewItem:
    """Fail a row whose code a spreadsheet program has turned into a date, before it can become a product."""
    if any(error.code is CellCode.CODE_IS_DATE for error in row.errors):
        return arrival._replace(product_key="", status=ItemStatus.FAILED, problems=row.problems)
    return arrival


def _names_without_key(rows: Sequence[SourceRow], arrivals: Sequence[intake.NewItem]) -> Iterator[str]:
    """The barcode, or else the title, of each row that has failed without a product."""
    for row, arrival in zip(rows, arrivals, strict=True):
        if arrival.status == ItemStatus.FAILED:
            yield from filter(None, [row.sku.get("gtin") or row.sku.get("title") or row.product.get("title")])


class Reader:
    def __init__(self, site: Site, supplier: SupplierRow, batch: SupplierRunRow, spool: Spool) -> None:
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
        ends_mid_line = _write_feed(path, pages.body_of(self._site.blobs, page))
        try:
            with formats.convert(path, feed_choices(self._setup), self._context, scratch) as conversion:
                # A row without a currency fails alone; there is nobody to ask.
                self._read.reading = conversion.reading.model_copy(update={"names_currency": True})
                self._read.records = conversion.total
                reader = formats.RowReader(self._read.reading, self._context)
                rows = _refuse_cut_last_row(conversion.rows, reader) if ends_mid_line else conversion.rows
                self._add(reader, 1, ((row, "") for row in rows))
            self._ask_for_missing_columns()
        except Refusal as refusal:
            if refusal.problem.code not in (FileCode.FILE_EMPTY, FileCode.FILE_NO_ROWS):
                raise

    def _ask_for_missing_columns(self) -> None:
        """A feed with no title or price column can only update, so it asks for them if none of its products is live."""
        missing = self._read.reading.missing_columns
        if not (missing and self._spool.has_products()):
            return
        for products in self._spool.products(BATCH):
            with self._site.db.read() as conn:
                if catalog.by_key(conn, self._supplier.merchant_id, products):
                    return
        raise formats.NeedsAnswer(tuple(map(formats.Question.from_json, missing.values())))

    def _read_records(self, stored: Sequence[Record]) -> None:
        setup, read = self._setup, self._read
        is_whole = self._batch.kind == RunKind.FULL or setup.sends_whole_products
        shape = mapping.Shape(self._batch.args.get("shape", mapping.Shape.LIST))
        mapper = mapping.Mapper(setup, self._context, partial=not is_whole, pushed=shape == mapping.Shape.EVENT)
        read.reading, seen = mapper.reading, set[int]()
        reader = formats.RowReader(mapper.reading, self._context)
        for page in stored:
            found = mapping.records_in(json_body.parse(pages.body_of(self._site.blobs, page)), setup, shape)
            if "announced" in self._batch.figures:
                digests = list(map(records.fingerprint, found))
                found_before = sum(digest in seen for digest in digests)
                seen.update(digests)
                read.records -= found_before
            read.records += len(found)
            self._add(reader, page.page_no, mapper.rows(found, read.last_row_no + 1))

    def _add(self, reader: formats.RowReader, page_no: int, rows: Iterable[tuple[formats.RawRow, str]]) -> None:
        for some in chunks(rows, BATCH):
            said = [reader.read(raw) for raw, _code in some]
            with self._site.db.read() as conn:
                if self._setup.connector == Connector.FEED and not self._setup.choices.date_codes:
                    intake.reject_date_codes(conn, self._supplier.merchant_id, said)
                arrivals = list(map(_failed_if_date, said, intake.place(conn, self._supplier.merchant_id, said)))
            lines = []
            for (raw, code), row, arrival in zip(some, said, arrivals, strict=True):
                key = arrival.product_key
                if self._only and self._only.isdisjoint((key, fold(arrival.object_key), fold(code))):
                    continue
                variant = records.variant_of(key, row.sku_code, row.options or ()) if row.has_sku else records.PARENT
                placed = (arrival.object_key, key, arrival.status, [problem.to_json() for problem in arrival.problems])
                content = orjson.dumps((raw, placed))
                name = variant if key else fold(arrival.object_key)
                is_unpriced = UNPRICED in (raw.context or ()) or is_withdrawn_at_zero(row)
                has_price = False if is_unpriced else True if row.sku.get("price") else None
                stated = (records.digest_of(row, self._batch.as_of), stock_figure(row), has_price)
                lines.append(SpooledRow(key, name, page_no, code[:255], *stated, content))
            self._spool.add(lines)
            self._spool.add_unkeyed(_names_without_key(said, arrivals))
            self._read.rows += len(lines)
            self._read.last_row_no = some[-1][0].row_no
