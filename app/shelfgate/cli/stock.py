"""`shelfgate stock`."""

import json
import secrets
import sys
from pathlib import Path
from typing import Any

import click

from shelfgate.cli.base import ROWS_FAILED, complain, main
from shelfgate.cli.options import file_argument, json_option, merchant_option, open_merchant
from shelfgate.cli.task_progress import print_summary, summary_line, wait_for
from shelfgate.errors import Refusal
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import TaskRow
from shelfgate.infra.site import Site
from shelfgate.pipeline import tasks
from shelfgate.pipeline.stock import commands
from shelfgate.pipeline.stock.commands import StockSku
from shelfgate.pipeline.summary import summary
from shelfgate.sources.stock import code_files, pools, single_command, stock_files
from shelfgate.sources.stock.repeated_rows import Repeats
from shelfgate.stock import stores
from shelfgate.stock.movements import Operation

_HELP = {
    Operation.SET: "Say how many are there. The first time, this initialises the stock.",
    Operation.RESTOCK: "Add what has come in.",
    Operation.ADJUST: "Correct the stock by a difference, with a reason. A large one waits for review.",
    Operation.LOCK: "Hold stock for an order.",
    Operation.UNLOCK: "Release what was locked.",
    Operation.CONSUME: "Take what was locked out of the stock. From a pool, this prints the codes.",
}

sku_option = click.option("--sku", required=True, metavar="CODE", help="Or the SKU's number, such as '#17'.")
optional_id_option = click.option(
    "--operation-id", metavar="ID", default=lambda: secrets.token_hex(16), help="A repeated id changes nothing."
)


@main.group()
def stock() -> None:
    """Count, restock, lock and consume stock, and fill pools of codes."""


def _add_command(operation: Operation) -> None:
    @stock.command(operation.value, help=_HELP[operation])
    @merchant_option
    @sku_option
    @click.option("--quantity", required=True, metavar="N", help="With dates, for each of them.")
    @click.option("--operation-id", required=True, metavar="ID", help="A repeated id changes nothing.")
    @click.option("--store", default="", metavar="CODE", help="For stock by store.")
    @click.option("--date", default="", metavar="DAY", help="For stock by date, such as 2027-04-30.")
    @click.option("--until", default="", metavar="DAY", help="The last date of a range.")
    @click.option("--reason", default="", metavar="TEXT")
    @json_option
    def run(merchant: str, as_json: bool, direct: bool = False, **cells: Any) -> None:
        command = commands.read(cells | {"operation": operation, "direct": "yes" * direct})
        site, owner = open_merchant(merchant)
        answer = single_command.send(site, COMMAND_LINE, owner.id, command)
        result = single_command.answer_json(site, COMMAND_LINE, answer)
        if as_json:
            click.echo(json.dumps(result))
        else:
            click.echo(summary_line(answer.task, result))
            if balance := answer.balance:
                figures = f"{balance.on_hand:,} on hand, {balance.locked:,} locked, {balance.available:,} available"
                click.echo(f"{figures}, {balance.shortfall:,} short" if balance.shortfall else figures)
            for code in result["codes"] or ():
                click.echo(code)
        if answer.problem:
            complain(answer.problem)
        sys.exit(ROWS_FAILED if answer.outcome == "failed" else 0)

    if operation == Operation.CONSUME:
        click.option("--direct", is_flag=True, help="No lock came before: take it from what is available.")(run)


for _operation in Operation:
    _add_command(_operation)


@stock.command("import")
@file_argument
@merchant_option
@click.option(
    "--operation-id", metavar="ID", help="Names the delivery: a repeated id changes nothing, a new one applies."
)
@click.option("--repeats", type=click.Choice(["skip", "apply"]), help="For the rows that an earlier file has sent.")
@json_option
def import_file(file: Path, merchant: str, operation_id: str | None, repeats: str | None, as_json: bool) -> None:
    """Carry out a sheet of commands, with the columns sku, operation and quantity."""
    site, owner = open_merchant(merchant)
    choice = Repeats(repeats or (Repeats.ASK if operation_id is None else Repeats.APPLY))
    operation_id = secrets.token_hex(16) if operation_id is None else operation_id
    with file.open("rb") as stream:
        task = stock_files.start(site, COMMAND_LINE, owner.id, file.name, stream, operation_id, choice)
    _wait_and_report(site, task, as_json)


@stock.command("import-codes")
@file_argument
@merchant_option
@sku_option
@optional_id_option
@json_option
def import_codes(file: Path, merchant: str, sku: str, operation_id: str, as_json: bool) -> None:
    """Add the codes of a CSV, text or xlsx file to a SKU's pool."""
    site, target = _open_sku(merchant, sku)
    with file.open("rb") as stream:
        task = code_files.start(site, COMMAND_LINE, target, file.name, stream, operation_id)
    _wait_and_report(site, task, as_json)


@stock.command("generate-codes")
@merchant_option
@sku_option
@click.option("--quantity", required=True, type=int, metavar="N")
@click.option("--prefix", default="", help="Letters and digits to begin each code with.")
@optional_id_option
@json_option
def generate_codes(merchant: str, sku: str, quantity: int, prefix: str, operation_id: str, as_json: bool) -> None:
    """Add random codes to a SKU's pool. Run again with the same id, it goes on where it stopped."""
    site, target = _open_sku(merchant, sku)
    _wait_and_report(site, pools.generate(site, COMMAND_LINE, target, quantity, operation_id, prefix), as_json)


@stock.command("add-store")
@click.argument("code")
@merchant_option
@click.option("--name", default="")
def add_store(code: str, merchant: str, name: str) -> None:
    """Add a store, or rename one."""
    site, owner = open_merchant(merchant)
    click.echo(site.db.transact(stores.save, COMMAND_LINE, owner.id, code, name))


def _open_sku(merchant: str, sku: str) -> tuple[Site, StockSku]:
    site, owner = open_merchant(merchant)
    return site, site.db.fetch(commands.target_named, owner.id, sku)


def _wait_and_report(site: Site, task: TaskRow, as_json: bool) -> None:
    task = wait_for(site, task)
    if problem := tasks.refusal_of(task):
        raise Refusal(problem)
    print_summary(task, summary(task), as_json)
    sys.exit(ROWS_FAILED if task.failed_count else 0)
