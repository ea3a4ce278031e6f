"""A file of codes. It is plain only in memory: sealed on receipt, and deleted once it is read."""

import csv
import io
import secrets
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, NamedTuple

from sqlalchemy import Connection

from shelfgate import outbox
from shelfgate.accounts import Actor
from shelfgate.db import Record, chunks
from shelfgate.errors import DeploymentCode, FileCode, Problem, Refusal, StockCode
from shelfgate.files import limits
from shelfgate.files.cells import is_error, is_shortened
from shelfgate.i18n import _
from shelfgate.inventory import codes
from shelfgate.model.keys import fold
from shelfgate.sheets import stock_files
from shelfgate.sheets.parsing import alter_task
from shelfgate.site import Site
from shelfgate.supply import endings, intake, tasks
from shelfgate.supply.books import Books
from shelfgate.supply.statuses import ItemStatus, TaskType
from shelfgate.supply.stock import applying, pools
from shelfgate.supply.stock.commands import Target
from shelfgate.work import Lease, enqueue

MAX_BYTES = 20 * limits.MB
_MAX_UNPACKED = 100 * limits.MB
_SHORTEST, _LONGEST = 4, 255
_HEADINGS = ("code", "codes")
_SEPARATORS = "\t;,"
_PURPOSE = "upload of codes"


class Row(NamedTuple):
    row_no: int
    code: str
    problem: Problem | None = None


def start(site: Site, actor: Actor, target: Target, filename: str, stream: IO[bytes], operation_id: str) -> Record:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileCode.FILE_TOO_LARGE.refusal("file", limit=MAX_BYTES // limits.MB)
    if not data:
        raise FileCode.FILE_EMPTY.refusal("file")
    vault, blob = site.db.transact(site.sealing_vault), f"stock/{secrets.token_hex(16)}"
    with site.blobs.create(blob) as out:
        out.write(vault.seal(data, _PURPOSE))

    def add_jobs(conn: Connection, task: Record) -> None:
        enqueue(conn, stock_files.jobs_to_read("read_codes", task, len(data)))

    title = _("Codes for %(sku)s from %(file)s", sku=target.label, file=stock_files.file_name(filename))
    options = {"blob": blob, "content": vault.digest(data, _PURPOSE).hex(), "label": target.label}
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
    try:
        # Once through without adding any, so that a file which is refused has changed nothing.
        total = sum(1 for _row in islice(rows_of(data), limits.MAX_ROWS + 1))
        if total > limits.MAX_ROWS:
            raise limits.too_many_rows()
        if not total:
            raise FileCode.FILE_NO_ROWS.refusal()
    except Refusal as refusal:
        endings.refuse(lease, refusal.problem, [])
    else:
        item_no = task.total_count  # it commits with each batch of codes
        for batch in chunks(islice(rows_of(data), item_no, None), pools.AT_A_TIME):
            _add(lease, task, item_no, batch)
            item_no += len(batch)
        alter_task(lease, applying.all_added, last=True)
    site.blobs.delete(task.options["blob"])


def rows_of(data: bytes) -> Iterator[Row]:
    """The column named `code`, or else the only column. No problem quotes the file."""
    lines: Iterator[tuple[int, list[object]]]
    lines = ((n, cells) for n, cells in enumerate(_lines(data), 1) if any(cell != "" for cell in cells))
    if (first := next(lines, None)) is None:
        return
    names = [fold(str(cell)) for cell in first[1]]
    column = next((index for index, name in enumerate(names) if name in _HEADINGS), None)
    if column is None:
        if any(names[1:]):
            raise StockCode.POOL_COLUMN_MISSING.refusal("file")
        if any(sign.isdigit() for sign in names[0]):
            lines = chain([first], lines)
        else:
            yield Row(first[0], "", StockCode.POOL_CODE_HEADING.error("code"))
    for row_no, cells in lines:
        has_shifted = any(cell != "" for cell in cells[1 if column is None else len(names) :])
        yield _row(row_no, "" if has_shifted or len(cells) <= (column or 0) else cells[column or 0])


def _row(row_no: int, cell: object) -> Row:
    # A workbook keeps 15 digits of a number.
    code = str(cell) if type(cell) is int and abs(cell) < 10**15 else cell
    if not isinstance(code, str) or is_shortened(code) or is_error(code):
        return Row(row_no, "", StockCode.POOL_CODE_DAMAGED.error("code"))
    if not (_SHORTEST <= len(code) <= _LONGEST and code.isprintable()):
        return Row(row_no, "", StockCode.POOL_CODE_INVALID.error("code", lowest=_SHORTEST, highest=_LONGEST))
    return Row(row_no, code)


def _lines(data: bytes) -> Iterator[list[object]]:
    """The catalog's readers are of no use here: they need a file on disk, and spool to one."""
    try:
        for cells in _workbook(data) if data.startswith(b"PK\x03\x04") else _text(data):
            yield [cell.strip() if isinstance(cell, str) else "" if cell is None else cell for cell in cells]
    except Exception as error:
        if isinstance(error, Refusal) or type(error).__module__.startswith("rq."):
            raise
        raise StockCode.POOL_FILE_UNREADABLE.refusal("file") from None  # the library's own words may quote a cell


def _text(data: bytes) -> Iterator[Sequence[object]]:
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    head = text[:4096].strip().splitlines()[:1]
    separator = next((sign for sign in _SEPARATORS if head and sign in head[0]), ",")
    for line in io.StringIO(text, newline=None):
        try:  # line by line, so that a stray quote spoils one row only
            yield next(csv.reader([line], delimiter=separator, strict=True))
        except csv.Error:
            yield ["?"]


def _workbook(data: bytes) -> Iterator[Sequence[object]]:
    from openpyxl import load_workbook

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED:
        raise FileCode.ZIP_TOO_DENSE.refusal(ratio=limits.MAX_ZIP_RATIO, limit=_MAX_UNPACKED // limits.MB)
    sheet = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets[0]
    sheet.reset_dimensions()
    for cells in islice(sheet.iter_rows(), 2 * limits.MAX_ROWS):
        # A format may pad a number with the zeros that belong to the code.
        yield [
            str(cell.value).zfill(len(cell.number_format))
            if type(cell.value) is int and cell.value < 10**15 and set(cell.number_format) == {"0"}
            else cell.value
            for cell in cells
        ]


def _add(lease: Lease, task: Record, item_no: int, batch: Sequence[Row]) -> None:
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
            arrivals.append(intake.Arrival(row.row_no, label, "", status, problems))
        books = Books(conn)
        intake.add(books, task.id, item_no, arrivals)
        books.close(working_on=task.id)
        lease.save(conn, {"items": item_no + len(batch)})
        outbox.append(conn, events)
