"""Prints a task's planned changes, or writes them as a sheet."""

import json
from itertools import islice
from typing import IO, Any

import click

from shelfgate.formats.cells import excerpt
from shelfgate.formats.writers.sheet import open_sheet
from shelfgate.infra.db import TaskRow
from shelfgate.infra.site import Site
from shelfgate.model.fields import column_name
from shelfgate.pipeline.changes import overlaps
from shelfgate.pipeline.impact import store
from shelfgate.pipeline.impact.kinds import change_counts

_SAMPLE_SIZE = 5


def print_samples(site: Site, task: TaskRow) -> None:
    """Print the first few changes of each kind, and the first few waiting changes that they overlap with."""
    with site.db.read() as conn:
        if waiting := overlaps.of_plan(conn, task):
            click.echo("\nChanges that wait for review:")
        for overlap in waiting[:_SAMPLE_SIZE]:
            click.echo(f"  {overlap.change.title}: {overlap.warning.message}")
        if len(waiting) > _SAMPLE_SIZE:
            click.echo(f"  and more: shelfgate task errors {task.public_id} --warnings")
        for group in change_counts(task.figures):
            click.echo(f"\n{group.text}:")
            for _, row in islice(store.table(conn, task.id, group.kind), _SAMPLE_SIZE):
                before, after = (excerpt(" ".join(_text(v).split())) or "(empty)" for v in (row.before, row.after))
                click.echo(f"  {row.sku or row.product}  {column_name(row.field)}: {before} -> {after}")
            if group.size > _SAMPLE_SIZE:
                click.echo(f"  and {group.size - _SAMPLE_SIZE:,} more: shelfgate task changes {task.public_id}")


def write_table(site: Site, task: TaskRow, out: IO[bytes], file_format: str, *, bom: bool) -> None:
    """Write all of a task's changes as a sheet."""
    with site.db.snapshot() as conn, open_sheet(out, file_format, "Changes", bom=bom) as sheet:
        sheet.header(("kind", "product", "sku", "field", "before", "after"), range(6))
        for group in change_counts(task.figures):
            for _, row in store.table(conn, task.id, group.kind):
                names = (group.kind.name.lower(), row.product, row.sku, column_name(row.field))
                sheet.row([*names, _text(row.before), _text(row.after)])


def _text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " | ".join(value)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
