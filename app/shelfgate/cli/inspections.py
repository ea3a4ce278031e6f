"""`shelfgate inspect`."""

import json

import click

from shelfgate.channels import quality
from shelfgate.channels.quality.kinds import OF_COPIES, IssueKind
from shelfgate.cli.base import main
from shelfgate.cli.options import json_option
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.site import open_site
from shelfgate.worker.inspections import inspect_now, take_down_now


@main.command()
@click.option("--take-offline", is_flag=True, help="Take offline all that cannot be fulfilled, however many they are.")
@json_option
def inspect(take_offline: bool, as_json: bool) -> None:
    """Inspect every product, and repair the search index, the cache and the JSON-LD where they are behind."""
    site = open_site()
    run = inspect_now(site, COMMAND_LINE)
    if take_offline and run.figures["held"]:
        run = take_down_now(site, COMMAND_LINE, run.figures["held"])
    totals = site.db.fetch(quality.summary)
    figures = run.figures
    repaired = {kind: figures.get(f"repaired:{kind.slug}", 0) for kind in OF_COPIES}
    unchecked = [kind for kind in OF_COPIES if figures.get(f"unchecked:{kind.slug}")]
    if as_json:
        summary = {
            "products": figures.get("products", 0),
            "average_score": totals.average,
            "issues": {kind.slug: count for kind, count in totals.issues.items()},
            "repaired": {kind.slug: count for kind, count in repaired.items()},
            "unchecked": [kind.slug for kind in unchecked],
            "taken_offline": figures.get("taken_offline", 0),
            "handed_back": figures.get("handed_back", 0),
            "tasks": figures.get("tasks", []),
        }
        click.echo(json.dumps(summary))
        return
    average = "" if totals.average is None else f", average score {totals.average:.0f}"
    click.echo(f"Products inspected: {figures.get('products', 0):,}{average}")
    for state, counts in (("open", totals.issues), ("repaired", repaired)):
        for kind in filter(counts.get, counts):
            click.echo(f"  {counts[kind]:>7,} {state:<8} {kind.title}")
    for kind in unchecked:
        click.echo(f"Could not be checked now: {kind.title}")
    if figures.get("handed_back"):
        click.echo(f"Fields handed back to their suppliers: {figures['handed_back']:,}")
    if figures.get("taken_offline"):
        click.echo(f"Taken offline: {figures['taken_offline']:,}, by {', '.join(figures['tasks'])}")
    elif totals.issues[IssueKind.UNFULFILLABLE]:
        click.echo(
            "Too many cannot be fulfilled to take them offline unasked. Check the category, or add --take-offline."
        )
