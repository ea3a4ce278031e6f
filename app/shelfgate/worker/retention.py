"""Pruning in this process, for a command that waits for it."""

from dataclasses import replace

from shelfgate.channels.webhooks import retention as webhook_pruning
from shelfgate.errors import RetentionCode
from shelfgate.infra import host_check
from shelfgate.infra.jobs import ensure_singletons
from shelfgate.infra.site import Site
from shelfgate.ops.reports import daily_counts, site_totals
from shelfgate.ops.retention import rounds
from shelfgate.sources.suppliers import pages as supplier_pages
from shelfgate.worker.foreground import run_to_end


def prune_now(site: Site, days: int) -> rounds.PruningResult:
    """Count for the dashboard what is about to go, then prune. Suppliers' pages and webhooks' logs keep their ages."""
    host_check.check_blobs(site)
    failure = RetentionCode.PRUNING_FAILED
    run_to_end(site, rounds.DAILY.kind, failure)  # a round that is under way has its own age
    earlier = (daily_counts.ROUND, site_totals.ROUND, supplier_pages.PRUNING, webhook_pruning.ROUND)
    for job in (*(periodic.job for periodic in earlier), replace(rounds.DAILY.job, args={"days": days})):
        ensure_singletons(site.db, job)
        run_to_end(site, job.kind, failure)
    done = site.db.fetch(rounds.last)
    assert done
    return done
