"""The record of which waiting values were replaced, and by which task."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from shelfgate.infra.db import Record, insert_many
from shelfgate.infra.db.tables import change_replacement as replacement, change_request as change, task
from shelfgate.pipeline.staging import StagedChange


def record(conn: Connection, by_task_id: int, parts: Iterable[tuple[StagedChange, int]]) -> None:
    """Store each replaced part of a waiting change, with the number of the item that replaced it."""
    rows = [
        {"task_id": part.task_id, "item_no": part.item_no, "by_task_id": by_task_id, "by_item_no": by_item_no}
        | {"payload": part.to_payload()}
        for part, by_item_no in parts
    ]
    insert_many(conn, replacement, rows)


def of_task(conn: Connection, task_id: int, item_no: int | None, *, by_it: bool, limit: int) -> Sequence[Record]:
    """Return the replacements of a task's or a change's values; with `by_it`, the replacements that it made.

    Each row has the product's `title`, and the other side's `public_id`, `task_title` and `other_item_no`.
    """
    older = replacement.c.task_id, replacement.c.item_no
    newer = replacement.c.by_task_id, replacement.c.by_item_no
    (own_task, own_item), (other_task, other_item) = (newer, older) if by_it else (older, newer)
    query = (
        select(replacement, change.c.title, task.c.public_id, task.c.title.label("task_title"), task.c.operator_id)
        .add_columns(other_item.label("other_item_no"))
        .join(change, (change.c.task_id == older[0]) & (change.c.item_no == older[1]))
        .join(task, task.c.id == other_task)
        .where(own_task == task_id, *([] if item_no is None else [own_item == item_no]))
    )
    return conn.execute(query.order_by(own_item, other_task).limit(limit)).all()


def values_of(row: Record) -> StagedChange | None:
    """Return the replaced values of a row from `of_task`, unless they are pruned."""
    return row.payload and StagedChange.from_row(row)
