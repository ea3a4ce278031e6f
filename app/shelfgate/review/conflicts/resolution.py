"""Resolves a conflict by an ordinary edit against the live version, which is checked, scored and reviewed."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.errors import ReviewCode
from shelfgate.i18n import _
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import Actor, audit, merchants
from shelfgate.infra.db import ChangeRequestRow, TaskRow, insert_many
from shelfgate.infra.db.tables import conflict_resolution as resolution, dead_letter
from shelfgate.infra.site import Site
from shelfgate.pipeline import edits, staging, tasks
from shelfgate.pipeline.changes import change_requests, overlaps, replacements
from shelfgate.pipeline.corrected_rows import RESOLUTION_STANDS
from shelfgate.pipeline.plan.edit_rows import preview_edit
from shelfgate.pipeline.statuses import WAITING, ChangeStatus, ItemStatus, TaskType
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.review.conflicts.queries import VersionConflict

LIVE, PROPOSED = "live", "proposed"


def resolve(site: Site, actor: Actor, case: VersionConflict, choices: Mapping[str, str], seen: str) -> TaskRow | None:
    """Apply `choices`, LIVE or PROPOSED by clash name. Return the edit's task, or None if nothing is to change."""
    if seen != case.seen:
        raise ReviewCode.CONFLICT_MOVED_ON.refusal()
    if any(choices.get(clash.name) not in (LIVE, PROPOSED) for clash in case.comparison.clashes):
        raise ReviewCode.CONFLICT_CHOICE_NEEDED.refusal()
    taken = [clash.name for clash in case.comparison.clashes if choices[clash.name] == PROPOSED]
    patch, counts = case.comparison.resolved(taken)
    product, edit = case.live.product, edits.Edit.of(case.live, patch, counts=counts)

    def record(conn: Connection, edit_task: TaskRow | None = None) -> None:
        _record_resolution(conn, actor, case, taken, edit_task)

    if not (patch or counts):
        site.db.transact(record)
        return None
    merchant = site.db.fetch(merchants.get, case.live.merchant_id)
    # A resolution that would fail is refused now, while the conflict is still open.
    if errors := preview_edit(site, merchant, edit, product.category).items[0].row.errors:
        raise ReviewCode.RESOLUTION_INVALID.refusal(reason=" ".join(error.message for error in errors[:3]))
    title = _("Resolved conflict: %(title)s", title=product.title)
    options = {overlaps.KEEPS_WAITING: True}
    new = tasks.NewTask(TaskType.OPS_EDIT, case.live.merchant_id, title, product.category, options=options)
    return edits.submit(site, actor, new, [edit], record)


def _record_resolution(
    conn: Connection, actor: Actor, case: VersionConflict, taken: list[str], edit_task: TaskRow | None
) -> None:
    """Store the resolution and close the rows' dead letters. A racing one fails on the key; its retry is refused."""
    task, first = case.task, case.item_nos[0]
    own = (resolution.c.task_id == task.id) & resolution.c.item_no.in_(case.item_nos)
    conn.execute(resolution.delete().where(own, ~RESOLUTION_STANDS))
    if conn.execute(select(resolution).where(own)).first():
        raise ReviewCode.CONFLICT_SETTLED.refusal()
    row = {"task_id": task.id, "resolved_by": actor.name, "edit_task_id": edit_task and edit_task.id}
    insert_many(conn, resolution, [row | {"item_no": n, "created_at": clock.now()} for n in case.item_nos])
    if case.change and case.change.status in WAITING:
        _withdraw(conn, actor, case, case.change, edit_task)
    about_conflict = (
        (dead_letter.c.task_id == task.id)
        & dead_letter.c.item_no.in_([case.change.item_no] if case.change else case.item_nos)
        & (dead_letter.c.error_type == dead_letters.ErrorType.VERSION_CONFLICT)
    )
    edit_id = edit_task.public_id if edit_task else None
    dead_letters.close(conn, about_conflict, dead_letters.DeadLetterStatus.RESOLVED, by=actor.name, task=edit_id)
    detail = {"taken": taken, "edit": edit_id}
    about = (task.merchant_id, task.id, case.change.item_no if case.change else first, case.live.id, task.trace_id)
    audit.record_all(conn, [audit.AuditEntry(actor.name, "conflict.resolved", detail, *about)])


def _withdraw(
    conn: Connection, actor: Actor, case: VersionConflict, change: ChangeRequestRow, edit_task: TaskRow | None
) -> None:
    """Supersede a waiting change by the resolution, since approving it could only fail."""
    (locked,) = change_requests.fetch(conn, [change], lock=True)
    if locked.status not in WAITING or locked.payload_hash != change.payload_hash:
        raise ReviewCode.CONFLICT_SETTLED.refusal()
    change_requests.set_status(conn, [locked], ChangeStatus.SUPERSEDED, decided_at=clock.now())
    change_requests.promote_duplicates(conn, [locked])
    if edit_task:
        replacements.record(conn, edit_task.id, ((staged, 0) for staged in staging.of_changes(conn, [locked]).values()))
    updates, reason = TaskUpdates(conn), ReviewCode.CONFLICT_RESOLVED.warning(user=actor.name)
    updates.end(locked.task_id, case.item_nos, ItemStatus.REVIEWING, ItemStatus.REPLACED, reason)
    updates.close()
