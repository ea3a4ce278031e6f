"""`shelfgate export` and `shelfgate report`."""

from datetime import timedelta
from pathlib import Path

import click

from shelfgate.channels import search
from shelfgate.cli.base import main, output
from shelfgate.cli.options import OUTPUT_PATH, merchant_option, open_merchant, output_format
from shelfgate.infra.site import open_site
from shelfgate.ops.downloads.exports import write_export
from shelfgate.ops.reports import daily, daily_counts, periods

_EXPORT_FORMATS = ("jsonl", "csv", "xlsx")
_REPORT_FORMATS = ("csv", "xlsx")


@main.command()
@merchant_option
@click.option(
    "--format", "file_format", type=click.Choice(_EXPORT_FORMATS), help="Default: as --out is named, else jsonl."
)
@click.option("--out", type=OUTPUT_PATH)
def export(merchant: str, file_format: str | None, out: Path | None) -> None:
    """The live catalog. A csv or xlsx export can be edited and imported again."""
    file_format = output_format(_EXPORT_FORMATS, out, file_format)
    site, owner = open_merchant(merchant)
    with output(out) as file:
        write_export(site, search.ProductFilters(merchant_id=owner.id), file, file_format)


@main.command()
@click.option("--day", default="today", show_default=True, help="Such as 2026-03-31, or yesterday.")
@click.option(
    "--format", "file_format", type=click.Choice(_REPORT_FORMATS), help="Default: as --out is named, else csv."
)
@click.option("--out", type=OUTPUT_PATH)
def report(day: str, file_format: str | None, out: Path | None) -> None:
    """The quality report of one day in the site's time zone."""
    file_format = output_format(_REPORT_FORMATS, out, file_format)
    site = open_site()
    zone = site.settings.time_zone
    relative_days = {"today": periods.today(zone), "yesterday": periods.today(zone) - timedelta(days=1)}
    report_day = relative_days.get(day) or periods.read_day("day", day, zone)
    while daily_counts.catch_up(site):
        pass
    with output(out) as file:
        daily.write(site, report_day, file, file_format, bom=out is not None)
