"""Reading a task's items and their problems."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from sqlalchemy import ColumnElement, Connection, func, select, true

from shelfgate.errors import Code, Problem, code_named
from shelfgate.infra.db import ItemRow, Page, TaskRow, all_pages, fetch_in, keys_across, page_of
from shelfgate.infra.db.tables import item, validation_result as result
from shelfgate.pipeline.figures import FAULTS
from shelfgate.pipeline.statuses import UNFINISHED, Action, ItemStatus

WINDOW = 100_000  # actions have no index, so a page filtered by action scans at most this many rows
_STATUSES: dict[str, list[ItemStatus]] = {
    "published": [ItemStatus.SUCCESS],
    "unchanged": [ItemStatus.SKIPPED, ItemStatus.REPLACED],
    "review": [ItemStatus.REVIEWING],
    "failed": [ItemStatus.FAILED, ItemStatus.DLQ, ItemStatus.CANCELLED],
    # The console shows the two parts of "unchanged", and those of "failed", apart.
    "only_unchanged": [ItemStatus.SKIPPED],
    "replaced": [ItemStatus.REPLACED],
    "only_failed": [ItemStatus.FAILED, ItemStatus.DLQ],
    "cancelled": [ItemStatus.CANCELLED],
    "working": [status for status in UNFINISHED if status != ItemStatus.REVIEWING],
}

# The rows behind each count of a task.
OUTCOMES: dict[str, ColumnElement[bool]] = {
    **{name: item.c.status.in_(statuses) for name, statuses in _STATUSES.items()},
    "create": item.c.action == Action.CREATE,
    "update": item.c.action == Action.UPDATE,
}


@dataclass(frozen=True)
class ProblemCount:
    """How many rows of a task have one problem."""

    code: Code
    rows: int
    is_warning: bool


def causes(task: TaskRow) -> list[ProblemCount]:
    """Count a task's rows by problem: errors before warnings, and the commonest first."""
    figures = ((*name.partition(":"), rows) for name, rows in task.figures.items())
    noted = ((kind, code, rows) for kind, _, code, rows in figures if kind in ("error", "warning"))
    found = [ProblemCount(code_named(code), rows, kind == "warning") for kind, code, rows in noted]
    return sorted(found, key=lambda cause: (cause.is_warning, -cause.rows))


def find(conn: Connection, task_id: int, item_no: int) -> ItemRow | None:
    return conn.execute(select(item).where(item.c.task_id == task_id, item.c.item_no == item_no)).first()


def of_product(conn: Connection, task_id: int, product_key: str) -> list[ItemRow]:
    query = select(item).where(item.c.task_id == task_id, item.c.product_key == product_key)
    return sorted(conn.execute(query.limit(5000)), key=lambda row: row.item_no)


def page(conn: Connection, task_id: int, show: str, code: str | None, after: int | None, size: int = 50) -> Page:
    """Return a page of a task's items. `show` is a key of OUTCOMES or FAULTS, `warnings`, or else means all."""
    query = select(item).where(item.c.task_id == task_id)
    if code or show == "warnings" or show in FAULTS:
        query = query.where(item.c.item_no.in_(_by_problem(conn, task_id, show, code, after, size)))
    elif show in _STATUSES:
        ranges = (item.c.status == status for status in _STATUSES[show])
        item_nos = keys_across(conn, query.with_only_columns(item.c.item_no), ranges, after, size=size)
        query = query.where(item.c.item_no.in_(item_nos))
    elif show in OUTCOMES:
        end = (-1 if after is None else after) + WINDOW
        found = page_of(conn, query.where(OUTCOMES[show], item.c.item_no <= end), item.c.item_no, after, size=size)
        last_item = query.with_only_columns(func.max(item.c.item_no))
        goes_on = found.next_after is None and end < (conn.scalar(last_item) or 0)
        return Page(found.rows, end) if goes_on else found
    return page_of(conn, query, item.c.item_no, after, size=size)


def _by_problem(conn: Connection, task_id: int, show: str, code: str | None, after: int | None, size: int) -> list[int]:
    noted = select(result.c.item_no).where(result.c.task_id == task_id, result.c.is_warning == (show == "warnings"))
    if show in OUTCOMES:
        its_item = (item.c.task_id == result.c.task_id) & (item.c.item_no == result.c.item_no)
        noted = noted.where(select(OUTCOMES[show]).where(its_item).scalar_subquery())
    noted = noted.where(result.c.code == code) if code else noted
    ranges = [result.c.code == fault for fault in sorted(FAULTS[show])] if show in FAULTS else [true()]
    return keys_across(conn, noted.distinct(), ranges, after, size=size)


def problems(conn: Connection, task_id: int, item_nos: Iterable[int]) -> dict[int, list[Problem]]:
    """Return the problems of these items by item number, errors first."""
    rows = fetch_in(conn, select(result).where(result.c.task_id == task_id), result.c.item_no, item_nos)
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.is_warning, row.id)):
        found[row.item_no].append(Problem.from_json(row._asdict()))
    return found


def with_problems(conn: Connection, task_id: int, *, warnings: bool) -> Iterator[list[tuple[ItemRow, list[Problem]]]]:
    """Yield, in batches and in row order, the failed items with their errors, or all items with their warnings."""
    for rows in all_pages(partial(page, conn, task_id, "warnings" if warnings else "failed", None, size=2000), -1):
        noted = problems(conn, task_id, (row.item_no for row in rows))
        yield [(row, [p for p in noted[row.item_no] if p.is_warning == warnings]) for row in rows]
