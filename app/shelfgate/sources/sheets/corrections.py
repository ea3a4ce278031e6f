"""Failed rows as a sheet to correct: downloaded, or corrected in the browser and sent as a task of their own."""

import hashlib
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from sqlalchemy import Connection, select

from shelfgate import formats
from shelfgate.errors import CategoryCode, Problem, RowCode
from shelfgate.formats import shifted
from shelfgate.formats.cells import KEEP, resize
from shelfgate.formats.fields import field_named, known_fields
from shelfgate.formats.stamps import CORRECTS, Correction
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import TaskRow
from shelfgate.infra.db.tables import validation_result
from shelfgate.infra.site import Site
from shelfgate.pipeline import figures, raw_rows
from shelfgate.sources.sheets import uploads

TypedCells = Mapping[int, str]  # a row's retyped cells, by column from 0; its extra cells follow the last column
# The errors whose field needs a value, and so a column.
_LACKS_VALUE = figures.FAULTS[figures.MISSING] | {
    code.name for code in (RowCode.SKU_MISSING, CategoryCode.BUYER_INPUT_NEEDED, CategoryCode.COORDINATE_ALONE)
}


class CorrectionCell(NamedTuple):
    column: int  # from 0
    header: str | None  # None for an extra cell
    text: str
    is_read: bool
    is_bad: bool


@dataclass(frozen=True)
class FailedRows:
    """The columns in which a task's failed rows are corrected: the file's own, and those that the rows lack."""

    task: TaskRow
    first_reading: formats.Reading
    reading: formats.Reading

    @classmethod
    def of(cls, site: Site, conn: Connection, task: TaskRow) -> "FailedRows":
        first, result = formats.Reading.model_validate(task.reading), validation_result.c
        lacking = select(result.field).where(result.task_id == task.id, result.code.in_(_LACKS_VALUE))
        names = conn.scalars(lacking.distinct()).all()
        return cls(task, first, _add_columns(first, names, raw_rows.task_context(site, conn, task)))

    def load(self, site: Site, item_nos: Iterable[int]) -> dict[int, formats.RawRow]:
        """Load the rows by item number, with a cell in each column."""
        stored = raw_rows.load_raw(site.blobs, self.task, item_nos)
        return {item_no: self._with_added_cells(row) for item_no, row in stored.items()}

    def with_correction(self, item_no: int, row: formats.RawRow, sheet_id: str) -> formats.RawRow:
        """Add a `Correction` to the row's context, which tells its import which failed row it corrects."""
        earlier = Correction.of(row)
        first_task = earlier.first_task if earlier else self.task.public_id
        mark = Correction(self.task.public_id, item_no, first_task, sheet_id)
        return replace(row, context=(row.context or {}) | {CORRECTS: list(mark)})

    def _with_added_cells(self, row: formats.RawRow) -> formats.RawRow:
        """Append a cell that changes nothing for each column that was added to the file's own."""
        width, context = len(self.first_reading.headers), row.context
        added = [KEEP if self.first_reading.choices.empty_clears else ""] * (len(self.reading.headers) - width)
        if extra := shifted.extra_cells(row):
            context = ({shifted.FILE_WIDTH: width} if added else {}) | (context or {}) | {shifted.EXTRA_CELLS: extra}
        return replace(row, cells=resize(row.cells, width) + added, context=context)


def cells(reading: formats.Reading, row: formats.RawRow, problems: Iterable[Problem]) -> list[CorrectionCell]:
    """Return a raw row's cells and then its extra cells, marking those that its errors point at."""
    bad = reading.error_columns(problems)
    texts = [*map(formats.cell_text, row.cells), *[""] * len(reading.headers)]
    found = [
        CorrectionCell(index, header, texts[index], reading.is_read(index), index in bad)
        for index, header in enumerate(reading.headers)
    ]
    extra = enumerate(shifted.extra_cells(row), len(found))
    return found + [CorrectionCell(index, None, text, False, True) for index, text in extra]


def changed_cells(row: formats.RawRow, typed: TypedCells) -> dict[int, str]:
    """Return the typed cells that differ from the row's. Line ends are ignored, since browsers change them."""
    texts = _texts(row)
    return {i: text for i, text in typed.items() if 0 <= i < len(texts) and text.splitlines() != texts[i].splitlines()}


def join_cells(row: formats.RawRow, typed: TypedCells, column: int) -> dict[int, str]:
    """Join the cell in `column` of a shifted row with the next one, and return all the changed cells."""
    texts = {index: typed.get(index, text) for index, text in enumerate(_texts(row))}
    moving = [index for index in texts if index not in shifted.added_columns(row)]
    if not (shifted.extra_cells(row) and column in moving[:-1]):
        return dict(typed)
    separator = (row.context or {}).get(shifted.SEPARATOR, ",")
    moved = shifted.join([texts[index] for index in moving], moving.index(column), separator)
    return changed_cells(row, texts | dict(zip(moving, [*moved, ""], strict=True)))


def resend(
    site: Site,
    actor: Actor,
    task: TaskRow,
    typed: Mapping[int, TypedCells],
    form_token: str,
    remark: str = "corrected",
    *,
    confirmed: bool = True,
) -> TaskRow:
    """Send rows again as a new task. `typed` has each row's retyped cells, by item number."""
    with site.db.read() as conn:
        failed = FailedRows.of(site, conn, task)
    raw = failed.load(site, typed)
    # The same form sent twice must make the same file, so that it counts as one upload.
    sheet_id = hashlib.blake2b(f"{actor.name}|{form_token}".encode(errors="replace"), digest_size=6).hexdigest()
    corrected = ((failed.with_correction(n, _apply_corrections(raw[n], typed[n]), sheet_id), ()) for n in sorted(typed))
    extra_columns = max((len(shifted.extra_cells(row)) for row in raw.values()), default=0)
    sheet = io.BytesIO()
    formats.write_failed_rows(sheet, "csv", failed.reading, corrected, task.category_code, extra_columns)
    sheet.seek(0)
    name = f"{PurePath(task.title).stem.removesuffix(f' ({remark})')} ({remark}).csv"
    upload = uploads.receive(site, actor, task.merchant_id, name, sheet, form_token)
    options = replace(uploads.options_of(task), choices=formats.Choices(), keeps_waiting=True)
    return uploads.start_import(site, actor, upload, options, confirmed=confirmed)


def _add_columns(reading: formats.Reading, names: Iterable[str], context: formats.Context) -> formats.Reading:
    """Append a column to the reading for each of the named fields that has none."""
    fields, headers, mapped_fields = known_fields(context), list(reading.headers), list(reading.fields)
    in_categories = {name for own in reading.category_fields.values() for mapped in own.values() for name in mapped}
    for name in sorted(set(names) - in_categories):
        if field_named(name, fields) and not reading.columns_of(name):
            headers.append(f"{name} (#{len(headers) + 1})" if name in headers else name)
            mapped_fields.append([name])
    unknown = [None] * (len(headers) - len(reading.headers))
    notations = {"marks": reading.marks + unknown, "orders": reading.orders + unknown}
    return reading.model_copy(update={"headers": headers, "fields": mapped_fields, **notations})


def _texts(row: formats.RawRow) -> list[str]:
    return [*map(formats.cell_text, row.cells), *shifted.extra_cells(row)]


def _apply_corrections(row: formats.RawRow, typed: TypedCells) -> formats.RawRow:
    """Apply the retyped cells to a row. The others keep their type, so a number cell does not become text."""
    width, changed, extra = len(row.cells), changed_cells(row, typed), shifted.extra_cells(row)
    cells = [changed.get(index, cell) for index, cell in enumerate([*row.cells, *extra])]
    context = (row.context or {}) | {shifted.EXTRA_CELLS: cells[width:]} if extra else row.context
    return replace(row, cells=cells[:width], context=context)
