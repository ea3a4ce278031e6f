"""`shelfgate prune`."""

import json

import click

from shelfgate.cli.task_progress import json_option
from shelfgate.infra.accounts import COMMAND_LINE, audit
from shelfgate.infra.settings import MAX_RETENTION_DAYS
from shelfgate.infra.site import open_site
from shelfgate.worker.retention import prune_now

_LABELS = {
    "tasks": "Tasks whose raw rows and staging went",
    "uploads": "Uploads",
    "downloads": "Downloads",
    "events": "Delivered events",
    "dead_letters": "Closed dead letters",
    "inspections": "Inspection runs",
    "orphans": "Blobs without a row",
    "tasks_held": "Old tasks kept, since something still waits on them",
}


@click.command()
@click.option(
    "--days",
    type=click.IntRange(0, MAX_RETENTION_DAYS),
    help="Keep this many days; 0 prunes all that is finished. Default: the setting retention_days.",
)
@json_option
def prune(days: int | None, as_json: bool) -> None:
    """Prune old raw rows, files, staging and delivered events now, as the daily job does."""
    site = open_site()
    days = site.settings.retention_days if days is None else days
    site.db.transact(lambda conn: audit.record(conn, COMMAND_LINE.name, "site.pruned", days=days))
    counts = prune_now(site, days).counts
    if as_json:
        click.echo(json.dumps({name: counts[name] for name in _LABELS}))
        return
    for name, label in _LABELS.items():
        click.echo(f"{counts[name]:>9,}  {label}")
