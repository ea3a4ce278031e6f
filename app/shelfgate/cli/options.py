"""Options and arguments that several commands share, and how their values are resolved."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import click

from shelfgate.infra.accounts import merchants
from shelfgate.infra.db import MerchantRow
from shelfgate.infra.site import Site, open_site

Format = TypeVar("Format", bound=str)

OUTPUT_PATH = click.Path(dir_okay=False, path_type=Path)
file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else on standard output.")
merchant_option = click.option("--merchant", required=True, metavar="CODE")


def open_merchant(code: str) -> tuple[Site, MerchantRow]:
    site = open_site()
    return site, site.db.fetch(merchants.named, code)


def output_format(formats: Sequence[Format], out: Path | None, requested: Format | None = None) -> Format:
    """Return the requested format, else the one that the suffix of `out` names, else the first of `formats`."""
    if requested == "xlsx" and out is None and sys.stdout.isatty():
        raise click.UsageError("A workbook needs --out FILE.")
    return requested or next((name for name in formats if out and out.suffix.lower() == f".{name}"), formats[0])
