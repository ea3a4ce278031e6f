"""`shelfgate backup` and `shelfgate restore`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from shelfgate.settings import load_settings
from shelfgate.site import unmigrated_site

if TYPE_CHECKING:
    from shelfgate.backup import Manifest


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--no-keys", is_flag=True, help="Leave out the secret key and the data key, which you keep elsewhere.")
def backup(file: Path, no_keys: bool) -> None:
    """Write the database, the stored files and the keys into FILE. The site may go on working."""
    from shelfgate.backup import make

    manifest = make(unmigrated_site(load_settings()), file, with_keys=not no_keys)
    click.echo(f"Saved {_contents(manifest)} in {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Restore FILE into the empty site that the settings name, whatever its database and its store of files."""
    from shelfgate.backup import restore

    manifest = restore(load_settings(), file)
    click.echo(f"Restored {_contents(manifest)}, as they were at {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC.")


def _contents(manifest: "Manifest") -> str:
    return f"{manifest.rows:,} rows, {len(manifest.blobs):,} files and {len(manifest.keys)} keys"
