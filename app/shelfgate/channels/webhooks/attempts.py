"""Sending one request to an endpoint, and logging it."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import orjson
from sqlalchemy import Connection, update

from shelfgate import clock
from shelfgate.channels.webhooks import signing
from shelfgate.errors import DeliveryCode, Problem, Refusal
from shelfgate.infra import outbound
from shelfgate.infra.db import EndpointRow, MessageRow
from shelfgate.infra.db.tables import webhook_attempt, webhook_message
from shelfgate.infra.logs import elapsed_ms
from shelfgate.infra.site import Site

_POLICY = outbound.OutboundPolicy(max_bytes=1000, truncates=True)
_LONGEST_RETRY_AFTER = 24 * 3600


@dataclass(frozen=True)
class Attempt:
    started_at: datetime
    milliseconds: int
    problem: Problem | None  # none if it was delivered
    status_code: int | None = None
    excerpt: str = ""
    retry_after: float = 0  # seconds


def send(site: Site, endpoint: EndpointRow, message: MessageRow) -> Attempt:
    settings, body = site.settings, orjson.dumps(message.body)
    policy = replace(_POLICY, allow_private=settings.allow_private_addresses, seconds=settings.webhook_seconds)
    started_at, began = clock.now(), time.perf_counter()
    try:
        headers = signing.headers(site, endpoint, message.public_id, body)
        reply = outbound.send("POST", endpoint.url, policy, headers, body)
    except Refusal as refusal:
        return Attempt(started_at, round(elapsed_ms(began)), refusal.problem)
    excerpt = reply.body.decode(errors="replace").replace("\0", "")
    retry_after = retry_after_seconds(reply.headers.get("retry-after", ""), clock.now())
    return Attempt(started_at, round(elapsed_ms(began)), _problem(reply.status), reply.status, excerpt, retry_after)


def retry_after_seconds(header: str, now: datetime) -> float:
    """Read a `Retry-After` header as seconds, at most a day. One that cannot be read gives 0."""
    text = header.strip()
    if text.isascii() and text.isdigit():
        return min(float(text), _LONGEST_RETRY_AFTER)
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return 0
    return min((moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds(), _LONGEST_RETRY_AFTER)


def record(
    conn: Connection, message: MessageRow, attempt: Attempt, *, retry_at: datetime | None = None, by: str | None = None
) -> None:
    counted = update(webhook_message).where(webhook_message.c.id == message.id)
    conn.execute(counted.values(attempts=webhook_message.c.attempts + 1))
    conn.execute(
        webhook_attempt.insert().values(
            message_id=message.id,
            started_at=attempt.started_at,
            milliseconds=attempt.milliseconds,
            status_code=attempt.status_code,
            problem=attempt.problem and attempt.problem.to_json(),
            excerpt=attempt.excerpt,
            retry_at=retry_at,
            asked_by=by,
        )
    )


def _problem(status: int) -> Problem | None:
    if 200 <= status < 300:
        return None
    code = DeliveryCode.WEBHOOK_REDIRECTED if 300 <= status < 400 else DeliveryCode.WEBHOOK_REFUSED
    return code.error(status=status)
