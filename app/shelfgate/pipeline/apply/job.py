"""The jobs that apply a range of a task's plan, and that publish a range of approved changes."""

from sqlalchemy import Connection, select

from shelfgate.infra.db.tables import change_request as change
from shelfgate.infra.jobs import Lease
from shelfgate.pipeline import staging, tasks
from shelfgate.pipeline.apply import revisions
from shelfgate.pipeline.apply.batch import Batch
from shelfgate.pipeline.apply.prepared_batch import PreparedBatch, prepare
from shelfgate.pipeline.dead_letters import create, resolve
from shelfgate.pipeline.staging import StagedChange
from shelfgate.pipeline.statuses import STOCK_TASKS, ChangeStatus
from shelfgate.pipeline.stock import held_commands


def apply_batch(lease: Lease) -> None:
    where = (lease.task_id, lease.args["start"], lease.args["stop"])
    with lease.site.db.read() as conn:
        task = tasks.get(conn, lease.task_id)
        staged, agreed_counts = staging.in_range(conn, *where), staging.agreed_counts(conn, *where)
        refused = create.of_plan(conn, task, *where[1:])
    prepared = prepare(lease.site.db, task, staged)
    with lease.last_transaction() as conn:
        create.post(conn, task, refused)
        resolve.request(conn, task, lease.lane, *where[1:])
        Batch(conn, task, staged, prepared).apply_plan(agreed_counts)


def publish_batch(lease: Lease) -> None:
    with lease.site.db.read() as conn:
        task = tasks.get(conn, lease.task_id)
        staged = approved_in_range(conn, lease)
    if task.task_type in STOCK_TASKS:
        held_commands.publish_approved(lease, task, staged)
        return
    prepared = PreparedBatch(revisions.reserve(lease.site.db, staged))
    with lease.last_transaction() as conn:
        resolve.request(conn, task, lease.lane, lease.args["start"], lease.args["stop"])
        Batch(conn, task, staged, prepared).publish_approved()


def approved_in_range(conn: Connection, lease: Lease) -> list[StagedChange]:
    query = select(change.c.task_id, change.c.item_no).where(
        change.c.status == ChangeStatus.APPROVED,
        change.c.task_id == lease.task_id,
        change.c.item_no.between(lease.args["start"], lease.args["stop"] - 1),
    )
    return [staged for _, staged in sorted(staging.of_changes(conn, conn.execute(query).all()).items())]
