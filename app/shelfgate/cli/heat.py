"""`shelfgate heat`."""

import json
import sys
from pathlib import Path

import click

from shelfgate.cli.base import ROWS_FAILED
from shelfgate.cli.task_progress import json_option
from shelfgate.infra.accounts import COMMAND_LINE, merchants
from shelfgate.infra.site import open_site
from shelfgate.sources.sheets.heat import import_heat


@click.group()
def heat() -> None:
    """Tell the risk score which products matter most."""


@heat.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--merchant", "code", required=True, metavar="CODE")
@json_option
def import_file(file: Path, code: str, as_json: bool) -> None:
    """Read a sheet with the columns heat (0 to 100) and product or sku."""
    site = open_site()
    with site.db.read() as conn:
        merchant = merchants.named(conn, code)
    report = import_heat(site, COMMAND_LINE, merchant, file)
    for row_no, problem in report.problems:
        click.echo(f"Row {row_no}: {problem.code.name}: {problem.message}", err=True)
    if as_json:
        click.echo(json.dumps({"updated": report.updated, "failed": report.failed}))
    else:
        click.echo(f"Products updated: {report.updated:,}. Rows failed: {report.failed:,}.")
    if report.failed:
        sys.exit(ROWS_FAILED)
