"""`shelfgate export`."""

import sys
from pathlib import Path

import click

from shelfgate.channels import search
from shelfgate.cli.base import output
from shelfgate.infra.accounts import merchants
from shelfgate.infra.site import open_site
from shelfgate.ops.downloads.exports import write_export

_FORMATS = ("jsonl", "csv", "xlsx")


@click.command()
@click.option("--merchant", required=True, metavar="CODE")
@click.option("--format", "file_format", type=click.Choice(_FORMATS), help="Default: as --out is named, else jsonl.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path))
def export(merchant: str, file_format: str | None, out: Path | None) -> None:
    """The live catalog. A csv or xlsx export can be edited and imported again."""
    suffix = out.suffix.lower().lstrip(".") if out else ""
    file_format = file_format or (suffix if suffix in _FORMATS else "jsonl")
    if file_format == "xlsx" and out is None and sys.stdout.isatty():
        raise click.UsageError("A workbook needs --out FILE.")
    site = open_site()
    with site.db.read() as conn:
        owner = merchants.named(conn, merchant)
    with output(out) as file:
        write_export(site, search.ProductFilters(merchant_id=owner.id), file, file_format)
