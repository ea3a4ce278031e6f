"""Finds the work that nobody has announced: consumers behind the outbox, due rounds, jobs whose message was lost."""

import logging
import time
from collections.abc import Callable, Iterable

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from shelfgate.cache import consumer as product_cache
from shelfgate.inspections import consumer as quality
from shelfgate.inspections import rechecking, runs
from shelfgate.jsonld import consumer, mirror
from shelfgate.reports import alerts, census, tally
from shelfgate.retention import rounds as retention
from shelfgate.runner import retrying, stalls
from shelfgate.search import consumer as search_index
from shelfgate.site import Site
from shelfgate.suppliers import loading as supplier_loading
from shelfgate.suppliers import pages as supplier_pages
from shelfgate.suppliers import schedule as supplier_schedule
from shelfgate.supply.ownership import handing_back
from shelfgate.webhooks import delivery as webhook_delivery
from shelfgate.webhooks import pruning as webhook_pruning
from shelfgate.work import NewJob, ensure, ring
from shelfgate.work.schedule import Periodic, fire_due

log = logging.getLogger(__name__)
_failing: set[object] = set()

# Each says, with a few cheap reads, which singleton jobs ought to exist now.
WANTED: list[Callable[[Site, Connection], Iterable[NewJob]]] = [
    consumer.wanted,
    mirror.wanted,
    supplier_schedule.wanted,
    supplier_loading.wanted,
    retrying.wanted,
    webhook_delivery.wanted,
    search_index.wanted,
    product_cache.wanted,
    quality.wanted,
]
PERIODIC: list[Periodic] = [
    *(tally.ROUND, census.ROUND, alerts.ROUND),
    handing_back.ROUND,
    stalls.ROUND,
    retention.DAILY,
    webhook_pruning.ROUND,
    supplier_pages.PRUNING,
    runs.DAILY,
    rechecking.EVERY_MINUTE,
]


def sweep(site: Site) -> None:
    """Every worker calls this between jobs. However many do, each singleton exists once."""
    with site.db.read() as conn:
        wanted = [job for ask in WANTED for job in _answer(ask, site, conn)]
    ensure(site.db, *wanted)
    fire_due(site.db, PERIODIC)
    ring(site)


class Pace:
    """Spaces a polling worker's sweeps by what they cost, so that they take about a twentieth of its time."""

    def __init__(self, site: Site) -> None:
        self._site, self._next = site, 0.0

    def sweep_if_due(self) -> None:
        if (began := time.monotonic()) >= self._next:
            sweep(self._site)
            ended = time.monotonic()
            self._next = ended + min(max(20 * (ended - began), 0.1), 1)

    def hurry(self) -> None:
        self._next = 0.0


def _answer(ask: Callable[[Site, Connection], Iterable[NewJob]], site: Site, conn: Connection) -> list[NewJob]:
    """A fault in one must not end the worker, and with it every publish. It is logged once until it has passed."""
    try:
        jobs = list(ask(site, conn))
    except DBAPIError:
        raise
    except Exception:
        if ask not in _failing:
            log.exception("%s could not say which jobs are due", ask.__module__)
        _failing.add(ask)
        return []
    _failing.discard(ask)
    return jobs
