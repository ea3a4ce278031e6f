"""Pruning in this process, for a command that waits for it."""

from dataclasses import replace

from shelfgate import hosts
from shelfgate.errors import RetentionCode
from shelfgate.reports import census, tally
from shelfgate.retention import rounds
from shelfgate.runner.foreground import run_out
from shelfgate.site import Site
from shelfgate.suppliers import pages as supplier_pages
from shelfgate.webhooks import pruning as webhook_pruning
from shelfgate.work import ensure


def prune_now(site: Site, days: int) -> rounds.Round:
    """The dashboard first counts what is about to go. Suppliers' pages and webhooks' logs keep their own ages."""
    hosts.check_blobs(site)
    failure = RetentionCode.PRUNING_FAILED
    run_out(site, rounds.DAILY.kind, failure)  # a round that is under way has its own age
    earlier = (tally.ROUND, census.ROUND, supplier_pages.PRUNING, webhook_pruning.ROUND)
    for job in (*(one.job for one in earlier), replace(rounds.DAILY.job, args={"days": days})):
        ensure(site.db, job)
        run_out(site, job.kind, failure)
    with site.db.read() as conn:
        done = rounds.last(conn)
    assert done
    return done
