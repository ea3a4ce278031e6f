"""The publish step: live rows, snapshot and change log, with the events that the outbox is owed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Table

from shelfgate import clock
from shelfgate.catalog import projection
from shelfgate.catalog.reading import Live
from shelfgate.categories import add_brands
from shelfgate.db import Database, advance_counter, delete_in, insert_many, tables, upsert_many
from shelfgate.model.diff import diff
from shelfgate.model.document import FORMAT
from shelfgate.outbox.events import Event, publish_events


@dataclass(frozen=True, slots=True)
class Publication:
    before: Live | None  # read by `lock_by_key` in the same transaction
    after: Live
    item_no: int
    approver: str | None


def reserve_ids(db: Database, products: int, skus: int) -> tuple[Iterator[int], Iterator[int]]:
    """Ids for new products and SKUs, in a transaction of their own so that publishes need not queue for them."""
    if not products and not skus:
        return iter(()), iter(())
    with db.write() as conn:
        return iter(advance_counter(conn, "spu", products)), iter(advance_counter(conn, "sku", skus))


def publish(
    conn: Connection, publications: Sequence[Publication], *, task_id: int, author: str, trace_id: str
) -> list[Event]:
    """Write the new versions. The caller appends the returned events as its transaction's last step.

    Besides the product locks, two keys guard against a lost update: a second product with the same key, and
    a second snapshot with the same version, both fail the transaction.
    """
    now = clock.now()
    rows: dict[Table, list[dict[str, Any]]] = defaultdict(list)
    created: list[dict[str, Any]] = []
    new_brands: set[str] = set()
    rewritten_skus, events = [], []
    for publication in publications:
        before, after = publication.before, publication.after
        changes = diff(before.product if before else None, after.product)
        new_brands.update(change.after for change in changes if change.field == "brand" and change.after)
        changed_skus = {change.sku_id for change in changes}
        (_, head), *parts = projection.product_rows(after)
        (rows[tables.spu] if before else created).append(head | {"updated_at": now})
        for position, sku in enumerate(after.product.skus):
            if sku.id in changed_skus:
                parts += projection.sku_rows(after, position, sku)
                rewritten_skus += [sku.id] if before else []
        for table, row in parts:
            rows[table].append(row)
        version = {"spu_id": after.id, "version": after.version}
        rows[tables.snapshot].append(version | {"format": FORMAT, "document": after.product.to_json()})
        rows[tables.change_log].append(
            version
            | {
                "changes": [tuple(change) for change in changes] if before else [],
                "task_id": task_id,
                "item_no": publication.item_no,
                "author": author,
                "approver": publication.approver,
                "created_at": now,
            }
        )
        events.append(Event(after.id, after.version, publish_events({c.field for c in changes}), trace_id))

    insert_many(conn, tables.spu, sorted(created, key=lambda row: row["product_key"]))
    for table in (tables.spu, tables.sku, tables.offer):
        upsert_many(conn, table, rows[table])
    for table in projection.PRODUCT_PARTS.values():
        delete_in(conn, table.c.spu_id, (row["id"] for row in rows[tables.spu]))
    for table in projection.SKU_PARTS:
        delete_in(conn, table.c.sku_id, rewritten_skus)
    for table in (
        *projection.PRODUCT_PARTS.values(),
        *projection.SKU_PARTS,
        tables.snapshot,
        tables.change_log,
    ):
        insert_many(conn, table, rows[table])
    add_brands(conn, new_brands)
    return events
