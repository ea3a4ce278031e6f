"""Reads what scoring needs and remembers reviewed prices, with a fixed number of statements for a batch."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection, select

from shelfgate.accounts import merchants
from shelfgate.catalog import Live, Publication
from shelfgate.categories import current_templates
from shelfgate.db import Record, delete_in, fetch_in, upsert_many
from shelfgate.db.tables import product_heat, reviewed_price, supplier, task
from shelfgate.errors import ReviewCode, RowCode
from shelfgate.supply.ownership import store
from shelfgate.supply.risk.assessment import Assessor
from shelfgate.supply.risk.moves import Reviewed, reviewed_after
from shelfgate.supply.risk.policy import current_policy

RECENT_TASKS = 20
_DECLINED = (f"error:{RowCode.REJECTED.name}", f"error:{ReviewCode.SENT_BACK.name}")


def assessor_for(conn: Connection, of_task: Record, lives: Collection[Live]) -> Assessor:
    merchant, held = merchants.get(conn, of_task.merchant_id), of_task.held_by_rule is not None
    assessor = load_assessor(conn, merchant, of_task.operator_id, lives, before_task=of_task.id, task_held=held)
    if of_task.source_type != "SUPPLIER":
        return assessor
    trusted = conn.scalar(select(supplier.c.trusted).where(supplier.c.id == int(of_task.source_id)))
    overrides = store.of_products(conn, (live.id for live in lives))
    return replace(
        assessor, trusted=bool(trusted), overrides=overrides, delisting=of_task.options.get("unusual_delisting")
    )


def load_assessor(
    conn: Connection,
    merchant: Record,
    sender: str,
    lives: Iterable[Live],
    *,
    before_task: int | None = None,
    task_held: bool = False,
) -> Assessor:
    """Without a task, it tells what would become of a change that `sender` has not sent yet."""
    ids = [live.id for live in lives]
    heat = fetch_in(conn, select(product_heat), product_heat.c.spu_id, ids)
    reviewed = fetch_in(conn, select(reviewed_price), reviewed_price.c.spu_id, ids)
    return Assessor(
        current_policy(conn),
        current_templates(conn),
        merchant.trusted,
        task_held,
        _history(conn, sender, before_task),
        {row.spu_id: row.heat for row in heat},
        {row.spu_id: row.prices for row in reviewed},
    )


def remember_prices(conn: Connection, known: Mapping[int, Reviewed], publications: Iterable[Publication]) -> None:
    """`known` must have been read under the products' locks. A new product's prices count as reviewed."""
    changed = {}
    for one in publications:
        if one.before:
            old = known.get(one.before.id, {})
            new = reviewed_after(one.before.product, one.after.product, old, approved=one.approver is not None)
            if new != old:
                changed[one.before.id] = new
    delete_in(conn, reviewed_price.c.spu_id, (spu_id for spu_id, prices in changed.items() if not prices))
    upsert_many(conn, reviewed_price, [{"spu_id": n, "prices": prices} for n, prices in changed.items() if prices])


def _history(conn: Connection, sender: str, before_task: int | None) -> tuple[int, int]:
    query = select(task.c.figures).where(task.c.operator_id == sender).order_by(task.c.id.desc()).limit(RECENT_TASKS)
    recent = conn.execute(query.where(task.c.id < before_task) if before_task else query).scalars().all()
    return sum(any(name in figures for name in _DECLINED) for figures in recent), len(recent)
