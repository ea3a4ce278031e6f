"""The job that sends again whatever a dead letter is due to retry."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.catalog.outbox import consumers
from shelfgate.channels.registry import channel_of
from shelfgate.channels.status import title_of
from shelfgate.errors import Problem
from shelfgate.infra import dead_letters
from shelfgate.infra.db import DeadLetterRow
from shelfgate.infra.db.tables import dead_letter
from shelfgate.infra.dead_letters import Resend, lifecycle
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue
from shelfgate.infra.site import Site
from shelfgate.pipeline.stages import BATCH
from shelfgate.sources.sheets import retry

JOB = NewJob("retry_letters", singleton="retry_letters")

_dead_letter = dead_letter.c


def due_jobs(site: Site, conn: Connection) -> Iterator[NewJob]:
    if conn.scalar(select(_dead_letter.id).where(_dead_letter.next_retry_at <= clock.now()).limit(1)):
        yield JOB


def retry_slice(lease: Lease) -> None:
    """Retry a batch of due dead letters. Rows are claimed, sent and linked in steps, so a crash sends none twice."""
    claimed = lease.checkpoint.get("claimed")
    if not claimed:
        with lease.transaction() as conn:
            due = _claim(conn)
            if not due:
                lease.finish(conn)
                return
            if due[0].resend not in (Resend.ROWS, Resend.FILE):
                # A product's dead letter needs no job: its consumer's next delivery takes it up.
                enqueue(conn, [_stored_job(row) for row in due if row.resend == Resend.JOB])
                lease.release(conn)
                return
            claimed = retry.plan(conn, due)
            lease.save(conn, {"claimed": claimed})
    sent = retry.send(lease.site, claimed)
    with lease.transaction() as conn:
        retry.link(conn, claimed, sent)
        lease.save(conn, {})
        lease.release(conn)


def give_up(lease: Lease, problem: Problem) -> None:
    """Fail the retry of the claimed dead letters, so that rows which cannot be sent do not hold up the others."""
    with lease.last_transaction() as conn:
        dead_letters.mark_failed_again(conn, retry.dead_letter_ids(lease.checkpoint.get("claimed")), problem)


def retry_stall(lease: Lease) -> None:
    """Retry a stall dead letter: end its consumer's back-off, so that the next delivery decides the outcome.

    Dead letters are also retried automatically, so this keeps a back-off that the receiver has asked for.
    """
    dead_letter_id = lease.args["letter"]
    with lease.last_transaction() as conn:
        name = conn.scalar(select(_dead_letter.consumer).where(_dead_letter.id == dead_letter_id))
        consumer = consumers.find(conn, name, for_update=True) if name else None
        channel = channel_of(name) if name else None
        if not (channel and consumer and consumer.failures and channel.is_enabled(lease.site)):
            dead_letters.mark_succeeded(conn, [dead_letter_id])
        elif consumer.paused:
            paused = channel.paused_code.error(name=title_of(consumer.name, consumer.label))
            dead_letters.mark_failed_again(conn, [dead_letter_id], paused)
        elif not consumer.retry_was_asked:
            consumers.end_back_off(conn, consumer.name)


def _claim(conn: Connection) -> Sequence[DeadLetterRow]:
    """Begin the retry of the dead letter that has been due the longest, and of those that can be sent with it."""
    is_due = _dead_letter.next_retry_at <= clock.now()
    first = conn.execute(select(dead_letter).where(is_due).order_by(_dead_letter.next_retry_at).limit(1)).first()
    if first is None:
        return []
    alike = select(_dead_letter.id).where(is_due, _dead_letter.resend == first.resend)
    if first.resend in (Resend.ROWS, Resend.FILE):
        alike = alike.where(_dead_letter.task_id == first.task_id)
    return lifecycle.begin_retry(conn, _dead_letter.id.in_(conn.scalars(alike.limit(BATCH)).all()) & is_due)


def _stored_job(row: DeadLetterRow) -> NewJob:
    job = row.payload["job"]
    return NewJob(job["kind"], Lane(job["lane"]), args=job["args"] | {"letter": row.id})
