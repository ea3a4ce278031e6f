"""A letter resolves itself when its rows get through: sent again, or corrected in a later task."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select

from shelfgate import formats
from shelfgate.errors import RowCode
from shelfgate.i18n import in_english
from shelfgate.infra import dead_letters
from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.rows import DeadLetterRow, TaskRow
from shelfgate.infra.db.tables import dead_letter, item, job
from shelfgate.infra.dead_letters import DeadLetterStatus, ErrorType
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue
from shelfgate.model.fields import column_name
from shelfgate.model.keys import fold
from shelfgate.pipeline import corrected_rows, staging, tasks
from shelfgate.pipeline.dead_letters.create import open_for, source_of
from shelfgate.pipeline.statuses import ItemStatus

_PASSED = (ItemStatus.SUCCESS, ItemStatus.SKIPPED)
_letter = dead_letter.c


def request(conn: Connection, task: TaskRow, lane: Lane, start: int, stop: int) -> None:
    """In the transaction that applies or publishes a range of items. Mostly no earlier letter is open."""
    if conn.scalar(select(_letter.id).where(open_for(task.merchant_id), _letter.task_id < task.id).limit(1)):
        enqueue(conn, [NewJob("settle_letters", lane, task.id, {"start": start, "stop": stop})])


def settle_range(lease: Lease) -> None:
    start, stop = lease.args["start"], lease.args["stop"]
    with lease.site.db.read() as conn:
        task = tasks.get(conn, lease.task_id)
        in_task = item.c.task_id == task.id
        keys = set(conn.scalars(select(item.c.product_key).where(in_task, item.c.item_no.between(start, stop - 1))))
        earlier = select(dead_letter).where(open_for(task.merchant_id), _letter.task_id < task.id)
        letters = fetch_in(conn, earlier, _letter.product_key, keys - {""})
        rows = defaultdict(list)
        for row in fetch_in(conn, select(item).where(in_task), item.c.product_key, (a.product_key for a in letters)):
            rows[row.product_key].append(row)
        columns = _columns(conn, task, [some[0] for some in rows.values()])
        settled = {one.id for one in letters if _settles(task, one, rows[one.product_key], columns[one.product_key])}
        if start == 0 and task.upload_id:
            settled.update(_of_same_file(conn, task))
    with lease.last_transaction() as conn:
        _resolve(conn, task, settled)
        failed_in = {one.task_id for one in letters if one.id in settled}
        corrected_rows.link_by_key(conn, task, failed_in, [row for some in rows.values() for row in some])


def end_retry(lease: Lease) -> None:
    """The task that sent rows again is done. This settles the letters that have had no word of it."""
    with lease.transaction() as conn:
        task = tasks.get(conn, lease.task_id)
        if conn.scalar(select(job.c.id).where(job.c.task_id == task.id, job.c.kind != lease.kind).limit(1)):
            lease.release(conn, seconds=0.1)  # a range with failed rows alone does not hold up the task's end
            return
        left = conn.scalars(select(_letter.id).where(_letter.retry_task_id == task.id)).all()
        if problem := tasks.refusal_of(task) or (RowCode.CANCELLED.error() if task.cancel_requested else None):
            if task.cancel_requested:
                dead_letters.mark_cancelled(conn, left, task.public_id)
            else:
                dead_letters.mark_failed_again(conn, left, problem)
        else:
            _resolve(conn, task, left)  # whatever failed in it has a letter of its own by now
        lease.finish(conn)


def _resolve(conn: Connection, task: TaskRow, letter_ids: Collection[int]) -> None:
    if letter_ids:
        which = _letter.id.in_(letter_ids) & (_letter.task_id != task.id)
        dead_letters.close(conn, which, DeadLetterStatus.RESOLVED, task=task.public_id)


def _settles(task: TaskRow, letter: DeadLetterRow, rows: Sequence[Record], columns: Collection[str]) -> bool:
    """`rows` are the task's for the letter's product, and `columns` the fields that they speak of."""
    named = [row for row in rows if fold(row.object_key) == fold(letter.object_key)]
    if any(row.status not in _PASSED for row in (rows if letter.retry_task_id else named or rows)):
        return False
    if letter.retry_task_id == task.id:
        return True
    if task.reading and not named and fold(letter.object_key) != letter.product_key:
        return False  # they are other variants
    same_source, field = bool(letter.payload.get("source") == source_of(task)), letter.problem["field"]
    if same_source and task.source_type == "SUPPLIER":
        return True
    if field is None:
        return same_source and ErrorType(letter.error_type) != ErrorType.RETRYABLE
    return field in columns and (same_source or letter.error_type != ErrorType.VERSION_CONFLICT)


def _columns(conn: Connection, task: TaskRow, firsts: Sequence[Record]) -> dict[str, set[str]]:
    """By product key: a file speaks of all its columns, and an edit of what it changes."""
    if task.reading:
        read = {column_name(name) for names in formats.Reading.model_validate(task.reading).fields for name in names}
        return defaultdict(lambda: read)
    staged = staging.of_changes(conn, firsts).values()
    return defaultdict(set, {one.key: {column_name(name) for _, name, _ in one.patch.entries()} for one in staged})


def _of_same_file(conn: Connection, task: TaskRow) -> list[int]:
    """A refused file is settled by a later one of its name, and so are its rows without a key if that has none."""
    keyless = select(item.c.item_no).where(item.c.task_id == task.id, item.c.product_key == "")
    is_clean = conn.execute(keyless.where(item.c.status == ItemStatus.FAILED).limit(1)).first() is None
    query = select(_letter.id).where(open_for(task.merchant_id), _letter.product_key == "", _letter.task_id < task.id)
    name = in_english(task.title)
    same = _letter.object_key == name
    if is_clean:
        same |= _letter.object_key.startswith(f"{name}:", autoescape=True)
    return list(conn.scalars(query.where(same).limit(10_000)))
