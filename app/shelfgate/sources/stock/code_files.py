"""A file of codes. It is plain only in memory: sealed on receipt, and deleted once it is read."""

import secrets
from collections.abc import Sequence
from itertools import islice
from typing import IO

from sqlalchemy import Connection

from shelfgate.catalog import outbox
from shelfgate.errors import DeploymentCode, FileCode, Refusal, StockCode
from shelfgate.formats import limits
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import chunks
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.jobs import Lease, enqueue
from shelfgate.infra.site import Site
from shelfgate.pipeline import intake, task_endings, tasks
from shelfgate.pipeline.statuses import ItemStatus, TaskType
from shelfgate.pipeline.stock import execute
from shelfgate.pipeline.stock.commands import Target
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.sources.sheets.parse_job import alter_task
from shelfgate.sources.stock import pools, stock_files
from shelfgate.sources.stock.code_rows import Row, rows_of
from shelfgate.stock import codes

MAX_BYTES = 20 * limits.MB
_PURPOSE = "upload of codes"


def start(
    site: Site,
    actor: Actor,
    target: Target,
    filename: str,
    stream: IO[bytes],
    operation_id: str,
    *,
    literal: bool = False,
) -> TaskRow:
    """Start a task that adds a file's codes to a pool. `literal` is as for `rows_of`."""
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileCode.FILE_TOO_LARGE.refusal("file", limit=MAX_BYTES // limits.MB)
    if not data:
        raise FileCode.FILE_EMPTY.refusal("file")
    vault, blob = site.db.transact(site.sealing_vault), f"stock/{secrets.token_hex(16)}"
    with site.blobs.create(blob) as out:
        out.write(vault.seal(data, _PURPOSE))

    def add_jobs(conn: Connection, task: TaskRow) -> None:
        enqueue(conn, stock_files.jobs_to_read("read_codes", task, len(data)))

    title = _("Codes for %(sku)s from %(file)s", sku=target.label, file=stock_files.file_name(filename))
    options = {"blob": blob, "content": vault.digest(data, _PURPOSE).hex(), "label": target.label, "literal": literal}
    new = tasks.NewTask(TaskType.CODE_IMPORT, target.merchant_id, title, target.category, options=options)
    try:
        task = pools.start_batch(site, actor, target, new, operation_id, add_jobs)
    except Refusal:
        site.blobs.delete(blob)
        raise
    if task.options["blob"] != blob:
        site.blobs.delete(blob)
    return task


def read(lease: Lease) -> None:
    site, task = lease.site, stock_files.begin_reading(lease)
    with site.blobs.open(task.options["blob"]) as blob:
        data = site.vault().unseal(blob.read(), _PURPOSE)
    literal = task.options.get("literal", False)
    try:
        # Once through without adding any, so that a file which is refused has changed nothing.
        total = sum(1 for _row in islice(rows_of(data, literal=literal), limits.MAX_ROWS + 1))
        if total > limits.MAX_ROWS:
            raise limits.too_many_rows()
        if not total:
            raise FileCode.FILE_NO_ROWS.refusal()
    except Refusal as refusal:
        task_endings.refuse(lease, refusal.problem, [])
    else:
        item_no = task.total_count  # it commits with each batch of codes
        for batch in chunks(islice(rows_of(data, literal=literal), item_no, None), pools.AT_A_TIME):
            _add(lease, task, item_no, batch)
            item_no += len(batch)
        alter_task(lease, execute.all_added, last=True)
    site.blobs.delete(task.options["blob"])


def _add(lease: Lease, task: TaskRow, item_no: int, batch: Sequence[Row]) -> None:
    sku_id, label = task.options["sku_id"], task.options["label"]
    with lease.transaction() as conn:
        found, events = pools.add(conn, lease.site, task, [row.code for row in batch if not row.problem], item_no)
        holders, arrivals = iter(found), []
        for row in batch:
            if row.problem:
                status, problems = ItemStatus.FAILED, [row.problem]
            elif (holder := next(holders)) is None:
                status, problems = ItemStatus.SUCCESS, []
            elif holder == codes.NO_POOL:
                status, problems = ItemStatus.FAILED, [DeploymentCode.POOL_CODE_STRUCK.error("code")]
            elif holder == sku_id:
                status, problems = ItemStatus.SKIPPED, [StockCode.POOL_CODE_REPEATED.warning("code")]
            else:
                status, problems = ItemStatus.FAILED, [StockCode.POOL_CODE_ELSEWHERE.error("code", sku_id=holder)]
            arrivals.append(intake.NewItem(row.row_no, label, "", status, problems))
        updates = TaskUpdates(conn)
        intake.add(updates, task.id, item_no, arrivals)
        updates.close(working_on=task.id)
        lease.save(conn, {"items": item_no + len(batch)})
        outbox.append(conn, events)
