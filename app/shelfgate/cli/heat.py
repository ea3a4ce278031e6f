"""`shelfgate heat`."""

import json
import sys
from pathlib import Path

import click

from shelfgate.cli.base import ROWS_FAILED, main
from shelfgate.cli.options import file_argument, json_option, merchant_option, open_merchant
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.sources.sheets.heat import import_heat


@main.group()
def heat() -> None:
    """Tell the risk score which products matter most."""


@heat.command("import")
@file_argument
@merchant_option
@json_option
def import_file(file: Path, merchant: str, as_json: bool) -> None:
    """Read a sheet with the columns heat (0 to 100) and product or sku."""
    site, owner = open_merchant(merchant)
    report = import_heat(site, COMMAND_LINE, owner, file)
    for row_no, problem in report.problems:
        click.echo(f"Row {row_no}: {problem.code.name}: {problem.message}", err=True)
    if as_json:
        click.echo(json.dumps({"updated": report.updated, "failed": report.failed}))
    else:
        click.echo(f"Products updated: {report.updated:,}. Rows failed: {report.failed:,}.")
    sys.exit(ROWS_FAILED if report.failed else 0)
