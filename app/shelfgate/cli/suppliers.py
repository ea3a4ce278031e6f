"""`shelfgate supplier`."""

import sys

import click
from sqlalchemy import Connection

from shelfgate.cli.base import REFUSED, ROWS_FAILED, complain, main
from shelfgate.cli.options import json_option
from shelfgate.cli.task_progress import print_summary, wait_for
from shelfgate.errors import Problem, SupplierCode
from shelfgate.infra.accounts import COMMAND_LINE, merchants
from shelfgate.infra.db import SupplierRow, SupplierRunRow
from shelfgate.infra.site import Site, open_site
from shelfgate.pipeline import tasks
from shelfgate.pipeline.summary import summary
from shelfgate.sources.suppliers import registry, run_state, runs
from shelfgate.sources.suppliers.run_state import RunKind, RunStatus
from shelfgate.sources.suppliers.setup import shop_tables
from shelfgate.worker.suppliers import finish_run


@main.group()
def supplier() -> None:
    """Add a supplier, and run it."""


@supplier.command()
@click.argument("name")
@click.option("--merchant", required=True, metavar="CODE", help="An unknown merchant is created, as a trusted one.")
@click.option(
    "--sql-url",
    required=True,
    metavar="URL",
    envvar="SUPPLIER_SQL_URL",
    show_envvar=True,
    help="mysql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE. It is stored encrypted.",
)
def add(name: str, merchant: str, sql_url: str) -> None:
    """Add a trusted supplier that reads the tables pms_sku, pms_price and, if it is there, pms_brand."""
    site = open_site()

    def work(conn: Connection) -> SupplierRow:
        owner = merchants.find_or_add(conn, COMMAND_LINE, merchant)
        return registry.add(site, conn, COMMAND_LINE, name, owner.id, shop_tables(), sql_url, trusted=True)

    added = site.db.transact(work)
    click.echo(f"Added {added.name}. Read it now with: shelfgate supplier sync {added.name}")


@supplier.command()
@click.argument("name")
@click.option("--full", is_flag=True, help="Read everything, and take offline what is no longer listed.")
@json_option
def sync(name: str, full: bool, as_json: bool) -> None:
    """Fetch what has changed, and wait for the result. A run that is under way is finished instead.

    Exit status: 0 if no row failed, 3 if some did, 2 if the run failed or its list was not complete.
    """
    site = open_site()
    row = site.db.fetch(registry.get_by_name, name)
    run = _run_to_end(site, row, RunKind.FULL if full else RunKind.INCREMENTAL)
    if problem := Problem.from_json(run.problem) if run.problem else None:
        complain(problem)
    if questions := run_state.open_questions(row, run):
        for question in questions[1:]:
            complain(question.problem)
        click.echo(f"A feed's questions are answered in the console, at /admin/suppliers/named/{row.name}", err=True)
    if run.status != RunStatus.DONE or run.task_id is None:
        if not run.problem:
            complain(SupplierCode.SUPPLIER_RUN_CANCELLED.error(run=run.id))
        sys.exit(REFUSED)
    task = site.db.fetch(tasks.get, run.task_id)
    task = wait_for(site, task)
    unchanged = run.figures.get("unchanged", 0)
    print_summary(task, summary(task) | {"same_as_before": unchanged}, as_json)
    if not as_json and unchanged:
        click.echo(f"  {unchanged:>7,} more rows were the same as the last time.")
    problem_code = problem and problem.code
    was_emptied = problem_code is SupplierCode.SUPPLIER_LISTS_NOTHING and row.listed_count
    if was_emptied or problem_code is SupplierCode.SUPPLIER_LIST_CUT_SHORT:
        sys.exit(REFUSED)
    sys.exit(ROWS_FAILED if task.failed_count else 0)


def _run_to_end(site: Site, row: SupplierRow, kind: RunKind) -> SupplierRunRow:
    """Start a run and finish it. A run that is already active is finished first, and counts if it covers `kind`."""

    def begin(conn: Connection) -> tuple[SupplierRunRow, bool]:
        registry.get(conn, row.id, lock=True)
        active = run_state.active_list_run(conn, row.id)
        return (active, False) if active else (runs.start(conn, row, kind, COMMAND_LINE), True)

    while True:
        run, is_own = site.db.transact(begin)
        if not is_own:
            click.echo(f"Run {run.id} is under way; waiting for it.", err=True)
        run = finish_run(site, run.id)
        if is_own or (run.status == RunStatus.DONE and run.task_id and run.kind in (kind, RunKind.FULL)):
            return run
