"""A reviewer's view of a change, and their verdict on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from shelfgate import catalog, clock
from shelfgate.accounts import Actor, audit, merchants
from shelfgate.catalog import Live
from shelfgate.categories import current_templates
from shelfgate.db import Record, fetch_in, tables
from shelfgate.errors import ActionCode, RowCode
from shelfgate.model.document import Product
from shelfgate.model.patch import apply
from shelfgate.site import Site
from shelfgate.supply import changes, staging
from shelfgate.supply.applying.verdict import Verdict, judge
from shelfgate.supply.books import Books
from shelfgate.supply.stages import BATCH
from shelfgate.supply.staging import Staged
from shelfgate.supply.statuses import WAITING, ChangeStatus, ItemStatus
from shelfgate.work import ring

MAX_NOTE = 2000


@dataclass(frozen=True)
class Examined:
    """What a staged patch would do to the product as it is now."""

    live: Live | None
    verdict: Verdict
    seen: str  # names this very content; a verdict must quote it


def examine(conn: Connection, task: Record, staged: Staged) -> Examined:
    live = catalog.by_key(conn, task.merchant_id, [staged.key]).get(staged.key)
    version = (staged.spu_id or 0, staged.base_version or 0)
    verdict = judge(
        staged,
        catalog.documents(conn, [version]).get(version),
        live,
        current_templates(conn),
        trusted=merchants.get(conn, task.merchant_id).trusted,
        task_held=task.held_by_rule is not None,
    )
    return Examined(live, verdict, f"{staged.patch.fingerprint()}-{live.version if live else 0}")


def documents_of(conn: Connection, staged: Staged, change: Record | None) -> tuple[Product | None, Product | None]:
    """The product before and after: as it was published, or else as it was proposed."""
    if change and change.published_version:
        versions = [(change.spu_id, change.published_version - 1), (change.spu_id, change.published_version)]
        found = catalog.documents(conn, versions)
        return found.get(versions[0]), found[versions[1]]
    version = (staged.spu_id or 0, staged.base_version or 0)
    base = catalog.documents(conn, [version]).get(version)
    return base, apply(base, staged.patch) if staged.patch else None


def earlier_rejection(conn: Connection, change: Record) -> Record | None:
    columns = tables.change_request.c
    same = select(tables.change_request).where(
        columns.merchant_id == change.merchant_id,
        columns.product_key == change.product_key,
        columns.payload_hash == change.payload_hash,
        columns.task_id < change.task_id,
    )
    rejected = [row for row in conn.execute(same) if row.status == ChangeStatus.REJECTED]
    return max(rejected, key=lambda row: row.task_id, default=None)


def decide(site: Site, actor: Actor, task: Record, item_no: int, *, approve: bool, seen: str, note: str = "") -> None:
    """The verdict also holds for identical proposals that have joined this one."""
    note = note.strip()[:MAX_NOTE]
    if not approve and not note:
        raise ActionCode.REASON_NEEDED.refusal("note")

    def work(conn: Connection) -> None:
        change = changes.find(conn, task.id, item_no)
        rows = changes.with_twins(conn, [change] if change else [])
        if not change or (task.id, item_no) not in {(row.task_id, row.item_no) for row in rows}:
            raise ActionCode.ALREADY_DECIDED.refusal()
        examined = examine(conn, task, staging.of_changes(conn, [change])[task.id, item_no])
        if examined.seen != seen:
            raise ActionCode.CHANGED_SINCE_SEEN.refusal()
        # The approval covers the rules that fire now, which are those that the reviewer saw.
        changes.set_status(conn, [change], ChangeStatus(change.status), risk=examined.verdict.assessment.to_json())
        _record_verdict(conn, actor, rows, approve=approve, note=note)

    site.db.transact(work)
    ring(site)


def approve_all(site: Site, actor: Actor, task: Record) -> None:
    """Approve all of a task's changes that wait."""
    columns = tables.change_request.c
    waiting = select(tables.change_request).where(columns.status.in_(WAITING), columns.task_id == task.id)

    def work(conn: Connection) -> bool:
        rows = conn.execute(waiting.limit(BATCH)).all()
        _record_verdict(conn, actor, changes.with_twins(conn, rows), approve=True, note="")
        return len(rows) == BATCH

    while site.db.transact(work):
        pass
    ring(site)


def _record_verdict(conn: Connection, actor: Actor, rows: Sequence[Record], *, approve: bool, note: str) -> None:
    found = fetch_in(conn, select(tables.task), tables.task.c.id, (row.task_id for row in rows))
    tasks = {task.id: task for task in found}
    own = {task.id for task in found if task.operator_id == actor.name}
    if own and not actor.is_admin:
        raise ActionCode.OWN_CHANGE.refusal()
    books = Books(conn)
    if approve:
        changes.approve(conn, books, rows, actor.name, note or None)
    else:
        decision = {"reviewer_id": actor.name, "review_note": note, "decided_at": clock.now()}
        changes.set_status(conn, rows, ChangeStatus.REJECTED, **decision)
        reason = RowCode.REJECTED.error(reviewer=actor.name, reason=note)
        for staged in staging.of_changes(conn, rows).values():
            books.end(staged.task_id, staged.items, ItemStatus.REVIEWING, ItemStatus.FAILED, reason)
    action = "change.approved" if approve else "change.rejected"
    audit.record_all(
        conn,
        (
            audit.task_entry(tasks[row.task_id], actor.name, action, row, own=row.task_id in own, note=note)
            for row in rows
        ),
    )
    books.close()
