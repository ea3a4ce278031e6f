"""Importing a file of codes. It is encrypted on receipt, decrypted only in memory, and deleted once it is read."""

import secrets
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import IO

from shelfgate.catalog import outbox
from shelfgate.errors import DeploymentCode, FileCode, Refusal, StockCode
from shelfgate.formats import limits
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import TaskRow
from shelfgate.infra.jobs import Lease
from shelfgate.infra.site import Site
from shelfgate.pipeline import intake, task_endings, tasks
from shelfgate.pipeline.statuses import ItemStatus, TaskType
from shelfgate.pipeline.stock import execute
from shelfgate.pipeline.stock.commands import StockSku
from shelfgate.sources.sheets import parse_job, uploads
from shelfgate.sources.stock import pools, stock_files
from shelfgate.sources.stock.code_rows import CodeRow, rows_of
from shelfgate.stock import codes

MAX_BYTES = 20 * limits.MB
_PURPOSE = "upload of codes"


def start(
    site: Site,
    actor: Actor,
    target: StockSku,
    filename: str,
    stream: IO[bytes],
    operation_id: str,
    *,
    literal: bool = False,
) -> TaskRow:
    """Start a task that adds a file's codes to a pool. `literal` is as for `rows_of`."""
    if not (data := read_upload(stream)):
        raise FileCode.FILE_EMPTY.refusal("file")
    vault, blob = site.db.transact(site.sealing_vault), f"stock/{secrets.token_hex(16)}"
    with site.blobs.create(blob) as out:
        out.write(vault.seal(data, _PURPOSE))
    name = uploads.file_name(filename, stock_files.MAX_NAME)
    title = _("Codes for %(sku)s from %(file)s", sku=target.label, file=name)
    options = {"blob": blob, "content": vault.digest(data, _PURPOSE).hex(), "label": target.label, "literal": literal}
    new = tasks.NewTask(TaskType.CODE_IMPORT, target.merchant_id, title, target.category, options=options)
    enqueue_jobs = partial(stock_files.enqueue_reading, "read_codes", len(data))
    try:
        return pools.start_batch(site, actor, target, new, operation_id, enqueue_jobs)
    except Refusal:
        site.blobs.delete(blob)
        raise


def read_upload(stream: IO[bytes]) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileCode.FILE_TOO_LARGE.refusal("file", limit=MAX_BYTES // limits.MB)
    return data


def read(lease: Lease) -> None:
    site, task = lease.site, parse_job.begin_parsing(lease)
    with site.blobs.open(task.options["blob"]) as blob:
        data = site.vault().unseal(blob.read(), _PURPOSE)
    literal = task.options.get("literal", False)
    try:
        # The first pass adds no code, so that a file which is refused has changed nothing.
        total = sum(1 for _row in islice(rows_of(data, literal=literal), limits.MAX_ROWS + 1))
        if total > limits.MAX_ROWS:
            raise limits.too_many_rows()
        if not total:
            raise FileCode.FILE_NO_ROWS.refusal()
    except Refusal as refusal:
        task_endings.refuse(lease, refusal.problem)
    else:
        for item_no, batch in parse_job.unsaved_batches(task, rows_of(data, literal=literal), pools.CODES_PER_BATCH):
            _add(lease, task, item_no, batch)
        parse_job.alter_task(lease, execute.skip_planning, last=True)
    site.blobs.delete(task.options["blob"])


def _add(lease: Lease, task: TaskRow, item_no: int, batch: Sequence[CodeRow]) -> None:
    sku_id, label = task.options["sku_id"], task.options["label"]
    with lease.transaction() as conn:
        found, events = pools.add(conn, lease.site, task, [row.code for row in batch if not row.problem], item_no)
        holders, new_items = iter(found), []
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
            new_items.append(intake.NewItem(row.row_no, label, "", status, problems))
        parse_job.save_items(conn, lease, item_no, new_items)
        outbox.append(conn, events)
