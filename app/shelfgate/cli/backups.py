"""`shelfgate backup` and `shelfgate restore`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from shelfgate.cli.base import main
from shelfgate.cli.options import OUTPUT_PATH, file_argument
from shelfgate.cli.pools import format_pools
from shelfgate.infra.db import restores
from shelfgate.infra.settings import load_settings
from shelfgate.infra.site import open_site, unmigrated_site
from shelfgate.stock import pool_holds

if TYPE_CHECKING:
    from shelfgate.ops.backup import Manifest


@main.command()
@click.argument("file", type=OUTPUT_PATH)
@click.option("--no-keys", is_flag=True, help="Leave out the secret key and the data key, which you keep elsewhere.")
def backup(file: Path, no_keys: bool) -> None:
    """Write the database, the stored files and the keys into FILE. The site may go on working."""
    from shelfgate.ops.backup import make

    manifest = make(unmigrated_site(load_settings()), file, with_keys=not no_keys)
    click.echo(f"Saved {_describe_contents(manifest)} in {file}.")


@main.command()
@file_argument
def restore(file: Path) -> None:
    """Restore FILE into the empty site that the settings name, whatever its database and its store of files."""
    from shelfgate.ops.backup import restore

    manifest = restore(load_settings(), file)
    click.echo(f"Restored {_describe_contents(manifest)}, as they were at {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC.")
    site = open_site()
    with site.db.read() as conn:
        floor, pools = restores.id_floor(conn), pool_holds.listing(conn)
    click.echo(f"The site's files are in {site.blobs}. It touches nothing else in that store.")
    click.echo(f"New ids, versions and event positions begin above {floor}, so that none is given out twice.")
    click.echo("Systems that copy the catalog may hold changes made after the backup, and should read it again.")
    if pools:
        click.echo(f"\nThese pools hand out no codes until they are confirmed:\n{format_pools(pools)}")
        click.echo("Strike the codes that buyers have received since the backup, and confirm, from Home or with:")
        click.echo("  shelfgate stock strike-codes FILE --merchant CODE\n  shelfgate stock confirm-pools --all")


def _describe_contents(manifest: "Manifest") -> str:
    return f"{manifest.rows:,} rows, {len(manifest.blobs):,} files and {len(manifest.keys)} keys"
