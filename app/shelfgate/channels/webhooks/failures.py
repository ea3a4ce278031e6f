"""An endpoint that fails: its pauses, and its one dead letter, which closes when it answers again."""

from datetime import datetime
from http import HTTPStatus

from sqlalchemy import ColumnElement, Connection, and_, select, update

from shelfgate import clock
from shelfgate.catalog.outbox import consumers
from shelfgate.channels.webhooks import retries
from shelfgate.channels.webhooks.attempts import Attempt
from shelfgate.errors import DeliveryCode, Problem
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import SYSTEM
from shelfgate.infra.db.rows import EndpointRow
from shelfgate.infra.db.tables import dead_letter, webhook_endpoint
from shelfgate.infra.dead_letters import ErrorStage, ErrorType, LetterStatus, NewDeadLetter, lifecycle
from shelfgate.infra.jobs import Lease, NewJob

_endpoint = webhook_endpoint.c


def note_failure(conn: Connection, endpoint: EndpointRow, attempt: Attempt, problem: Problem) -> datetime | None:
    """Says when the next attempt is due. The endpoint is locked."""
    failures, now, retry_at = endpoint.failures + 1, clock.now(), None
    if attempt.status_code == HTTPStatus.GONE:  # Standard Webhooks: stop sending
        consumers.pause(conn, SYSTEM, endpoint.consumer)
        _post(conn, endpoint, ErrorType.NON_RETRYABLE, DeliveryCode.WEBHOOK_GONE.error(name=endpoint.name))
    else:
        retry_at = retries.retry_time(failures, attempt.retry_after, now)
        failing = DeliveryCode.WEBHOOK_FAILING.error(name=endpoint.name, count=failures, cause=problem.message)
        if failures == retries.DEAD_AFTER:
            _post(conn, endpoint, ErrorType.RETRYABLE, failing)
        else:
            retried = conn.scalars(select(dead_letter.c.id).where(_its_letter(endpoint), lifecycle.IS_SENT)).all()
            dead_letters.failed_again(conn, retried, failing)
        if failures > retries.DEAD_AFTER:
            lifecycle.reopen(conn, _its_letters(endpoint))
    was_asked = retry_at is not None and retry_at > retries.retry_time(failures, None, now)
    _write(conn, endpoint, failures=failures, retry_at=retry_at, retry_was_asked=was_asked)
    return retry_at


def clear(conn: Connection, endpoint: EndpointRow) -> None:
    if endpoint.failures:
        _write(conn, endpoint, failures=0, retry_at=None)
        dead_letters.close(conn, _its_letter(endpoint), LetterStatus.RESOLVED)


def open_letter(conn: Connection, endpoint: EndpointRow) -> int | None:
    return conn.scalar(select(dead_letter.c.id).where(_its_letter(endpoint))) if endpoint.failures else None


def retry_letter(lease: Lease) -> None:
    """The dead letter's retry brings the next attempt forward, which then tells the outcome.

    Letters are also retried unasked, so this does not cut short a pause that the receiver has asked for.
    """
    query = select(webhook_endpoint).where(_endpoint.id == lease.args["endpoint"]).with_for_update()
    with lease.last_transaction() as conn:
        endpoint = conn.execute(query).first()
        if endpoint is None or not endpoint.failures:
            dead_letters.succeeded(conn, [lease.args["letter"]])
        elif consumers.is_paused(conn, endpoint.consumer):
            paused = DeliveryCode.ENDPOINT_PAUSED.error(name=endpoint.name)
            dead_letters.failed_again(conn, [lease.args["letter"]], paused)
        elif not endpoint.retry_was_asked:
            _write(conn, endpoint, retry_at=None)


def _post(conn: Connection, endpoint: EndpointRow, kind: ErrorType, problem: Problem) -> None:
    about = {"endpoint": endpoint.id}
    retry = NewJob("webhook_letter", args=about)
    letter = NewDeadLetter(
        ErrorStage.OUTBOX, kind, problem, endpoint.name, product_key=endpoint.consumer, job=retry, payload=about
    )
    if earlier := lifecycle.lock_open(conn, _its_letter(endpoint)):
        lifecycle.replace(conn, [(earlier[0], letter)])
    else:
        dead_letters.post(conn, [letter])


def _its_letter(endpoint: EndpointRow) -> ColumnElement[bool]:
    return and_(_its_letters(endpoint), dead_letters.IS_OPEN)


def _its_letters(endpoint: EndpointRow) -> ColumnElement[bool]:
    """The endpoint's letters, closed ones too. Their key is its consumer's name, since its own name can change."""
    return and_(dead_letter.c.merchant_id.is_(None), dead_letter.c.product_key == endpoint.consumer)


def _write(conn: Connection, endpoint: EndpointRow, **values: object) -> None:
    conn.execute(update(webhook_endpoint).where(_endpoint.id == endpoint.id).values(values))
