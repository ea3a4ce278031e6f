"""One verdict on a whole group or a whole task, carried out by a job a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, true, update

from shelfgate import clock
from shelfgate.errors import ActionCode, ReviewCode
from shelfgate.infra.accounts import Actor, Role, audit
from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.tables import change_request as change
from shelfgate.infra.db.tables import group_decision as decision
from shelfgate.infra.db.tables import spu, task
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue, notify_workers
from shelfgate.infra.site import Site
from shelfgate.pipeline import listings, tasks
from shelfgate.pipeline.changes import change_requests
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import WAITING, ChangeStatus, Outcome
from shelfgate.review import decisions
from shelfgate.review.groups import Look, Scope


class Aftermath(NamedTuple):
    """Of the changes that a decision approved."""

    publishing: int
    failed: int
    queued_again: int
    examples: Sequence[Record]  # of the last two


def start(
    site: Site, actor: Actor, scope: Scope, look: Look, outcome: Outcome, note: str, *, expected: int, token: str
) -> int:
    """The decision's id. It is refused unless it covers just the `expected` number; one `token` makes one.

    A scope without a group is all that waits of its task. Only an admin's verdict covers changes of their own.
    """
    note, trigger_id = decisions.checked_reason(outcome, note), f"{look.position}:{token[:32]}"

    def work(conn: Connection) -> int:
        same = select(decision.c.id).where(decision.c.trigger_id == trigger_id)
        if existing := conn.execute(same).scalar():
            return int(existing)
        if scope.group_key:
            total = listings.queue_length(conn, *_covered(scope, look, actor))
        elif tasks.get(conn, scope.task_id or 0).operator_id == actor.name and not actor.is_admin:
            raise ActionCode.OWN_CHANGE.refusal()
        else:
            total = waiting_in_task(conn, scope, look)
        if total != expected or not total:
            raise ReviewCode.GROUP_CHANGED.refusal(seen=f"{expected:,}", left=f"{total:,}")
        verdict = {"reviewer_id": actor.name, "outcome": outcome, "note": note, "total_count": total}
        seen = {"seen_position": look.position, "seen_at": look.time}
        part = {"merchant_id": scope.merchant_id, "task_id": scope.task_id, "group_key": scope.group_key or ""}
        conn.execute(decision.insert().values(trigger_id=trigger_id, created_at=clock.now(), **part, **verdict, **seen))
        number: int = conn.execute(same).scalar_one()
        lane = Lane.QUICK if total <= BATCH else Lane.BULK
        args = {"decision": number, "left_out": scope.left_out, "is_admin": actor.is_admin}
        enqueue(conn, [NewJob("decide_group", lane, args=args)])
        audit.record(conn, actor.name, "group.decided", group=scope.group_key, outcome=outcome, size=total, note=note)
        return number

    number = site.db.transact(work)
    notify_workers(site)
    return number


def decide_slice(lease: Lease) -> None:
    with lease.transaction() as conn:
        which = decision.c.id == lease.args["decision"]
        row = conn.execute(select(decision).where(which)).one()
        left_out = tuple((task_id, item_no) for task_id, item_no in lease.args.get("left_out", ()))
        scope = Scope(row.merchant_id, row.task_id, row.group_key or None, left_out)
        look = Look(row.seen_position, row.seen_at)
        reviewer = Actor(row.reviewer_id, frozenset({Role.ADMIN if lease.args.get("is_admin") else Role.REVIEWER}))
        after = lease.checkpoint.get("after")
        if row.group_key:
            found = listings.queue(conn, *_covered(scope, look, reviewer), after=after, size=BATCH)
        else:
            rest = select(change).where(*_of_task(scope, look), change.c.item_no > (after[1] if after else -1))
            found = conn.execute(rest.order_by(change.c.item_no).limit(BATCH)).all()
        decided = _decide(conn, row, reviewer, look, found)
        done = len(found) < BATCH
        progress = {"decided_count": row.decided_count + decided, "finished_at": clock.now() if done else None}
        conn.execute(update(decision).where(which).values(progress))
        if done:
            lease.finish(conn)
        else:
            lease.save(conn, {"after": (found[-1].task_id, found[-1].item_no)})
            lease.release(conn)


def waiting_in_task(conn: Connection, scope: Scope, look: Look) -> int:
    """How many changes a verdict on the whole task covers."""
    return conn.execute(select(func.count()).where(*_of_task(scope, look))).scalar_one()


def find(conn: Connection, number: int) -> Record | None:
    return conn.execute(select(decision).where(decision.c.id == number)).first()


def running(conn: Connection) -> Sequence[Record]:
    latest = select(decision).order_by(decision.c.id.desc()).limit(50)
    return [row for row in conn.execute(latest) if row.finished_at is None]


def aftermath(conn: Connection, row: Record) -> Aftermath:
    trouble = (ChangeStatus.FAILED, ChangeStatus.PENDING)
    ours = change.c.decision_id == row.id
    query = select(change.c.status, func.count()).where(change.c.status.in_((ChangeStatus.APPROVED, *trouble)), ours)
    sizes = Counter({row[0]: row[1] for row in conn.execute(query.group_by(change.c.status))})
    examples = conn.execute(listings.with_origin().where(change.c.status.in_(trouble), ours).limit(20)).all()
    return Aftermath(sizes[ChangeStatus.APPROVED], sizes[ChangeStatus.FAILED], sizes[ChangeStatus.PENDING], examples)


def _covered(scope: Scope, look: Look, reviewer: Actor) -> list[ColumnElement[bool]]:
    own = select(task.c.id).where(task.c.operator_id == reviewer.name).correlate(None)
    return [*scope.conditions, look.saw, true() if reviewer.is_admin else change.c.task_id.not_in(own)]


def _of_task(scope: Scope, look: Look) -> list[ColumnElement[bool]]:
    return [change.c.status.in_(WAITING), *scope.conditions, look.saw]


def _decide(conn: Connection, row: Record, reviewer: Actor, look: Look, found: Sequence[Record]) -> int:
    """Decide those that are, under their locks, still as they were seen. Returns how many those are."""
    locked = change_requests.with_duplicates(conn, found)
    wanted = {(one.task_id, one.item_no) for one in found}
    edited = select(spu.c.merchant_id, spu.c.product_key).where(
        spu.c.merchant_id.in_({one.merchant_id for one in found}), spu.c.updated_at > look.time
    )
    moved = {tuple(one) for one in fetch_in(conn, edited, spu.c.product_key, (one.product_key for one in found))}
    intact = [
        one
        for one in locked
        if (one.task_id, one.item_no) in wanted
        and (one.queue_position or 0) <= look.position
        and (one.merchant_id, one.product_key) not in moved
    ]
    proposals = {change_requests.proposal(one) for one in intact}
    own_tasks = select(task.c.id).where(task.c.operator_id == reviewer.name)
    task_ids = [] if reviewer.is_admin else [one.task_id for one in locked]
    own = {one.id for one in fetch_in(conn, own_tasks, task.c.id, task_ids)}
    rows = [one for one in locked if change_requests.proposal(one) in proposals]
    theirs = [one for one in rows if one.task_id not in own]
    decisions.record_verdict(conn, reviewer, theirs, Outcome(row.outcome), row.note, f"group {row.id}", row.id)
    # The reviewer's own copy of a proposal stays for someone else, and so needs a place in the queue.
    change_requests.promote_duplicates(conn, [one for one in rows if one.task_id in own])
    return len(intact)
