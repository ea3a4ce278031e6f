"""A consumer of the outbox never gives up, since it must not skip an event. While it fails it has a dead letter."""

from datetime import timedelta

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.errors import LetterCode, Problem
from shelfgate.infra import dead_letters
from shelfgate.infra.db.tables import dead_letter, job
from shelfgate.infra.dead_letters import ErrorStage, ErrorType, NewDeadLetter, lifecycle
from shelfgate.infra.jobs import Lane, Lease, NewJob
from shelfgate.infra.jobs.schedule import Periodic

ROUND = Periodic("find_stalls", timedelta(minutes=1), Lane.QUICK)

# By the singleton name of the consumer's job.
_WATCHED = {"search_index": ErrorStage.INDEX, "product_cache": ErrorStage.CACHE, "jsonld": ErrorStage.OUTBOX}
_ATTEMPTS = 5
_SECONDS_TO_ANSWER = 2
_letter = dead_letter.c


def look(lease: Lease) -> None:
    with lease.last_transaction() as conn:
        for name, stage in _WATCHED.items():
            its_own = _letter.merchant_id.is_(None) & dead_letters.IS_OPEN & (_letter.product_key == name)
            known, problem = conn.scalars(select(_letter.id).where(its_own)).all(), _trouble(conn, name)
            if problem is None:
                dead_letters.succeeded(conn, known)
            elif not known and not _is_ignored(conn, name):
                again = NewJob("nudge_consumer", args={"name": name})
                dead_letters.post(
                    conn, [NewDeadLetter(stage, ErrorType.RETRYABLE, problem, name, product_key=name, job=again)]
                )


def nudge(lease: Lease) -> None:
    """The letter's retry: it cuts the consumer's pause short, and then sees how that went."""
    name = lease.args["name"]
    with lease.transaction() as conn:
        if not lease.checkpoint:
            waiting = update(job).where(job.c.singleton == name, job.c.lease_token.is_(None))
            conn.execute(waiting.values(due_at=clock.now(), rung_at=None))
            lease.save(conn, {"nudged": True})
            lease.release(conn, seconds=_SECONDS_TO_ANSWER)
            return
        sent = conn.scalars(select(_letter.id).where(_letter.id == lease.args["letter"], lifecycle.IS_SENT)).all()
        if problem := _trouble(conn, name):
            dead_letters.failed_again(conn, sent, problem)
        else:
            dead_letters.succeeded(conn, sent)
        lease.finish(conn)


def _trouble(conn: Connection, name: str) -> Problem | None:
    """A slice that works clears the job's error and its attempts."""
    row = conn.execute(select(job).where(job.c.singleton == name)).first()
    if row and (row.attempts >= _ATTEMPTS or (row.last_error and clock.now() - row.created_at >= ROUND.every)):
        return LetterCode.CONSUMER_STALLED.error(cause=row.last_error or "the worker stopped without a word")
    return None


def _is_ignored(conn: Connection, name: str) -> bool:
    """True if someone has ignored the letter of this very stall."""
    began = select(job.c.created_at).where(job.c.singleton == name).scalar_subquery()
    since = _letter.merchant_id.is_(None) & (_letter.resolved_at >= began) & (_letter.product_key == name)
    return conn.scalar(select(_letter.id).where(since, _letter.status == dead_letters.LetterStatus.IGNORED)) is not None
