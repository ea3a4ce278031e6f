"""A task's problems as files: the report, and the failed rows to fix and upload."""

from collections.abc import Iterator
from typing import BinaryIO, Literal

from sqlalchemy import Connection

from shelfgate import files
from shelfgate.accounts import Actor, audit
from shelfgate.db import Record
from shelfgate.errors import ActionCode, Problem
from shelfgate.i18n import _
from shelfgate.sheets import stock_files
from shelfgate.site import Site
from shelfgate.supply import figures, items, rows
from shelfgate.supply.books import Books
from shelfgate.supply.statuses import TaskType

Format = Literal["csv", "xlsx"]


def count_download(conn: Connection, by: Actor, task: Record) -> None:
    """Call it whenever someone fetches the error report or the failed rows."""
    if task.failed_count:
        audit.record_all(conn, [audit.task_entry(task, by.name, "task.errors_downloaded")])
        books = Books(conn)
        books.figure(task.id, figures.ERROR_DOWNLOADS)
        books.close()


def write_report(
    site: Site, task: Record, out: BinaryIO, file_format: Format, *, warnings: bool = False, bom: bool = True
) -> None:
    """The errors of the failed rows or, instead, the warnings of all rows."""

    def lines(conn: Connection) -> Iterator[tuple[int, str, Problem]]:
        for batch in items.with_problems(conn, task.id, warnings=warnings):
            yield from ((item.row_no, item.object_key, problem) for item, problems in batch for problem in problems)

    with site.db.snapshot() as conn:
        files.write_report(out, file_format, lines(conn), bom=bom)


def write_failed_rows(site: Site, task: Record, out: BinaryIO, file_format: Format) -> None:
    rows.refuse_if_pruned(task)
    if task.task_type == TaskType.STOCK_IMPORT:
        stock_files.write_failed_rows(site, task, out, file_format)
        return
    if not task.reading:
        raise ActionCode.NOT_FOUND.refusal(kind=_("sheet behind the task"), name=task.public_id)

    def failed(conn: Connection) -> Iterator[tuple[files.RawRow, list[Problem]]]:
        for batch in items.with_problems(conn, task.id, warnings=False):
            raw = rows.load_raw(site.blobs, task, (item.item_no for item, _ in batch))
            yield from ((raw[item.item_no], problems) for item, problems in batch)

    with site.db.snapshot() as conn:
        reading = files.Reading.model_validate(task.reading)
        files.write_failed_rows(out, file_format, reading, failed(conn), task.category_code)
