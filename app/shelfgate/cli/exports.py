"""`shelfgate export`."""

from pathlib import Path

import click

from shelfgate.channels import search
from shelfgate.cli.base import output
from shelfgate.cli.options import OUTPUT_PATH, merchant_option, open_merchant, output_format
from shelfgate.ops.downloads.exports import write_export

_FORMATS = ("jsonl", "csv", "xlsx")


@click.command()
@merchant_option
@click.option("--format", "file_format", type=click.Choice(_FORMATS), help="Default: as --out is named, else jsonl.")
@click.option("--out", type=OUTPUT_PATH)
def export(merchant: str, file_format: str | None, out: Path | None) -> None:
    """The live catalog. A csv or xlsx export can be edited and imported again."""
    file_format = output_format(_FORMATS, out, file_format)
    site, owner = open_merchant(merchant)
    with output(out) as file:
        write_export(site, search.ProductFilters(merchant_id=owner.id), file, file_format)
