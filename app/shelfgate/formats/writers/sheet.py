"""Writes rows to a CSV file or a workbook, one at a time."""

import codecs
import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from shelfgate.formats.cells import KEEP, escape_formula
from shelfgate.formats.limits import MAX_CELL
from shelfgate.formats.values.numbers import unambiguous_text

Value = str | int | Decimal | None

_XLSX_CELL = 32_767
# Characters that XML cannot hold, and underscores that would be read as the start of an `_xHHHH_` escape.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_TEXT_FORMAT = "@"


def _escape(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


class Sheet:
    typed_cells: bool

    def fits(self, text: str) -> bool:
        raise NotImplementedError

    def header(
        self, names: Sequence[str], text_columns: Collection[int] = (), widths: Mapping[int, int] | None = None
    ) -> None:
        """Write the header row. Only a workbook uses `text_columns` and `widths`."""
        self.row(names)

    def row(self, values: Sequence[Value], marked: Collection[int] = ()) -> None:
        """Write a row, highlighting the `marked` columns. A text too long for a cell is written as `[keep]`."""
        raise NotImplementedError


class CsvSheet(Sheet):
    typed_cells = False

    def __init__(self, out: IO[bytes], bom: bool) -> None:
        if bom:  # without it, Excel assumes the computer's legacy encoding
            out.write(codecs.BOM_UTF8)
        self._writer = csv.writer(codecs.getwriter("utf-8")(out, "replace"))

    def fits(self, text: str) -> bool:
        return len(escape_formula(text)) <= MAX_CELL

    def row(self, values: Sequence[Value], marked: Collection[int] = ()) -> None:
        self._writer.writerow(map(self._text, values))

    def _text(self, value: Value) -> Value:
        if isinstance(value, str):
            return escape_formula(value) if len(value) < MAX_CELL or self.fits(value) else KEEP
        return unambiguous_text(value) if isinstance(value, Decimal) else value


class XlsxSheet(Sheet):
    typed_cells = True

    def __init__(self, workbook: Any, title: str) -> None:
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.styles import PatternFill

        self.workbook = workbook
        self.worksheet = workbook.create_sheet(title)
        self._new_cell: Any = WriteOnlyCell
        self._mark = PatternFill("solid", start_color="FFFFC7CE")
        self._text_columns: Collection[int] = ()

    def fits(self, text: str) -> bool:
        # Excel counts UTF-16 units, and openpyxl cuts what is longer once escaped.
        return len(text) < _XLSX_CELL // 7 or len(_escape(text).encode("utf-16-le", "replace")) <= 2 * _XLSX_CELL

    def header(
        self, names: Sequence[str], text_columns: Collection[int] = (), widths: Mapping[int, int] | None = None
    ) -> None:
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

        for index, name in enumerate(names):
            column = self.worksheet.column_dimensions[get_column_letter(index + 1)]
            column.width = (widths or {}).get(index, min(max(len(name) + 4, 16), 40))
            if index in text_columns:  # so that a code typed there keeps its leading zeros
                column.number_format = _TEXT_FORMAT
        self.worksheet.freeze_panes = "A2"
        cells = [self._styled_cell(self._cell_value(name)) for name in names]
        for cell in cells:
            cell.font = Font(bold=True)
        self.worksheet.append(cells)
        self._text_columns = frozenset(text_columns)

    def row(self, values: Sequence[Value], marked: Collection[int] = ()) -> None:
        cells: list[Any] = []
        for index, value in enumerate(map(self._cell_value, values)):
            is_text = isinstance(value, str) and (index in self._text_columns or value[0] in "=#+-@")
            cell: Any = self._styled_cell(value) if is_text or index in marked else value
            if is_text:
                cell.number_format = _TEXT_FORMAT
            if index in marked:
                cell.fill = self._mark
            cells.append(cell)
        self.worksheet.append(cells)

    def _cell_value(self, value: Value) -> Value:
        if isinstance(value, str):
            return (_escape(value) if self.fits(value) else KEEP) or None
        if value is not None and (len(Decimal(value).as_tuple().digits) > 15 or abs(Decimal(value)) >= 10**15):
            return unambiguous_text(Decimal(value))  # more digits than a number cell keeps
        return value

    def _styled_cell(self, value: Value) -> Any:
        cell = self._new_cell(self.worksheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # openpyxl would make a formula of `=Best`, and an error of `#N/A`
        return cell


def _discard(workbook: Any) -> None:
    """Close and delete the temporary files of an unfinished workbook.

    openpyxl would keep them until the process ends, and print a traceback for each that it then cannot write.
    """
    for worksheet in workbook.worksheets:
        for stream in filter(None, (worksheet._rows, worksheet._writer)):
            with suppress(Exception):
                stream.close()
        if worksheet._writer:
            with suppress(FileNotFoundError):
                worksheet._writer.cleanup()


@contextmanager
def open_sheet(out: IO[bytes], format: str, title: str, *, bom: bool = True) -> Iterator[Sheet]:
    if format == "csv":
        yield CsvSheet(out, bom)
    elif format == "xlsx":
        from openpyxl import Workbook
        from openpyxl.writer.excel import ExcelWriter

        workbook = Workbook(write_only=True)
        try:
            yield XlsxSheet(workbook, title)
            # `workbook.save` would leave the archive open after a failed write.
            with ZipFile(out, "w", ZIP_DEFLATED) as archive:
                ExcelWriter(workbook, archive).save()
        except BaseException:
            _discard(workbook)
            raise
    else:
        raise ValueError(f"unknown format: {format}")
