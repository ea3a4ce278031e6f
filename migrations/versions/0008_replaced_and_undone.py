"""Tell replaced, cancelled and undone work from published and failed work, in the tasks that exist too."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0008"
down_revision = "0007"

MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
REPLACED_CODES = ("SUPERSEDED", "CONFLICT_RESOLVED")


def _table(name: str, *plain: str, **typed: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, plain), *(sa.column(column, kind) for column, kind in typed.items()))


task = _table(
    "product_supply_task",
    *("id", "public_id", "task_type", "status", "undo_status", "current_stage", "success_count"),
    confirmed=sa.Boolean(),
    cancel_requested=sa.Boolean(),
    is_tallied=sa.Boolean(),
    options=columns.Packed(),
    figures=columns.Packed(),
)
item = _table("product_supply_task_item", "task_id", "item_no", "status")
result = _table("product_validation_result", "task_id", "item_no", "code", params=columns.Packed())
change = _table("product_change_request", "task_id", "item_no", "status", "merchant_id", "product_key")
staging = _table("product_supply_staging", "task_id", "item_no", "object_type", payload=columns.Packed())
resolution = _table("conflict_resolution", "task_id", "item_no", "edit_task_id")
replacement = _table("change_replacement", "task_id", "item_no", "by_task_id", "by_item_no", payload=columns.Packed())
ledger = _table("stock_ledger", "task_id", "sku_id")
sighting = _table("task_sighting", "task_id", seen=columns.Packed())


def upgrade() -> None:
    op.add_column("product_supply_task", sa.Column("undo_status", sa.String(length=16)))
    op.create_table(
        "change_replacement",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("by_task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("by_item_no", sa.Integer(), nullable=False),
        sa.Column("payload", columns.Packed()),
        sa.PrimaryKeyConstraint("task_id", "item_no", "by_task_id"),
        **MYSQL,
    )
    op.create_index("ix_change_replacement_by_task_id_by_item_no", "change_replacement", ["by_task_id", "by_item_no"])
    conn = op.get_bind()
    _mark_cancelled_rows(conn)
    _mark_replaced(conn)
    _mark_undone(conn)
    _count_early_stock(conn)


def _mark_rows(conn: sa.Connection, task_id: int, codes: tuple[str, ...], old: str, new: str) -> None:
    noted = sa.select(result.c.item_no).where(result.c.task_id == task_id, result.c.code.in_(codes))
    which = (item.c.task_id == task_id) & (item.c.status == old) & item.c.item_no.in_(noted)
    conn.execute(item.update().where(which).values(status=new))


def _mark_cancelled_rows(conn: sa.Connection) -> None:
    for task_id in conn.scalars(sa.select(task.c.id).where(task.c.cancel_requested)).all():
        _mark_rows(conn, task_id, ("CANCELLED",), "FAILED", "CANCELLED")
    conn.execute(task.update().where(task.c.cancel_requested).values(is_tallied=False))


def _mark_replaced(conn: sa.Connection) -> None:
    conn.execute(replacement.delete())
    superseded = sa.select(change.c.task_id).where(change.c.status == "SUPERSEDED").distinct()
    for row in conn.execute(sa.select(task).where(task.c.id.in_(superseded))).all():
        _mark_rows(conn, row.id, REPLACED_CODES, "SKIPPED", "REPLACED")
        if row.status == "PUBLISHED":
            _set_status(conn, row, "PARTIAL_REPLACED" if row.success_count else "REPLACED")
        if links := _links(conn, row.id):
            conn.execute(replacement.insert(), links)


def _links(conn: sa.Connection, task_id: int) -> list[dict[str, Any]]:
    """The newer task is named by the warning on a replaced row, or by the resolution of its conflict."""
    withdrawn = sa.select(change).where(change.c.task_id == task_id, change.c.status == "SUPERSEDED")
    stored = sa.select(staging.c.item_no, staging.c.payload).where(
        staging.c.task_id == task_id,
        staging.c.object_type == "SPU",
        staging.c.item_no.in_(withdrawn.with_only_columns(change.c.item_no)),
    )
    payloads = {row.item_no: row.payload for row in conn.execute(stored)}
    warned = sa.select(result).where(result.c.task_id == task_id, result.c.code == "SUPERSEDED")
    named = {row.item_no: row.params["task"] for row in conn.execute(warned)}
    found = conn.execute(sa.select(task.c.public_id, task.c.id).where(task.c.public_id.in_(set(named.values()))))
    ids = {row.public_id: row.id for row in found}
    resolved = conn.execute(sa.select(resolution).where(resolution.c.task_id == task_id))
    newer = {row.item_no: row.edit_task_id for row in resolved} | {n: ids.get(name) for n, name in named.items()}
    links = []
    for row in conn.execute(withdrawn).all():
        payload = payloads.get(row.item_no)
        if by_task_id := newer.get(payload["items"][0] if payload and payload["items"] else row.item_no):
            same = (change.c.merchant_id == row.merchant_id) & (change.c.product_key == row.product_key)
            by_item_no = conn.scalar(sa.select(change.c.item_no).where(same, change.c.task_id + 0 == by_task_id))
            place = {"task_id": task_id, "item_no": row.item_no, "by_task_id": by_task_id}
            links.append(place | {"by_item_no": by_item_no or 0, "payload": payload})
    return links


def _mark_undone(conn: sa.Connection) -> None:
    undos = defaultdict(list)
    for undo in conn.execute(sa.select(task).where(task.c.task_type == "UNDO", task.c.confirmed).order_by(task.c.id)):
        undos[undo.options["undoes"]].append(undo)
    for task_id, some in undos.items():
        original = conn.execute(sa.select(task).where(task.c.id == task_id)).one()
        took_back = any(undo.success_count for undo in some)
        if any(undo.current_stage != "DONE" for undo in some):
            status = "UNDOING"
        elif some[-1].status == "PUBLISHED" and (took_back or original.cancel_requested):
            status = "UNDONE"
        elif took_back:
            status = "PARTIAL_UNDONE"
        else:
            continue
        conn.execute(task.update().where(task.c.id == task_id).values(undo_status=status))
        if original.current_stage != "CANCELLING":
            _set_status(conn, original, status)


def _set_status(conn: sa.Connection, row: sa.Row[Any], status: str) -> None:
    """Another word for a state that the task's author has seen is no news to them."""
    conn.execute(task.update().where(task.c.id == row.id).values(status=status))
    seen = conn.scalar(sa.select(sighting.c.seen).where(sighting.c.task_id == row.id))
    if seen and seen[0] == row.status:
        conn.execute(sighting.update().where(sighting.c.task_id == row.id).values(seen=[status, *seen[1:]]))


def _count_early_stock(conn: sa.Connection) -> None:
    """Count the stock that went live from rows whose changes are not published."""
    unpublished = sa.select(change.c.task_id, change.c.item_no).where(change.c.status != "PUBLISHED")
    for task_id in conn.scalars(unpublished.with_only_columns(change.c.task_id).distinct()).all():
        if not (counted := set(conn.scalars(sa.select(ledger.c.sku_id).where(ledger.c.task_id == task_id)))):
            continue
        item_nos = unpublished.with_only_columns(change.c.item_no).where(change.c.task_id == task_id)
        stored = sa.select(staging.c.payload).where(
            staging.c.task_id == task_id, staging.c.object_type == "SPU", staging.c.item_no.in_(item_nos)
        )
        early = sum(
            sku_id in counted and item_no in payload["items"]
            for payload in conn.scalars(stored)
            for sku_id, _on_hand, item_no, *_stores in payload["counts"]
        )
        if early:
            figures = conn.execute(sa.select(task.c.figures).where(task.c.id == task_id)).scalar_one()
            conn.execute(task.update().where(task.c.id == task_id).values(figures=figures | {"early_counts": early}))
