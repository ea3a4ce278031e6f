"""Bringing the JSON-LD up to date in this process. Workers that are running share the work."""

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.channels import runner
from shelfgate.channels.jsonld import consumer, mirror, progress, styles
from shelfgate.channels.jsonld.consumer import JSONLD
from shelfgate.errors import Code, JsonLdCode
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.site import Site
from shelfgate.worker.foreground import catch_up, run_while


def build_now(site: Site, *, full: bool = False) -> None:
    """Return when all that had happened before the call is in a release, and the mirror shows what is served."""
    styles.register_templates(site.db, again=True)
    site.db.transact(lambda conn: runner.end_long_pause(JSONLD, JSONLD.name, conn))
    _refuse_if_paused(site)
    if full:
        site.db.transact(progress.rebuild, COMMAND_LINE)
    render_backlog(site, JsonLdCode.BUILD_FAILED)
    _refuse_if_paused(site)
    run_while(site, lambda conn: next(mirror.due_jobs(site, conn), None), JsonLdCode.BUILD_FAILED)


def render_backlog(site: Site, failure: Code) -> None:
    """Render all that has happened until now into a release, unless the JSON-LD is paused."""
    with site.db.read() as conn:
        position, moment = outbox.head(conn), clock.now()
    catch_up(site, JSONLD, lambda conn: consumer.is_behind(site, conn, position, moment), failure)


def _refuse_if_paused(site: Site) -> None:
    if site.db.fetch(progress.is_paused):
        raise JsonLdCode.DELIVERY_PAUSED.refusal()
