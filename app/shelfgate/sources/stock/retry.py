"""The retry of a stock file's dead letter: its failed rows become a new task, and their counts keep their date."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate.errors import Problem, Refusal, RowCode, StockCode
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import SYSTEM, audit
from shelfgate.infra.db import TaskRow, all_pages, fetch_in
from shelfgate.infra.db.tables import dead_letter, stock_ledger
from shelfgate.infra.dead_letters import history, lifecycle
from shelfgate.infra.jobs import Lane, Lease, NewJob
from shelfgate.infra.site import Site
from shelfgate.pipeline import items, raw_rows, stages, tasks
from shelfgate.pipeline.statuses import TaskType
from shelfgate.pipeline.stock import commands
from shelfgate.pipeline.task_updates import update_task
from shelfgate.sources.sheets import parse_job
from shelfgate.sources.stock import stock_files
from shelfgate.stock.movements import Operation

_SOURCE = "resends"  # the option with the id of the task whose rows these are


def start(lease: Lease) -> None:
    which = dead_letter.c.id == lease.args["letter"]
    with lease.last_transaction() as conn:
        for row in lifecycle.lock_open(conn, which & lifecycle.IS_SENT & dead_letter.c.retry_task_id.is_(None)):
            assert row.task_id is not None
            source = tasks.get(conn, row.task_id)
            as_of = stages.counted_at(source) - timedelta(milliseconds=1)  # so the file's counts that applied stand
            options = {_SOURCE: source.id, stages.AS_OF: as_of.isoformat()}
            new = tasks.NewTask(TaskType.STOCK_IMPORT, source.merchant_id, source.title, options=options)
            task = tasks.create(conn, tasks.author_of(source), new)[0]
            conn.execute(update(dead_letter).where(which).values(retry_task_id=task.id))
            history.record(conn, None, [(row.id, "sent", {"task": task.public_id})])
            audit.record_all(conn, [audit.task_entry(task, SYSTEM.name, "task.resent", source=source.public_id)])
            update_task(conn, task.id, _begin)


def give_up(lease: Lease, problem: Problem) -> None:
    with lease.last_transaction() as conn:
        dead_letters.mark_failed_again(conn, [lease.args["letter"]])


def _begin(task: dict[str, Any]) -> list[NewJob]:
    task["figures"][stages.RESENDS] = 1
    return [NewJob("reread_stock", Lane.BULK, task["id"])]


def read(lease: Lease) -> None:
    task = parse_job.begin_parsing(lease)
    source = lease.site.db.fetch(tasks.get, task.options[_SOURCE])
    stock_files.add_rows(lease, task, _failed_rows(lease.site, source))
    stock_files.end_reading(lease)


def _failed_rows(site: Site, source: TaskRow) -> Iterator[stock_files.CommandRow]:
    for rows in all_pages(lambda after: site.db.fetch(items.page, source.id, "failed", None, after, stages.BATCH), -1):
        item_nos = [item.item_no for item in rows]
        with site.db.read() as conn:
            cells, problems = raw_rows.load(site.blobs, source, item_nos), items.problems(conn, source.id, item_nos)
            repeats = _possible_repeats(conn, source, cells)
        for item in rows:
            problem = _permanent_error(problems[item.item_no]) or repeats.get(item.item_no)
            yield stock_files.CommandRow(item.row_no, cells[item.item_no], problem)


def _permanent_error(problems: Sequence[Problem]) -> Problem | None:
    """The error that a retry keeps, since the cells do not show it: a misread row, a verdict, a possible repeat."""
    for problem in problems:
        may_pass = isinstance(problem.code, StockCode) or problem.code is RowCode.PROCESSING_FAILED
        if not problem.is_warning and (not may_pass or problem.code is StockCode.STOCK_MOVED_SINCE):
            return problem
    return None


def _possible_repeats(conn: Connection, source: TaskRow, cells: Mapping[int, Any]) -> dict[int, Problem]:
    """By item number, errors for rows that may have been uploaded again since, and have no id and are no count."""
    finder = commands.SkuFinder.load(conn, source.merchant_id, (row.get("sku", "") for row in cells.values()))
    open_ended = {}
    for item_no, row in cells.items():
        try:
            command = commands.read(row)
            if not command.operation_id and command.operation != Operation.SET:
                open_ended[item_no] = finder.named(command.sku), command.operation.name
        except Refusal:
            continue  # the retry fails this row with the same refusal
    line = stock_ledger.c
    later = select(line.sku_id, line.operation).distinct().where(line.task_id > source.id)
    moved = set(map(tuple, fetch_in(conn, later, line.sku_id, (target.id for target, _ in open_ended.values()))))
    return {
        item_no: StockCode.STOCK_MOVED_SINCE.error("operation_id", sku=target.label)
        for item_no, (target, operation) in open_ended.items()
        if (target.id, operation) in moved
    }
