"""`shelfgate explain`."""

import difflib

import click

from shelfgate.errors.problem import all_codes


@click.command()
@click.argument("code", required=False)
def explain(code: str | None) -> None:
    """Say what an error code means and what to do about it. Without one, list them all."""
    problems = {member.name: member.error() for member in all_codes()}
    if code is None:
        for name, problem in sorted(problems.items()):
            click.echo(f"{name:<32}{problem.code.layer:<13}{problem.title}")
    elif match := problems.get(code.upper()):
        click.echo(f"{match.title}\n{match.remedy_with_option}")
    else:
        similar = difflib.get_close_matches(code.upper(), problems)
        hint = f" Close to it: {', '.join(similar)}." if similar else ""
        raise click.UsageError(f"There is no code {code}.{hint}")
