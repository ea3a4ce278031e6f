"""Finds the work that nobody has announced: consumers behind the outbox, due rounds, jobs whose message was lost."""

from collections.abc import Callable, Iterable

from sqlalchemy import Connection

from shelfgate.jsonld import consumer, mirror
from shelfgate.site import Site
from shelfgate.work import NewJob, ensure, ring
from shelfgate.work.schedule import Periodic, fire_due

# Each says, with a few cheap reads, which singleton jobs ought to exist now.
WANTED: list[Callable[[Site, Connection], Iterable[NewJob]]] = [consumer.wanted, mirror.wanted]
PERIODIC: list[Periodic] = []


def sweep(site: Site) -> None:
    """Every worker calls this between jobs. However many do, each singleton exists once."""
    with site.db.read() as conn:
        wanted = [job for ask in WANTED for job in ask(site, conn)]
    for job in wanted:
        ensure(site.db, job)
    fire_due(site.db, PERIODIC)
    ring(site)
