"""`shelfgate verify`."""

import sys

import click

from shelfgate.infra.site import open_site
from shelfgate.ops.verify import run_checks


@click.command()
def verify() -> None:
    """Check the stored data against what Shelfgate promises. Exit status 1 if anything is wrong."""
    results = run_checks(open_site())
    for promise, faults in results.items():
        click.echo(f"{'FAIL' if faults else 'ok':<5}{promise}")
        for fault in faults:
            click.echo(f"       {fault}")
    sys.exit(1 if any(results.values()) else 0)
