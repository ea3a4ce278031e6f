"""Resolves dead letters whose rows have passed: sent again, or corrected in a later task."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, select

from shelfgate import formats
from shelfgate.i18n import in_english
from shelfgate.infra import dead_letters
from shelfgate.infra.db import DeadLetterRow, ItemRow, TaskRow, fetch_in
from shelfgate.infra.db.tables import dead_letter, item, job
from shelfgate.infra.dead_letters import DeadLetterStatus, ErrorType
from shelfgate.infra.jobs import Lease, NewJob, enqueue
from shelfgate.model.fields import column_name
from shelfgate.model.keys import fold
from shelfgate.pipeline import corrected_rows, staging, tasks
from shelfgate.pipeline.dead_letters.create import open_for, source_of
from shelfgate.pipeline.statuses import PASSED, ItemStatus

_columns = dead_letter.c


def request(conn: Connection, task: TaskRow, lease: Lease) -> None:
    """Enqueue the resolving of dead letters for a batch's range, if the merchant has an open one of an earlier task."""
    if conn.scalar(select(_columns.id).where(_open_before(task)).limit(1)):
        enqueue(conn, [NewJob("settle_letters", lease.lane, task.id, lease.args)])


def resolve_range(lease: Lease) -> None:
    start, stop = lease.args["start"], lease.args["stop"]
    with lease.site.db.read() as conn:
        task = tasks.get(conn, lease.task_id)
        in_task = item.c.task_id == task.id
        keys = set(conn.scalars(select(item.c.product_key).where(in_task, item.c.item_no.between(start, stop - 1))))
        earlier = select(dead_letter).where(_open_before(task))
        unresolved = fetch_in(conn, earlier, _columns.product_key, keys - {""})
        rows, failed_keys = defaultdict(list), (failure.product_key for failure in unresolved)
        for row in fetch_in(conn, select(item).where(in_task), item.c.product_key, failed_keys):
            rows[row.product_key].append(row)
        columns = _stated_columns(conn, task, [group[0] for group in rows.values()])
        resolved = {old.id for old in unresolved if _resolves(task, old, rows[old.product_key], columns)}
        if start == 0 and task.upload_id:
            resolved.update(_of_same_file(conn, task))
    with lease.last_transaction() as conn:
        _resolve(conn, task, resolved)
        failed_in = {failure.task_id for failure in unresolved if failure.id in resolved}
        corrected_rows.link_by_key(conn, task, failed_in, [row for group in rows.values() for row in group])


def end_retry(lease: Lease) -> None:
    """Update the dead letters that a finished task was retrying, and that none of its batches has updated."""
    with lease.transaction() as conn:
        task = tasks.get(conn, lease.task_id)
        if conn.scalar(select(job.c.id).where(job.c.task_id == task.id, job.c.kind != lease.kind).limit(1)):
            lease.release(conn, seconds=0.1)  # a range with failed rows alone does not hold up the task's end
            return
        left = conn.scalars(select(_columns.id).where(_columns.retry_task_id == task.id)).all()
        if task.cancel_requested:
            dead_letters.mark_cancelled(conn, left, task.public_id)
        elif problem := tasks.refusal_of(task):
            dead_letters.mark_failed_again(conn, left, problem)
        else:
            _resolve(conn, task, left)  # whatever failed in it has its own dead letter by now
        lease.finish(conn)


def _open_before(task: TaskRow) -> ColumnElement[bool]:
    return open_for(task.merchant_id) & (_columns.task_id < task.id)


def _resolve(conn: Connection, task: TaskRow, dead_letter_ids: Collection[int]) -> None:
    if dead_letter_ids:
        which = _columns.id.in_(dead_letter_ids) & (_columns.task_id != task.id)
        dead_letters.close(conn, which, DeadLetterStatus.RESOLVED, task=task.public_id)


def _resolves(task: TaskRow, failure: DeadLetterRow, rows: Sequence[ItemRow], columns: Mapping[str, set[str]]) -> bool:
    """Tell whether a task's `rows` for a product resolve its dead letter. `columns` is from `_stated_columns`."""
    named = [row for row in rows if fold(row.object_key) == fold(failure.object_key)]
    if any(row.status not in PASSED for row in (rows if failure.retry_task_id else named or rows)):
        return False
    if failure.retry_task_id == task.id:
        return True
    if task.reading and not named and fold(failure.object_key) != failure.product_key:
        return False  # they are other variants
    same_source, field = bool(failure.payload.get("source") == source_of(task)), failure.problem["field"]
    if same_source and task.source_type == "SUPPLIER":
        return True
    if field is None:
        return same_source and ErrorType(failure.error_type) != ErrorType.RETRYABLE
    is_stated = field in columns[failure.product_key or ""]
    return is_stated and (same_source or failure.error_type != ErrorType.VERSION_CONFLICT)


def _stated_columns(conn: Connection, task: TaskRow, firsts: Sequence[ItemRow]) -> dict[str, set[str]]:
    """Return the columns that a task states, by product key: all those of a file, or those that an edit changes."""
    if task.reading:
        read = {column_name(name) for names in formats.Reading.model_validate(task.reading).fields for name in names}
        return defaultdict(lambda: read)
    staged = staging.of_changes(conn, firsts).values()
    return defaultdict(set, {edit.key: {column_name(name) for _, name, _ in edit.patch.entries()} for edit in staged})


def _of_same_file(conn: Connection, task: TaskRow) -> list[int]:
    """Return the dead letters of a refused file of this name, and of its keyless rows if this one fails none."""
    keyless = select(item.c.item_no).where(item.c.task_id == task.id, item.c.product_key == "")
    is_clean = conn.execute(keyless.where(item.c.status == ItemStatus.FAILED).limit(1)).first() is None
    query = select(_columns.id).where(_open_before(task), _columns.product_key == "")
    name = in_english(task.title)
    same = _columns.object_key == name
    if is_clean:
        same |= _columns.object_key.startswith(f"{name}:", autoescape=True)
    return list(conn.scalars(query.where(same).limit(10_000)))
