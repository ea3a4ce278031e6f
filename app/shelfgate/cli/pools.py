"""The `shelfgate stock` commands for the code pools that must be confirmed after a restore."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from shelfgate.cli.base import ROWS_FAILED
from shelfgate.cli.options import file_argument, json_option, merchant_option, open_merchant
from shelfgate.cli.stock import stock
from shelfgate.infra.accounts import COMMAND_LINE, merchants
from shelfgate.infra.db import Record
from shelfgate.infra.site import open_site
from shelfgate.pipeline.stock import commands
from shelfgate.sources.stock import pool_confirmation, struck_codes
from shelfgate.stock import pool_holds


@stock.command()
@json_option
def waiting_pools(as_json: bool) -> None:
    """List the pools that hand out no codes since a restore, until they are confirmed."""
    pools = open_site().db.fetch(pool_holds.listing)
    if as_json:
        columns = ("merchant", "sku_id", "unused", "locked")
        click.echo(json.dumps([{"sku": pool.code} | {name: getattr(pool, name) for name in columns} for pool in pools]))
    else:
        click.echo(format_pools(pools) or "No pool waits.")


@stock.command()
@file_argument
@merchant_option
@json_option
def strike_codes(file: Path, merchant: str, as_json: bool) -> None:
    """Take the codes in FILE, which were handed out since the backup, out of all the merchant's pools."""
    site, owner = open_merchant(merchant)
    with file.open("rb") as stream:
        report = struck_codes.strike_file(site, COMMAND_LINE, owner.id, stream)
    click.echo(json.dumps(asdict(report.counts) | {"unread_rows": report.unread_rows}) if as_json else report.summary)
    for warning in report.warnings:
        click.echo(warning, err=True)
    sys.exit(ROWS_FAILED if report.unread_rows else 0)


@stock.command()
@click.option("--merchant", metavar="CODE", help="Without it, --all covers every merchant.")
@click.option("--sku", "skus", multiple=True, metavar="CODE", help="Repeatable. Or the SKU's number, such as '#17'.")
@click.option("--all", "every_pool", is_flag=True, help="Every pool that waits.")
def confirm_pools(merchant: str | None, skus: Sequence[str], every_pool: bool) -> None:
    """Confirm that none of a pool's unused codes was handed out since the backup. It then hands out codes again."""
    if every_pool == bool(skus) or (skus and not merchant):
        raise click.UsageError("Give either --all, or --merchant and --sku.")
    site = open_site()
    with site.db.read() as conn:
        owner_id = merchants.named(conn, merchant).id if merchant else None
        sku_ids = {commands.target_named(conn, owner_id, name).id for name in skus} if owner_id and skus else None
    confirmed = pool_confirmation.confirm(site, COMMAND_LINE, owner_id, sku_ids)
    click.echo(f"Confirmed:\n{format_pools(confirmed)}" if confirmed else "No such pool waits.")


def format_pools(pools: Sequence[Record]) -> str:
    return "\n".join(
        f"  {pool.merchant} {pool.code or f'#{pool.sku_id}'}: {pool.unused:,} unused, {pool.locked:,} locked"
        for pool in pools
    )
