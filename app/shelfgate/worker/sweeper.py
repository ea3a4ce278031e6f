"""Finds the work that nobody has announced: consumers behind the outbox, due rounds, jobs whose message was lost."""

import logging
import time
from collections.abc import Callable, Iterable

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from shelfgate.channels.cache import consumer as product_cache
from shelfgate.channels.jsonld import consumer, mirror
from shelfgate.channels.quality import consumer as quality
from shelfgate.channels.search import consumer as search_index
from shelfgate.channels.webhooks import delivery as webhook_delivery
from shelfgate.channels.webhooks import retention as webhook_pruning
from shelfgate.infra.jobs import NewJob, ensure, notify_workers
from shelfgate.infra.jobs.schedule import Periodic, fire_due
from shelfgate.infra.site import Site
from shelfgate.ops.inspections import recheck, runs
from shelfgate.ops.reports import alerts, daily_counts, site_totals
from shelfgate.ops.retention import rounds as retention
from shelfgate.sources.suppliers import hand_back
from shelfgate.sources.suppliers import load_job as supplier_loading
from shelfgate.sources.suppliers import pages as supplier_pages
from shelfgate.sources.suppliers import schedule as supplier_schedule
from shelfgate.worker import dead_letter_retries, stalls

log = logging.getLogger(__name__)
_failing: set[object] = set()

# Each says, with a few cheap reads, which singleton jobs ought to exist now.
WANTED: list[Callable[[Site, Connection], Iterable[NewJob]]] = [
    consumer.due_jobs,
    mirror.due_jobs,
    supplier_schedule.due_jobs,
    supplier_loading.due_jobs,
    dead_letter_retries.due_jobs,
    webhook_delivery.due_jobs,
    search_index.due_jobs,
    product_cache.due_jobs,
    quality.due_jobs,
]
PERIODIC: list[Periodic] = [
    *(daily_counts.ROUND, site_totals.ROUND, alerts.ROUND),
    hand_back.ROUND,
    stalls.ROUND,
    retention.DAILY,
    webhook_pruning.ROUND,
    supplier_pages.PRUNING,
    runs.DAILY,
    recheck.EVERY_MINUTE,
]


def sweep(site: Site) -> None:
    """Every worker calls this between jobs. However many do, each singleton exists once."""
    with site.db.read() as conn:
        wanted = [job for ask in WANTED for job in _answer(ask, site, conn)]
    ensure(site.db, *wanted)
    fire_due(site.db, PERIODIC)
    notify_workers(site)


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
