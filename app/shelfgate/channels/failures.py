"""A consumer's failures: its back-off, its one stall dead letter, and a dead letter for each product that fails.

A dead letter is linked to its consumer for as long as the failure lasts, also after someone has closed it. So an
ignored failure gets no second dead letter, and one that was resolved too early is reopened.
"""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, exists, select

from shelfgate.catalog.outbox import consumers
from shelfgate.catalog.outbox.consumers import Consumer
from shelfgate.channels.base import Backlog, Channel, Failure, ProductFailure
from shelfgate.errors import DeadLetterCode
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import SYSTEM
from shelfgate.infra.db import DeadLetterRow, fetch_in
from shelfgate.infra.db.tables import dead_letter, outbox_consumer, spu
from shelfgate.infra.dead_letters import DeadLetterStatus, ErrorType, NewDeadLetter, lifecycle
from shelfgate.infra.jobs import NewJob

STALL_AFTER = 5  # failures in a row; the attempts go on, but a dead letter reports them
STALL_RETRY_KIND = "nudge_consumer"
_RETRIES_AT_ONCE = 200
_IS_PRODUCT_RETRY = lifecycle.IS_SENT & dead_letter.c.spu_id.is_not(None)


def record(
    conn: Connection, channel: Channel, consumer: Consumer, failure: Failure, *, is_stalled: bool = False
) -> None:
    """Count a failed delivery of a locked consumer, start its back-off, and post or update its stall dead letter."""
    count, cause = consumer.failures + 1, failure.cause[:300]
    retry_at = None if failure.is_permanent else channel.retry_time(count, failure.retry_after)
    was_asked = retry_at is not None and retry_at > channel.retry_time(count)
    consumers.write(conn, consumer.name, failures=count, last_error=cause, retry_at=retry_at, retry_was_asked=was_asked)
    if failure.is_permanent:
        consumers.pause(conn, SYSTEM, consumer.name)
    new = NewDeadLetter(
        channel.stall_stage,
        ErrorType.NON_RETRYABLE if failure.is_permanent else ErrorType.RETRYABLE,
        failure.problem or DeadLetterCode.CONSUMER_STALLED.error(cause=cause),
        consumer.label or channel.job_kind,
        consumer=consumer.name,
        job=NewJob(STALL_RETRY_KIND),
        payload=failure.payload,
    )
    is_stalled = is_stalled or failure.is_permanent or count >= STALL_AFTER
    old = conn.execute(select(dead_letter).where(_is_stall(consumer.name)).with_for_update()).first()
    if old is None:
        dead_letters.post(conn, [new] if is_stalled else [])
    elif is_stalled and old.error_type != new.type:
        lifecycle.reopen(conn, [old.id] if old.resolved_at else [])
        lifecycle.replace(conn, [(row, new) for row in lifecycle.lock_open(conn, dead_letter.c.id == old.id)])
    elif old.status == DeadLetterStatus.RESOLVED:
        lifecycle.reopen(conn, [old.id])
    elif old.status == DeadLetterStatus.RETRYING and old.next_retry_at is None:
        dead_letters.mark_failed_again(conn, [old.id], new.problem)


def clear(conn: Connection, consumer: Consumer) -> None:
    """End the back-off of a locked consumer that has recovered, and resolve its stall dead letter."""
    if consumer.failures:
        consumers.write(conn, consumer.name, failures=0, last_error=None, retry_at=None)
        lifecycle.end_consumer_failures(conn, _is_stall(consumer.name))


def open_stall_id(conn: Connection, name: str) -> int | None:
    """Return the id of the consumer's stall dead letter, if that is open."""
    return conn.execute(select(dead_letter.c.id).where(_is_stall(name), dead_letters.IS_OPEN)).scalar()


def consumers_with_retries(conn: Connection) -> set[str]:
    name = outbox_consumer.c.name
    return set(conn.scalars(select(name).where(exists().where(dead_letter.c.consumer == name, _IS_PRODUCT_RETRY))))


def retry_spu_ids(conn: Connection, name: str) -> list[int]:
    """Return the first products whose dead letter waits for this consumer to deliver them again."""
    query = select(dead_letter.c.spu_id).where(dead_letter.c.consumer == name, _IS_PRODUCT_RETRY)
    return list(conn.scalars(query.limit(_RETRIES_AT_ONCE)))


def record_products(
    conn: Connection, channel: Channel, backlog: Backlog, products: Mapping[int, ProductFailure | None]
) -> None:
    """Post a dead letter for each product with a new failure, and resolve those whose failure has ended."""
    # The empty string keeps the planner off the consumer's index, which would read all of its dead letters.
    linked = select(dead_letter).where(dead_letter.c.consumer + "" == backlog.consumer.name)
    rows: list[DeadLetterRow] = list(fetch_in(conn, linked, dead_letter.c.spu_id, products))
    new = {spu_id: failure for spu_id, failure in products.items() if failure}
    ended, reopened, retried = [], [], []
    for row in rows:
        assert row.spu_id is not None
        failure, is_retry = new.get(row.spu_id), row.spu_id in backlog.retry_spu_ids
        if failure is None or failure.problem.code.name != row.error_code:
            ended.append(row.id)
        elif failure.problem.to_json() == row.problem:
            del new[row.spu_id]
            retried += [row.id] if is_retry else []
            reopened += [row.id] if row.status == DeadLetterStatus.RESOLVED else []
        elif is_retry:  # a new dead letter for each wording of one error would be retried without end
            dead_letters.mark_failed_again(conn, [row.id], new.pop(row.spu_id).problem)
        else:
            ended.append(row.id)
    if ended:
        lifecycle.end_consumer_failures(conn, dead_letter.c.id.in_(ended))
    dead_letters.mark_failed_again(conn, retried)
    lifecycle.reopen(conn, reopened)
    _post_for_products(conn, channel, backlog.consumer, new)


def _post_for_products(
    conn: Connection, channel: Channel, consumer: Consumer, failures: Mapping[int, ProductFailure]
) -> None:
    query = select(spu.c.id, spu.c.merchant_id, spu.c.display_key, spu.c.category_code).order_by(spu.c.id)
    new = [
        NewDeadLetter(
            channel.product_stage,
            ErrorType.RETRYABLE if failures[product.id].is_retryable else ErrorType.NON_RETRYABLE,
            failures[product.id].problem,
            f"{consumer.label}: {product.display_key}" if consumer.label else product.display_key,
            merchant_id=product.merchant_id,
            spu_id=product.id,
            category_code=product.category_code,
            consumer=consumer.name,
            resend=channel.product_resend,
        )
        for product in fetch_in(conn, query, spu.c.id, failures)
    ]
    dead_letters.post(conn, new)


def _is_stall(name: str) -> ColumnElement[bool]:
    return (dead_letter.c.consumer == name) & dead_letter.c.spu_id.is_(None)
