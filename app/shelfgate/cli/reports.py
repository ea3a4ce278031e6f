"""`shelfgate report`."""

from datetime import timedelta
from pathlib import Path

import click

from shelfgate.cli.base import output
from shelfgate.cli.options import OUTPUT_PATH, output_format
from shelfgate.infra.site import open_site
from shelfgate.ops.reports import daily, daily_counts, periods

_FORMATS = ("csv", "xlsx")


@click.command()
@click.option("--day", default="today", show_default=True, help="Such as 2026-03-31, or yesterday.")
@click.option("--format", "file_format", type=click.Choice(_FORMATS), help="Default: as --out is named, else csv.")
@click.option("--out", type=OUTPUT_PATH)
def report(day: str, file_format: str | None, out: Path | None) -> None:
    """The quality report of one day in the site's time zone."""
    file_format = output_format(_FORMATS, out, file_format)
    site = open_site()
    zone = site.settings.time_zone
    relative_days = {"today": periods.today(zone), "yesterday": periods.today(zone) - timedelta(days=1)}
    report_day = relative_days.get(day) or periods.read_day("day", day, zone)
    while daily_counts.catch_up(site):
        pass
    with output(out) as file:
        daily.write(site, report_day, file, file_format, bom=out is not None)
