"""Failed rows, corrected in the browser, go in again as a small sheet of their own."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from shelfgate import files
from shelfgate.accounts import Actor
from shelfgate.db import Record
from shelfgate.errors import Problem
from shelfgate.sheets import uploads
from shelfgate.site import Site
from shelfgate.supply import rows


class Cell(NamedTuple):
    column: int  # from 0
    header: str
    text: str
    is_read: bool
    is_bad: bool


def cells(reading: files.Reading, row: files.RawRow, problems: Iterable[Problem]) -> list[Cell]:
    """A raw row under its headers, with the cells that its errors point at."""
    bad = {i for p in problems if p.field and not p.is_warning for i in reading.columns_of(p.field)}
    texts = [*map(files.cell_text, row.cells), *[""] * len(reading.headers)]
    return [
        Cell(index, header, texts[index], bool(reading.fields_of(index)), index in bad)
        for index, header in enumerate(reading.headers)
    ]


def resend(
    site: Site,
    actor: Actor,
    task: Record,
    typed: Mapping[int, Mapping[int, str]],
    form_token: str,
    remark: str = "corrected",
    *,
    confirmed: bool = True,
) -> Record:
    """`typed` has the rows to send by item number, each with its cells by column index."""
    reading = files.Reading.model_validate(task.reading)
    raw = rows.load_raw(site.blobs, task, typed)
    sheet = io.BytesIO()
    corrected = ((_corrected(raw[item_no], typed[item_no], len(reading.headers)), ()) for item_no in sorted(typed))
    files.write_failed_rows(sheet, "csv", reading, corrected, task.category_code)
    sheet.seek(0)
    name = f"{PurePath(task.title).stem.removesuffix(f' ({remark})')} ({remark}).csv"
    upload = uploads.receive(site, actor, task.merchant_id, name, sheet, form_token)
    options = replace(uploads.options_of(task), choices=files.Choices())
    return uploads.start_import(site, actor, upload, options, confirmed=confirmed)


def _corrected(row: files.RawRow, typed: Mapping[int, str], width: int) -> files.RawRow:
    """A cell that was not retyped stays what it was: a number cell must not turn into text."""
    cells = [*row.cells, *[""] * (width - len(row.cells))]
    for index, text in typed.items():
        if 0 <= index < width and text.splitlines() != files.cell_text(cells[index]).splitlines():
            cells[index] = text
    return replace(row, cells=cells)
