"""The state of each outbox consumer, as every page that shows one derives it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import ConsumerStatus
from shelfgate.channels.cache import consumer as product_cache
from shelfgate.channels.jsonld import progress
from shelfgate.channels.jsonld.overview import overview
from shelfgate.channels.search import consumer as search_index
from shelfgate.channels.webhooks import endpoints
from shelfgate.infra.db.rows import EndpointRow
from shelfgate.infra.jobs.queue import last_errors
from shelfgate.infra.site import Site

# The other consumers' jobs are named after them.
_JOBS = {one.CONSUMER: str(one.JOB.singleton) for one in (search_index, product_cache)}


@dataclass(frozen=True)
class ConsumerState:
    standing: ConsumerStatus | None  # None for a disabled endpoint
    state: str  # a key of the "consumer" statuses
    endpoint: EndpointRow | None = None
    error: str | None = None  # of its job

    @property
    def is_moving(self) -> bool:
        """Whether its state or its lag is about to change with nobody acting."""
        has_lag = self.standing is not None and self.standing.behind > 0 and not self.standing.paused
        return has_lag or self.state in ("delivering", "failing")


def consumer_states(site: Site, conn: Connection) -> list[ConsumerState]:
    """Shelfgate's own consumers, and then every webhook endpoint."""
    by_name = {one.name: one for one in outbox.consumer_statuses(conn)}
    failing = last_errors(conn, [*by_name, *_JOBS.values()])
    hooks = []
    for endpoint in endpoints.listing(conn):
        standing, error = by_name.pop(endpoint.consumer, None), failing.get(endpoint.consumer)
        hooks.append(ConsumerState(standing, state_of(standing, endpoint, error), endpoint, error))
    own = []
    for name, standing in by_name.items():
        if name == progress.CONSUMER:
            jsonld = overview(site, conn)
            own.append(ConsumerState(standing, jsonld.status, error=jsonld.last_error))
        else:
            error = failing.get(_JOBS.get(name, name))
            own.append(ConsumerState(standing, state_of(standing, error=error), error=error))
    return own + hooks


def state_of(standing: ConsumerStatus | None, endpoint: EndpointRow | None = None, error: str | None = None) -> str:
    if standing is None:
        return "disabled"
    if standing.paused:
        return "paused"
    if error or (endpoint and endpoint.failures):
        return "failing"
    return "delivering" if standing.behind else "caught_up"
