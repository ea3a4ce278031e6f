"""The publish step: live rows, snapshot and change log, with the events that the outbox is owed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table

from shelfgate import clock
from shelfgate.catalog import projection
from shelfgate.catalog.categories import add_brands
from shelfgate.catalog.outbox.events import Event, EventType, publish_events
from shelfgate.catalog.queries import PublishedProduct
from shelfgate.infra.db import Database, advance_counter, delete_in, insert_many, tables, upsert_many
from shelfgate.infra.db.columns import packed
from shelfgate.model.diff import FieldChange, diff_to
from shelfgate.model.document import FORMAT


@dataclass(frozen=True, slots=True)
class Revision:
    """A product's next version, worked out into what publishing it writes."""

    before: PublishedProduct | None
    after: PublishedProduct
    head: dict[str, Any]
    parts: list[tuple[Table, dict[str, Any]]]
    changed_skus: list[int]
    changes: list[tuple[Any, ...]]  # none for a new product, whose snapshot says it all
    new_brand: str | None
    events: frozenset[EventType]


@dataclass(frozen=True, slots=True)
class Publication:
    revision: Revision  # its `before` is what `lock_by_key` read in the same transaction
    item_no: int
    approver: str | None

    @property
    def before(self) -> PublishedProduct | None:
        return self.revision.before

    @property
    def after(self) -> PublishedProduct:
        return self.revision.after


class _Effect(NamedTuple):
    changes: list[FieldChange]
    fields: frozenset[str]
    sku_ids: set[int | None]


def revise(steps: Sequence[tuple[PublishedProduct | None, PublishedProduct]]) -> list[Revision]:
    """Each step is a product as it is, and its next version."""
    documents = [after.product.to_json() for _, after in steps]
    snapshots = [packed(document) for document in documents]
    effects = [_effect(before, document) for (before, _), document in zip(steps, documents, strict=True)]
    return list(map(_revision, steps, snapshots, effects))


def _effect(before: PublishedProduct | None, document: dict[str, Any]) -> _Effect:
    if before is None:
        skus = document.get("skus", ())
        return _Effect([], frozenset(document).union(*skus), {sku["id"] for sku in skus})
    changes = diff_to(before.product, document)
    return _Effect(changes, frozenset([change.field for change in changes]), {change.sku_id for change in changes})


def _revision(step: tuple[PublishedProduct | None, PublishedProduct], document: bytes, effect: _Effect) -> Revision:
    (before, after), (changes, fields, touched) = step, effect
    product = after.product
    (_, head), *parts = projection.product_rows(after)
    skus = [(position, sku) for position, sku in enumerate(product.skus) if sku.id in touched]
    for position, sku in skus:
        parts += projection.sku_rows(after, position, sku)
    snapshot = {"spu_id": after.id, "version": after.version, "format": FORMAT, "document": document}
    return Revision(
        before,
        after,
        head,
        [*parts, (tables.snapshot, snapshot)],
        [sku.id for _, sku in skus],
        list(map(tuple, changes)),
        product.brand if "brand" in fields else None,
        publish_events(fields),
    )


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
    rewritten_skus, events = [], []
    for publication in publications:
        revision, after = publication.revision, publication.after
        (rows[tables.spu] if revision.before else created).append(revision.head | {"updated_at": now})
        rewritten_skus += revision.changed_skus if revision.before else []
        for table, row in revision.parts:
            rows[table].append(row)
        rows[tables.change_log].append(
            {
                "spu_id": after.id,
                "version": after.version,
                "changes": revision.changes,
                "task_id": task_id,
                "item_no": publication.item_no,
                "author": author,
                "approver": publication.approver,
                "created_at": now,
            }
        )
        events.append(Event(after.id, after.version, revision.events, trace_id))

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
    add_brands(conn, {brand for one in publications if (brand := one.revision.new_brand)})
    return events
