"""The state of each outbox consumer, as every page that shows one derives it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from shelfgate.channels.jsonld.consumer import JSONLD
from shelfgate.channels.jsonld.overview import overview
from shelfgate.channels.status import ConsumerStatus, consumer_statuses
from shelfgate.channels.webhooks import endpoints
from shelfgate.infra.db import EndpointRow
from shelfgate.infra.jobs.queue import last_errors
from shelfgate.infra.site import Site


@dataclass(frozen=True)
class ConsumerState:
    consumer: ConsumerStatus | None  # None for a disabled endpoint
    state: str  # a key of the "consumer" statuses
    endpoint: EndpointRow | None = None
    error: str | None = None

    @property
    def is_moving(self) -> bool:
        """Whether the consumer's state or lag is about to change with nobody acting."""
        has_lag = self.consumer is not None and self.consumer.behind > 0 and not self.consumer.paused
        return has_lag or self.state in ("delivering", "failing")


def consumer_states(site: Site, conn: Connection) -> list[ConsumerState]:
    """Return every consumer's state. The webhook endpoints come last, disabled ones included."""
    by_name = {status.name: status for status in consumer_statuses(conn)}
    jobs = {name: str(status.channel.job(name).singleton) for name, status in by_name.items()}
    job_errors, hooks, others = last_errors(conn, jobs.values()), [], []
    for endpoint in endpoints.listing(conn):
        # An endpoint's own page shows why it fails.
        consumer, error = by_name.pop(endpoint.consumer, None), job_errors.get(endpoint.consumer)
        hooks.append(ConsumerState(consumer, state_of(consumer, error), endpoint, error))
    for name, consumer in by_name.items():
        error = job_errors.get(jobs[name], consumer.last_error)
        state = state_of(consumer, error)
        if consumer.channel is JSONLD:  # it can also be held or rolled back, and has a mirror
            jsonld = overview(site, conn)
            state, error = jsonld.status, jsonld.last_error
        others.append(ConsumerState(consumer, state, error=error))
    return others + hooks


def state_of(consumer: ConsumerStatus | None, error: str | None = None) -> str:
    if consumer is None:
        return "disabled"
    if consumer.paused:
        return "paused"
    if error or consumer.failures:
        return "failing"
    return "delivering" if consumer.behind else "caught_up"
