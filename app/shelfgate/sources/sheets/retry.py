"""Sends the rows of dead letters again, as a new task in the name of their first author."""

from collections.abc import Collection, Sequence
from typing import Any, TypedDict

from sqlalchemy import Connection, select, update

from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import SYSTEM, audit
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.rows import DeadLetterRow, TaskRow
from shelfgate.infra.db.tables import change_log, dead_letter, item, sku, spu, stock_ledger
from shelfgate.infra.db.tables import task as task_table
from shelfgate.infra.dead_letters import LetterStatus, Resend, history
from shelfgate.infra.jobs import NewJob
from shelfgate.infra.site import Site
from shelfgate.pipeline import edits, items, raw_rows, stages, tasks
from shelfgate.pipeline.changes import change_requests
from shelfgate.pipeline.dead_letters.create import open_for
from shelfgate.pipeline.ownership.terms import TERMS
from shelfgate.pipeline.statuses import ImportMode, Stage, TaskType
from shelfgate.pipeline.task_updates import Step, TaskUpdates
from shelfgate.sources.sheets import corrections, uploads

_letter = dead_letter.c


class RetryBatch(TypedDict):
    """What becomes one task. It is kept in a checkpoint."""

    task_id: int
    letters: list[int]
    keys: list[str] | None  # None: the whole file
    token: str
    unasked: bool  # else the task waits to be confirmed


def plan(conn: Connection, due: Sequence[DeadLetterRow]) -> list[RetryBatch]:
    """For letters of one task. What might undo a later change, or was never confirmed, goes apart and waits."""
    assert due[0].task_id is not None
    task = tasks.get(conn, due[0].task_id)
    wanted = task.confirmed and not task.cancel_requested
    is_file = due[0].resend == Resend.FILE
    product_keys = [one.product_key or "" for one in due]
    overtaken = _file_overtaken(conn, task) if is_file else _overtaken(conn, task, product_keys)
    parcels = []
    for unasked in (True, False):
        if some := [one for one in due if (wanted and one.product_key not in overtaken) == unasked]:
            keys = None if is_file else sorted({one.product_key or "" for one in some})
            token = f"letter-{some[0].id}-{some[0].retry_count}"
            parcels.append(
                RetryBatch(task_id=task.id, letters=[one.id for one in some], keys=keys, token=token, unasked=unasked)
            )
    return parcels


def send(site: Site, parcels: Sequence[RetryBatch]) -> list[TaskRow]:
    """Each task stops at its plan, so that nothing of it can fail before its letters know of it."""
    with site.db.read() as conn:
        task = tasks.get(conn, parcels[0]["task_id"])
    return [_send_rows(site, task, one) if one["keys"] else _send_file(site, task, one["token"]) for one in parcels]


def link(conn: Connection, parcels: Sequence[RetryBatch], sent: Sequence[TaskRow]) -> None:
    updates, source = TaskUpdates(conn), tasks.get(conn, parcels[0]["task_id"])
    for parcel, new in zip(parcels, sent, strict=True):
        still_open = _letter.id.in_(parcel["letters"]) & dead_letters.IS_OPEN
        status = LetterStatus.RETRYING if parcel["unasked"] else LetterStatus.MANUAL_FIX
        linked = conn.execute(update(dead_letter).where(still_open).values(retry_task_id=new.id, status=status))
        history.record(conn, None, [(letter_id, "sent", {"task": new.public_id}) for letter_id in parcel["letters"]])
        audit.record_all(conn, [audit.task_entry(new, SYSTEM.name, "task.resent", source=source.public_id)])
        # If one was ignored or withdrawn a moment ago, its rows must not go on by themselves.
        updates.on_locked(new.id, _go_on(confirm=parcel["unasked"] and linked.rowcount == len(parcel["letters"])))
    updates.close()


def letter_ids(parcels: Sequence[RetryBatch] | None) -> list[int]:
    return [letter_id for parcel in parcels or () for letter_id in parcel["letters"]]


def _go_on(*, confirm: bool) -> Step:
    def step(task: dict[str, Any]) -> list[NewJob]:
        task["figures"][stages.RESENDS] = 1
        task["confirmed"] = task["confirmed"] or (confirm and not task["cancel_requested"])
        return stages.last_jobs(task) if task["current_stage"] == Stage.DONE else []

    return step


def _overtaken(conn: Connection, task: TaskRow, keys: Collection[str]) -> set[str]:
    """The products that others have changed, counted or sent again since. Old rows must not undo that unseen."""
    own = select(spu.c.product_key).distinct().where(spu.c.merchant_id == task.merchant_id)
    found = []
    for table, query in (
        (change_log, own.join(change_log, change_log.c.spu_id == spu.c.id)),
        (stock_ledger, own.join(sku).join(stock_ledger, stock_ledger.c.sku_id == sku.c.id)),
    ):
        by_others = query.where(table.c.task_id != task.id, table.c.created_at > task.created_at)
        found += fetch_in(conn, by_others, spu.c.product_key, keys)
    newer = select(_letter.product_key).where(open_for(task.merchant_id), _letter.first_task_id > task.id)
    found += fetch_in(conn, newer, _letter.product_key, keys)
    waiting = change_requests.waiting_for(conn, task.merchant_id, keys)
    return {row.product_key for row in found} | {row.product_key for row in waiting if row.task_id > task.id}


def _file_overtaken(conn: Connection, task: TaskRow) -> set[str]:
    """Which products an unread file is about is not known, so any later change to the merchant's counts."""
    columns = task_table.c
    later = select(columns.id).where(columns.merchant_id == task.merchant_id, ~columns.routine, columns.id > task.id)
    return {""} if conn.scalar(later.where(columns.success_count + columns.review_count > 0).limit(1)) else set()


def _send_file(site: Site, task: TaskRow, token: str) -> TaskRow:
    with site.db.read() as conn:
        upload = uploads.get(conn, task.upload_id)
    options = uploads.options_of(task)
    return uploads.start_import(site, tasks.author_of(task), upload, options, confirmed=False, form_token=token)


def _send_rows(site: Site, task: TaskRow, parcel: RetryBatch) -> TaskRow:
    with site.db.read() as conn:
        failed = select(item.c.item_no).where(item.c.task_id == task.id, items.OUTCOMES["failed"])
        item_nos = sorted(row.item_no for row in fetch_in(conn, failed, item.c.product_key, parcel["keys"] or ()))
    author, token = tasks.author_of(task), parcel["token"]
    if task.reading:
        return corrections.resend(site, author, task, {n: {} for n in item_nos}, token, "sent again", confirmed=False)
    stored = raw_rows.load(site.blobs, task, item_nos)
    new = tasks.NewTask(
        TaskType.MANUAL_CREATE if task.task_type == TaskType.MANUAL_CREATE else TaskType.OPS_EDIT,
        task.merchant_id,
        task.title,
        task.category_code,
        ImportMode(task.mode),
        options={name: value for name, value in task.options.items() if name == TERMS},
        trigger_id=token,
        confirmed=False,
    )
    return edits.submit(site, author, new, [edits.Edit.from_json(stored[item_no]) for item_no in item_nos])
