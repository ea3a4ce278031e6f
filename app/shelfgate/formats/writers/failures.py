"""The error report, and the sheet of failed rows that is corrected and uploaded again."""

from collections.abc import Iterable, Sequence
from typing import IO

from shelfgate.errors import Problem
from shelfgate.formats.cells import Cell, cell_text, excerpt, loses_digits, number_of, resize
from shelfgate.formats.fields import CORE
from shelfgate.formats.shifted import extra_cells
from shelfgate.formats.stamps import EXTRA_HEADER, REASON_HEADER, Origin, context_text
from shelfgate.formats.types import RawRow, Reading
from shelfgate.formats.values.numbers import unambiguous_text
from shelfgate.formats.writers.sheet import Sheet, Value, open_sheet
from shelfgate.formats.writers.template import TEXT_KINDS
from shelfgate.i18n import _

_REPORT_HEADERS = ("row_no", "object_key", "field", "error_code", "error_message", "suggestion")
_CODES = {name for name, field in CORE.items() if field.kind in TEXT_KINDS}
_MAX_MESSAGE = 4000


def write_report(out: IO[bytes], format: str, lines: Iterable[tuple[int, str, Problem]], *, bom: bool = True) -> None:
    with open_sheet(out, format, _("Errors"), bom=bom) as sheet:
        sheet.header(_REPORT_HEADERS, widths={0: 9, 3: 26, 4: 80, 5: 80})
        for row_no, key, problem in lines:
            key, message = excerpt(key, _MAX_MESSAGE), excerpt(problem.message, _MAX_MESSAGE)
            sheet.row([row_no, key, problem.field, problem.code.name, message, problem.remedy])


def write_failed_rows(
    out: IO[bytes],
    format: str,
    reading: Reading,
    rows: Iterable[tuple[RawRow, Sequence[Problem]]],
    category: str | None = None,
    extra_columns: int = 0,
) -> None:
    """Write failed rows under their own headers. `extra_columns` is the most extra cells that one of them has."""
    width = len(reading.headers)
    codes = [index for index in range(width) if _CODES.intersection(reading.fields_of(index))]
    with open_sheet(out, format, _("Failed rows")) as sheet:
        origin = _origin(reading, category).header()
        extra_headers = [f"{EXTRA_HEADER}{number}" for number in range(1, extra_columns + 1)]
        headers = [*reading.headers, *extra_headers, REASON_HEADER, origin]
        sheet.header(headers, codes, widths={width + extra_columns: 90})
        for raw, problems in rows:
            extra = extra_cells(raw)
            cells = resize(raw.cells, width) + resize(extra, extra_columns)
            values = [_value(cell, index in codes, sheet) for index, cell in enumerate(cells)]
            reasons = [_("Row %(row)s:", row=raw.row_no), *(f"{p.message} {p.remedy}" for p in problems)]
            if not all(sheet.fits(value) for value in values if isinstance(value, str)):
                reasons.append(_("[keep] stands for a text too long for a cell; the CSV download has it."))
            marked = reading.error_columns(problems)
            marked.update(range(width, width + min(len(extra), extra_columns)))
            sheet.row([*values, excerpt(" ".join(reasons), _MAX_MESSAGE), context_text(raw.context)], marked)


def _origin(reading: Reading, category: str | None) -> Origin:
    def by_header(notations: list[str | None]) -> dict[str, str]:
        return {header: found for header, found in zip(reading.headers, notations, strict=False) if found}

    # The original file's encoding, separator, sheet and header row do not apply to this one.
    packing = dict.fromkeys(("encoding", "separator", "sheet", "header_row"))
    choices = reading.choices.model_copy(update={**packing, "dialect": reading.dialect, "mapping": reading.mapping})
    notations = {"marks": by_header(reading.marks), "orders": by_header(reading.orders)}
    return Origin.model_validate({"choices": choices, "category": category, **notations})


def _value(cell: Cell, is_code: bool, sheet: Sheet) -> Value:
    text, number = cell_text(cell), number_of(cell)
    if is_code:
        return "'" + text if not sheet.typed_cells and text.isdigit() and loses_digits(text) else text
    if number is None or (isinstance(cell, dict) and "text" in cell):
        return text
    return f"{unambiguous_text(number)} {cell['symbol']}" if isinstance(cell, dict) else number
