"""A task's raw rows. They are kept once, in compressed blobs, and read again whenever they are needed."""

import gzip
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection

from shelfgate import formats
from shelfgate.catalog.categories import current_templates
from shelfgate.errors import RetentionCode
from shelfgate.infra.accounts import merchants
from shelfgate.infra.blobs import BlobStore
from shelfgate.infra.db import TaskRow
from shelfgate.infra.site import Site
from shelfgate.pipeline.stages import BATCH


def store(blobs: BlobStore, task: TaskRow, first_item_no: int, rows: Sequence[Any]) -> None:
    """Store one batch of rows as JSON Lines. Storing it twice does no harm."""
    with blobs.create(_key(task, first_item_no // BATCH)) as out:
        out.write(gzip.compress(b"\n".join(map(orjson.dumps, rows)), 1))


def load(blobs: BlobStore, task: TaskRow, item_nos: Iterable[int]) -> dict[int, Any]:
    refuse_if_pruned(task)
    by_blob = defaultdict(list)
    for item_no in item_nos:
        by_blob[item_no // BATCH].append(item_no)
    rows: dict[int, Any] = {}
    for number, wanted in by_blob.items():
        with blobs.open(_key(task, number)) as blob:
            lines = gzip.decompress(blob.read()).split(b"\n")
        rows |= {item_no: orjson.loads(lines[item_no % BATCH]) for item_no in wanted}
    return rows


def refuse_if_pruned(task: TaskRow) -> None:
    if task.pruned_at:
        raise RetentionCode.ROWS_PRUNED.refusal(day=task.pruned_at.date().isoformat())


def folder(public_id: str) -> str:
    # By the public id: it is not given out again if the transaction that made the task rolls back.
    return f"rows/{public_id}"


def load_raw(blobs: BlobStore, task: TaskRow, item_nos: Iterable[int]) -> dict[int, formats.RawRow]:
    """Load rows of a task that came from a file, by item number."""
    return {item_no: formats.RawRow(**row) for item_no, row in load(blobs, task, item_nos).items()}


def file_context(site: Site, conn: Connection, category: str, currency: str | None) -> formats.Context:
    return formats.Context(current_templates(conn), category, site.settings.time_zone, currency)


def task_context(site: Site, conn: Connection, task: TaskRow) -> formats.Context:
    return file_context(site, conn, task.category_code, merchants.get(conn, task.merchant_id).currency)


def reader(site: Site, conn: Connection, task: TaskRow) -> formats.RowReader:
    return formats.RowReader(formats.Reading.model_validate(task.reading), task_context(site, conn, task))


def _key(task: TaskRow, number: int) -> str:
    return f"{folder(task.public_id)}/{number}.jsonl.gz"
