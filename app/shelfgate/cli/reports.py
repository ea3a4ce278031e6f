"""`shelfgate report`."""

import sys
from datetime import timedelta
from pathlib import Path

import click

from shelfgate.cli.base import output
from shelfgate.infra.site import open_site
from shelfgate.ops.reports import daily, daily_counts, periods


@click.command()
@click.option("--day", default="today", show_default=True, help="Such as 2026-03-31, or yesterday.")
@click.option(
    "--format", "file_format", type=click.Choice(("csv", "xlsx")), help="Default: as --out is named, else csv."
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path))
def report(day: str, file_format: str | None, out: Path | None) -> None:
    """The quality report of one day in the site's time zone."""
    file_format = file_format or ("xlsx" if out and out.suffix.lower() == ".xlsx" else "csv")
    if file_format == "xlsx" and out is None and sys.stdout.isatty():
        raise click.UsageError("A workbook needs --out FILE.")
    site = open_site()
    zone = site.settings.time_zone
    named = {"today": periods.today(zone), "yesterday": periods.today(zone) - timedelta(days=1)}
    chosen = named.get(day) or periods.read_day("day", day, zone)
    while daily_counts.catch_up(site):
        pass
    with output(out) as file:
        daily.write(site, chosen, file, file_format, bom=out is not None)
