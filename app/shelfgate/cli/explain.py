"""`shelfgate explain`."""

import difflib

import click

from shelfgate.errors.problem import all_codes


@click.command()
@click.argument("code", required=False)
def explain(code: str | None) -> None:
    """Say what an error code means and what to do about it. Without one, list them all."""
    problems = {known.name: known.error() for known in all_codes()}
    if code is None:
        for name, problem in sorted(problems.items()):
            click.echo(f"{name:<32}{problem.code.layer:<13}{problem.title}")
    elif found := problems.get(code.upper()):
        click.echo(f"{found.title}\n{found.remedy_with_option}")
    else:
        near = difflib.get_close_matches(code.upper(), problems)
        raise click.UsageError(f"There is no code {code}." + (f" Close to it: {', '.join(near)}." if near else ""))
