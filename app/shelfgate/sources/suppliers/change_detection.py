"""Decides what a run sends: the products that have changed, and the SKUs that a full list no longer has.

The result is a series of blobs. Nothing that a second try would read differently is written before they are loaded.
"""

import gzip
import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from shelfgate import catalog, clock, formats
from shelfgate.errors import Problem, SupplierCode
from shelfgate.formats import supplier_listing
from shelfgate.infra.blobs import BlobStore
from shelfgate.infra.db import Record, upsert_many
from shelfgate.infra.db.rows import SupplierRow, SupplierRunRow
from shelfgate.infra.db.tables import supplier_record
from shelfgate.infra.jobs import Lease
from shelfgate.model.document import Status
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import ItemStatus
from shelfgate.sources.suppliers import pages, records, registry, rules, stock_figures
from shelfgate.sources.suppliers.batches import RunKind
from shelfgate.sources.suppliers.parser import Read, Reader
from shelfgate.sources.suppliers.records import Listing
from shelfgate.sources.suppliers.spool import UNPLACED, Spool, SpooledRow
from shelfgate.sources.suppliers.stock_figures import Stated

_CONTEXTS = {Listing.BACK: supplier_listing.RELISTED, Listing.UNPRICED: supplier_listing.UNPRICED}
_Known = dict[tuple[str, str], Record]  # by product key and variant


def parts_folder(batch_id: int) -> str:
    return f"{pages.folder(batch_id)}/sifted"


class Parts:
    """The rows to send, a batch of items to a blob. An entry is (raw row, arrival, the record to store or None)."""

    def __init__(self, blobs: BlobStore, batch_id: int) -> None:
        self._blobs, self._entries = blobs, list[Any]()
        self.folder, self.count = f"{parts_folder(batch_id)}/{secrets.token_hex(6)}", 0

    def add(self, raw: Any, arrival: Any, record: dict[str, Any] | None = None) -> None:
        self._entries.append((raw, arrival, record))
        if len(self._entries) == BATCH:
            self.flush()

    def flush(self) -> None:
        if self._entries:
            with self._blobs.create(f"{self.folder}/{self.count}") as out:
                out.write(gzip.compress(orjson.dumps(self._entries), 1))
            self._entries, self.count = [], self.count + 1


def load_part(blobs: BlobStore, folder: str, number: int) -> list[Any]:
    with blobs.open(f"{folder}/{number}") as blob:
        entries = list(orjson.loads(gzip.decompress(blob.read())))
    for _raw, _arrival, record in entries:
        if record and record.get("stock_since"):
            record["stock_since"] = datetime.fromisoformat(record["stock_since"])
    return entries


@dataclass(frozen=True)
class Sifted:
    reading: formats.Reading
    parts: Parts
    figures: dict[str, int]
    remark: Problem | None


def sift(lease: Lease, supplier: SupplierRow, batch: SupplierRunRow) -> Sifted:
    site = lease.site
    with site.db.read() as conn:
        stored = pages.of_batch(conn, batch.args.get("replays", batch.id), batch.args.get("page"))
    if len(stored) < batch.page_count:
        raise SupplierCode.SUPPLIER_PAGES_GONE.refusal(days=pages.KEPT.days)
    with site.scratch() as scratch, closing(Spool(scratch)) as spool:
        read = Reader(site, supplier, batch, spool).read(stored, scratch)
        return _Sifter(lease, supplier, batch, spool, read).run()


class _Sifter:
    def __init__(self, lease: Lease, supplier: SupplierRow, batch: SupplierRunRow, spool: Spool, read: Read) -> None:
        self._lease, self._supplier, self._batch, self._spool, self._read = lease, supplier, batch, spool, read
        self._setup, self._db = registry.setup_of(supplier), lease.site.db
        is_thorough = batch.asked_by is not None and batch.kind != RunKind.INCREMENTAL
        self._sieve = rules.Sieve(batch.as_of, clock.now(), supplier.listed_at, is_thorough)
        self._parts = Parts(lease.site.blobs, batch.id)
        self._figures = Counter(rows=read.rows, repeats=spool.repeats)
        self._remark = self._shortfall()
        self._is_complete = batch.kind == RunKind.FULL and not self._remark and not self._sieve.is_stale(None)
        self._returning: set[str] = set()

    def _shortfall(self) -> Problem | None:
        announced, count = self._batch.figures.get("announced", 0), self._read.records
        if "code" in self._batch.args and not self._read.rows:
            return SupplierCode.SUPPLIER_PRODUCT_UNKNOWN.warning(code=self._batch.args["code"])
        if self._batch.kind != RunKind.FULL:
            return None
        if not self._spool.has_products():
            return SupplierCode.SUPPLIER_LISTS_NOTHING.warning()
        return SupplierCode.SUPPLIER_LIST_CUT_SHORT.warning(total=announced, count=count) if count < announced else None

    def run(self) -> Sifted:
        for products in self._spool.products(BATCH):
            self._sift_products(products)
        for line in self._spool.unplaced():
            raw, arrival = orjson.loads(line.content)
            is_news = arrival[2] != ItemStatus.SKIPPED or self._sieve.thorough
            self._figures["sent" if is_news else "unchanged"] += 1
            if is_news:
                self._parts.add(raw, arrival)
        if self._is_complete:
            self._figures["complete"] = 1
            for some in records.walk(self._db, self._supplier.id):
                self._find_unlisted(some)
            gone, listed = self._figures["gone"], self._figures["listed_before"]
            self._figures["unusual"] = int(rules.is_unusual(gone, listed, self._setup.delisting_percent))
        self._parts.flush()
        return Sifted(self._read.reading, self._parts, dict(+self._figures), self._remark)

    def _sift_products(self, products: dict[str, list[SpooledRow]]) -> None:
        with self._db.read() as conn:
            known = {(r.product_key, r.variant): r for r in records.of_products(conn, self._supplier.id, products)}
        confirmed, changed = [], []
        for key, lines in products.items():
            fresh = [line for line in lines if not self._sieve.is_stale(known.get(line[:2]))]
            if len(fresh) < len(lines) and self._setup.sends_whole_products:
                fresh = []
            digests = _digests(fresh)
            self._figures["stale"] += len(lines) - len(fresh)
            self._figures["skus"] += len({line.variant for line in lines} - {records.PARENT})
            # A product is sent whole, since one row may say what the others leave out.
            if any(self._sieve.is_worth_sending(digest, known.get((key, v))) for v, digest in digests.items()):
                changed.append((fresh, digests))
            else:
                self._figures["unchanged"] += len(fresh)
                confirmed += [known[key, variant] for variant in digests]
        restated = {line.product for lines, _ in changed for line in lines if line.stock and line[:2] in known}
        with self._db.read() as conn:
            count_times = stock_figures.count_times(conn, self._supplier.merchant_id, restated)
        for fresh, digests in changed:
            self._send(fresh, digests, known, count_times)
        # A complete list dates them all at once, and so spares a write for each.
        if not self._is_complete:
            self._store([_columns(record) | {"as_of": self._batch.as_of} for record in confirmed])

    def _send(
        self,
        lines: Sequence[SpooledRow],
        digests: dict[str, int],
        known: _Known,
        count_times: dict[tuple[str, str], datetime],
    ) -> None:
        """Send the rows of one product, each with what its SKU's record adds to it."""
        self._figures["sent"] += len(lines)
        figures = defaultdict(list)
        for line in lines:
            figures[line.variant].append(line.stock)
        for line in lines:
            raw, arrival = orjson.loads(line.content)
            before, figure = known.get(line[:2]), stock_figures.combined(figures[line.variant])
            state = rules.listing_after(before, line.has_price)
            stated, is_count = stock_figures.restate(
                Stated.of(before), figure, self._batch.as_of, count_times.get(line[:2])
            )
            marks: dict[str, Any] = {_CONTEXTS[state]: True} if state in _CONTEXTS else {}
            if line.stock and not is_count:
                marks[supplier_listing.SAME_STOCK] = line.stock
            if marks:
                raw["context"] = (raw["context"] or {}) | marks
            if state == Listing.BACK:
                self._returning.add(line.product)
                self._figures["back"] += 1
            record = None
            if line.variant in digests:  # the first of its rows stands for it
                record = _entry(line.product, line.variant, line.code, digests.pop(line.variant), state, stated)
            self._parts.add(raw, arrival, record)

    def _find_unlisted(self, some: Sequence[Record]) -> None:
        suspects = []
        for record in some:
            if record.variant == records.PARENT or self._sieve.is_stale(record):
                continue
            # A row that could not be placed may be about this very SKU.
            names = [(record.product_key, record.variant), (UNPLACED, record.variant or record.product_key)]
            if any(self._spool.has(*name) for name in names):
                self._figures["listed_before"] += 1
            elif self._needs_a_look(record):
                suspects.append(record)
        with self._db.read() as conn:
            published = catalog.by_key(conn, self._supplier.merchant_id, (record.product_key for record in suspects))
            others = records.of_other_suppliers(conn, self._supplier, published.keys())
        # What another supplier also delivers stays on sale, and that supplier's next run restates its offer.
        shared = {(other.product_key, other.variant): other for other in others if rules.is_taken(other)}
        absent, handed_over = [], []
        for record in suspects:
            if self._is_listed_without_key(record, published.get(record.product_key)):
                self._figures["listed_before"] += 1
                continue
            other = shared.get((record.product_key, record.variant))
            if other and record.state in (Listing.LISTED, Listing.BACK):
                handed_over.append(other)
                absent.append(record)
            elif (
                not (other or self._drop(record, published.get(record.product_key))) and record.state == Listing.LISTED
            ):
                absent.append(record)
        if handed_over:
            with self._lease.transaction() as conn:
                records.mark_changed(conn, handed_over)
        self._store([_columns(record) | {"state": Listing.ABSENT, "as_of": self._batch.as_of} for record in absent])

    def _is_listed_without_key(self, record: Record, live: catalog.PublishedProduct | None) -> bool:
        """Whether a row whose key cannot be read has the barcode or the title of the record's SKU."""
        if live is None or record.state == Listing.DROPPED:
            return False
        skus = records.skus_of(record, live.product)
        return self._spool.has_unkeyed(text for sku in skus for text in (sku.gtin, sku.title, live.product.title))

    def _needs_a_look(self, record: Record) -> bool:
        """If a SKU that was taken offline is on sale again, someone has put it there."""
        is_settled = record.state == Listing.DROPPED and rules.is_taken(record)
        return not is_settled or self._sieve.thorough or record.product_key in self._returning

    def _drop(self, record: Record, live: catalog.PublishedProduct | None) -> bool:
        """False if there is nothing to take offline."""
        if live is None:
            return False
        product, was_dropped = live.product, record.state == Listing.DROPPED
        skus = records.skus_of(record, product)
        on_sale = [sku for sku in skus if product.status_of(sku) != Status.OFFLINE]
        self._figures.update(gone=bool(on_sale), listed_before=bool(on_sale))
        if was_dropped and record.product_key in self._returning:
            on_sale = skus  # or it would go online with its product
        elif was_dropped and not (self._sieve.thorough or self._sieve.is_owed(record)):
            return True
        for sku in on_sale:
            self._read.last_row_no += 1
            raw = supplier_listing.delisting(self._read.last_row_no, self._read.reading, product, sku)
            names = (record.product_key, record.variant, record.supplier_code)
            entry = _entry(*names, records.NOTHING_SAID, Listing.DROPPED, Stated.of(record))
            self._parts.add(raw, (sku.code or product.key, record.product_key, ItemStatus.PENDING, []), entry)
            self._figures["dropped"] += 1
        return bool(on_sale)

    def _store(self, rows: list[dict[str, Any]]) -> None:
        if rows:
            with self._lease.transaction() as conn:
                upsert_many(conn, supplier_record, rows)


def _digests(lines: Sequence[SpooledRow]) -> dict[str, int]:
    """By variant. Several rows may share one, as a product's picture rows do."""
    each = defaultdict(list)
    for line in lines:
        each[line.variant].append(line.digest)
    return {variant: some[0] if len(some) == 1 else records.fingerprint(some) for variant, some in each.items()}


def _entry(key: str, variant: str, code: str | None, digest: int, state: Listing, stock: Stated) -> dict[str, Any]:
    own = code if code and code != key else None
    names = {"product_key": key, "variant": variant, "supplier_code": own}
    return names | {"digest": digest, "state": state} | stock._asdict()


def _columns(record: Record) -> dict[str, Any]:
    return dict(zip(records.COLUMNS, record, strict=False))
