"""Taking offline what cannot be fulfilled. Each merchant's products go in an ordinary task, which can be undone."""

from collections import defaultdict

from sqlalchemy import Connection, func, select, update

from shelfgate.channels.quality import queries as quality_queries
from shelfgate.channels.quality.kinds import IssueKind
from shelfgate.channels.quality.loader import inspected_products
from shelfgate.errors import QualityCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import SYSTEM, Actor, audit
from shelfgate.infra.db.tables import inspection_run as run
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue, has_singleton, transact_and_notify
from shelfgate.infra.site import Site
from shelfgate.model.document import Status
from shelfgate.model.patch import Patch
from shelfgate.pipeline import edits, tasks
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import TaskType

KIND = "take_down"
# More than this at once points to a changed category rather than to faulty products, so a person decides.
MAX_UNCONFIRMED = 20


def begin(conn: Connection, run_id: int | None) -> None:
    if not has_singleton(conn, KIND):
        enqueue(conn, [NewJob(KIND, Lane.BULK, args={"run": run_id}, singleton=KIND)])


def allow(site: Site, by: Actor, seen: int) -> None:
    """Start the take-down that an operator has confirmed for `seen` products. Refuse if they are more by now."""

    def work(conn: Connection) -> None:
        count = quality_queries.summary(conn).issues[IssueKind.UNFULFILLABLE]
        if count > seen:
            raise QualityCode.TAKE_DOWN_GREW.refusal(seen=seen, count=count)
        if count:
            begin(conn, conn.scalar(select(func.max(run.c.id)).where(run.c.finished_at.is_not(None))))
            audit.record(conn, by.name, "inspection.take_down_allowed", products=count)

    transact_and_notify(site, work)


def take_down_slice(lease: Lease) -> None:
    """Take a slice offline. Each product is checked again, so one fixed since the inspection stays on sale."""
    site = lease.site
    with site.db.read() as conn:
        spu_ids = quality_queries.products_with(conn, IssueKind.UNFULFILLABLE, lease.checkpoint.get("after", 0), BATCH)
    batches: dict[int, dict[int, Edit]] = defaultdict(dict)
    for live in (subject.live for subject in inspected_products(site, spu_ids) if subject.is_unfulfillable):
        batches[live.merchant_id][live.id] = Edit.of(live, Patch({"status": Status.OFFLINE.value}))
    task_sizes = {}
    for merchant_id, batch in batches.items():
        title = _("Inspection: take offline what cannot be fulfilled")
        trigger_id = f"{KIND}:{lease.job_id}:{min(batch)}:{max(batch)}"
        new = tasks.NewTask(TaskType.OPS_EDIT, merchant_id, title, trigger_id=trigger_id, approve_all=True)
        task_sizes[edits.submit(site, SYSTEM, new, list(batch.values())).public_id] = len(batch)
    with lease.transaction() as conn:
        if task_sizes and lease.args["run"]:
            _add_to_run(conn, lease.args["run"], task_sizes)
        lease.save(conn, {"after": max(spu_ids, default=0)})
        lease.end_slice(conn, has_more=len(spu_ids) == BATCH)


def _add_to_run(conn: Connection, run_id: int, task_sizes: dict[str, int]) -> None:
    figures = conn.execute(select(run.c.figures).where(run.c.id == run_id)).scalar_one()
    figures["taken_offline"] = figures.get("taken_offline", 0) + sum(task_sizes.values())
    figures["tasks"] = [*figures.get("tasks", ()), *task_sizes]
    conn.execute(update(run).where(run.c.id == run_id).values(figures=figures))
