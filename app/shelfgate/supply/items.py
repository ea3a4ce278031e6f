"""Reading a task's items and their problems."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from shelfgate.db import Page, Record, fetch_in, page_of
from shelfgate.db.tables import item
from shelfgate.db.tables import validation_result as result
from shelfgate.errors import Code, Problem, code_named
from shelfgate.supply.figures import FAULTS
from shelfgate.supply.statuses import UNFINISHED, Action, ItemStatus

_FAILED = item.c.status.in_((ItemStatus.FAILED, ItemStatus.DLQ))

# The rows behind each count of a task.
OUTCOMES: dict[str, ColumnElement[bool]] = {
    "published": item.c.status == ItemStatus.SUCCESS,
    "unchanged": item.c.status == ItemStatus.SKIPPED,
    "review": item.c.status == ItemStatus.REVIEWING,
    "failed": _FAILED,
    "working": item.c.status.in_([status for status in UNFINISHED if status != ItemStatus.REVIEWING]),
    "create": item.c.action == Action.CREATE,
    "update": item.c.action == Action.UPDATE,
}


@dataclass(frozen=True)
class Cause:
    """The rows of a task that share a problem."""

    code: Code
    rows: int
    is_warning: bool


def causes(task: Record) -> list[Cause]:
    """Errors before warnings, and the commonest first."""
    figures = ((*name.partition(":")[::2], rows) for name, rows in task.figures.items())
    found = [
        Cause(code_named(code), rows, kind == "warning") for kind, code, rows in figures if kind in ("error", "warning")
    ]
    return sorted(found, key=lambda cause: (cause.is_warning, -cause.rows))


def find(conn: Connection, task_id: int, item_no: int) -> Record | None:
    return conn.execute(select(item).where(item.c.task_id == task_id, item.c.item_no == item_no)).first()


def of_product(conn: Connection, task_id: int, product_key: str) -> list[Record]:
    query = select(item).where(item.c.task_id == task_id, item.c.product_key == product_key)
    return sorted(conn.execute(query.limit(5000)), key=lambda row: row.item_no)


def page(conn: Connection, task_id: int, show: str, code: str | None, after: int | None, size: int = 50) -> Page:
    """`show` is one of OUTCOMES, one of FAULTS, `warnings`, or anything else for all rows."""
    query = select(item).where(item.c.task_id == task_id)
    if show in OUTCOMES:
        query = query.where(OUTCOMES[show])
    if code or show == "warnings" or show in FAULTS:
        noted = select(result.c.item_no).where(result.c.task_id == task_id, result.c.is_warning == (show == "warnings"))
        noted = noted.where(result.c.code.in_(FAULTS[show])) if show in FAULTS else noted
        query = query.where(item.c.item_no.in_(noted.where(result.c.code == code) if code else noted))
    return page_of(conn, query, item.c.item_no, after, size=size)


def problems(conn: Connection, task_id: int, item_nos: Iterable[int]) -> dict[int, list[Problem]]:
    """By item number, errors first."""
    rows = fetch_in(conn, select(result).where(result.c.task_id == task_id), result.c.item_no, item_nos)
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.is_warning, row.id)):
        found[row.item_no].append(Problem.from_json(row._asdict()))
    return found


def with_problems(conn: Connection, task_id: int, *, warnings: bool) -> Iterator[list[tuple[Record, list[Problem]]]]:
    """In batches and in row order: the failed items with their errors, or all items with their warnings."""
    after: int | None = -1
    while after is not None:
        found = page(conn, task_id, "warnings" if warnings else "failed", None, after, size=2000)
        noted = problems(conn, task_id, (row.item_no for row in found.rows))
        yield [(row, [p for p in noted[row.item_no] if p.is_warning == warnings]) for row in found.rows]
        after = found.next_after
