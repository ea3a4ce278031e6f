"""OpenDocument spreadsheets, streamed. A repeated cell is expanded only if it holds something."""

import html
import re
from datetime import datetime
from decimal import Decimal
from itertools import islice

from shelfgate.errors import FileCode
from shelfgate.formats import limits
from shelfgate.formats.cells import NO_VALUE, Cell, is_blank, is_error, round_half_up
from shelfgate.formats.containers.archive import Archive
from shelfgate.formats.containers.base import Container, Lines, SheetLine, limit_expansion, put_cell
from shelfgate.formats.containers.hyperlinks import LinkFormulas, with_link
from shelfgate.formats.containers.number_formats import NumberFormat, date_cell, number_cell
from shelfgate.formats.containers.xml_stream import Handler, parse_part
from shelfgate.formats.values.currency import currencies_of

_CONTENT = "content.xml"
_MANIFEST = "META-INF/manifest.xml"
_NAME = re.compile(rb""":name=(?:"([^"]*)"|'([^']*)')""")
_FILLED_ROW = re.compile(rb"</text:p></table:table-cell>(?:<table:table-cell[^<>]*/>)*</table:table-row>")
_CELLS = ("table-cell", "covered-table-cell")
_NON_CELL_ELEMENTS = ("annotation", "frame", "shapes", "custom-shape")  # their text is not the cell's

_RepeatedLine = tuple[SheetLine, int]


class OdsWorkbook(Container):
    kind = "ods"

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        if _MANIFEST in archive and any(archive.tags(_MANIFEST, b":encryption-data")):
            raise FileCode.FILE_PASSWORD.refusal()
        if "mimetype" in archive and b"spreadsheet" not in next(archive.chunks("mimetype"), b"spreadsheet"):
            raise FileCode.FILE_UNSUPPORTED.refusal(format="OpenDocument")
        names = (_NAME.search(tag) for tag in islice(archive.tags(_CONTENT, b"<table:table "), 1000))
        self.sheets = tuple(
            html.unescape((name[1] or name[2] or b"").decode(errors="replace")) for name in names if name
        ) or ("",)

    def rows_at_least(self, sheet: str) -> int:
        return self._archive.count(_CONTENT, _FILLED_ROW) if len(self.sheets) == 1 else 0

    def lines(self, sheet: str) -> Lines:
        return limit_expansion(self._lines(sheet), self._archive.file_size)

    def _lines(self, sheet: str) -> Lines:
        count, handler = 0, _TableHandler(self.sheets.index(sheet))
        for row in parse_part(self._archive.chunks(_CONTENT, 16 * 1024), handler):
            if row is None:
                return
            line, repeats = row
            count += repeats
            if count > limits.MAX_ROWS + 1000:  # leaves room for the rows above the data
                raise limits.too_many_rows()
            for offset in range(repeats):
                yield line._replace(row_no=line.row_no + offset, cells=list(line.cells))


class _TableHandler(Handler[_RepeatedLine | None]):
    """Produces each row of one sheet with its repeat count, and None at the sheet's end."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self._to_skip = index + 1
        self._non_cell_depth = 0
        self._row_no, self._repeats = 1, 1
        self._column = self._size = self._paragraphs = self._in_text = 0
        self._cells: list[Cell] = []
        self._cell: dict[str, str] = {}
        self._text = self._link = ""
        self._links = LinkFormulas()
        self._hidden = False
        self._collapsed: list[bool] = []  # for each open group of rows
        self._merged: dict[int, tuple[int, Cell]] = {}  # by column: the last row, and the value

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        name = self.local[name]
        if name in _NON_CELL_ELEMENTS:
            self._non_cell_depth += 1
        elif name == "table" and not self._non_cell_depth:
            self._to_skip -= 1
        elif not self._non_cell_depth and not self._to_skip:
            self._open(name, attributes)

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        if name in _CELLS:
            self._cell, self._text, self._link, self._paragraphs = attributes, "", "", 0
        elif name == "a":
            self._link = self._link or attributes.get("xlink:href", "")
        elif name == "table-row":
            self._repeats = _count(attributes, "table:number-rows-repeated")
            self._cells, self._column, self._size = [], 0, 0
            self._hidden = attributes.get("table:visibility", "visible") != "visible" or any(self._collapsed)
        elif name == "table-row-group":
            self._collapsed.append(attributes.get("table:display") == "false")
        elif name == "p":
            self._in_text += 1
            self._paragraphs += 1
            self.text("\n" if self._paragraphs > 1 else "")
        elif name == "s":
            self.text(" " * min(_count(attributes, "text:c"), limits.MAX_CELL + 1))
        elif name in ("tab", "line-break"):
            self.text("\t" if name == "tab" else "\n")

    def text(self, data: str) -> None:
        if self._in_text and not self._non_cell_depth:
            self._text += data
            if len(self._text) > limits.MAX_CELL:
                raise limits.cell_too_long(self._row_no)

    def end(self, name: str) -> None:
        self.depth -= 1
        name = self.local[name]
        if name in _NON_CELL_ELEMENTS:
            self._non_cell_depth -= 1
        elif self._non_cell_depth or self._to_skip:
            return
        elif name == "p":
            self._in_text -= 1
        elif name in _CELLS:
            self._put("" if name == "covered-table-cell" else self._value())
        elif name == "table-row":
            self._end_row()
        elif name == "table-row-group":
            self._collapsed.pop()
        elif name == "table":
            self.results.append(None)
            self._to_skip = -1

    def _put(self, value: Cell) -> None:
        repeats = _count(self._cell, "table:number-columns-repeated")
        if not is_blank(value):
            if self._link:
                value = with_link(value, self._link)
            else:
                self._links.add(self._cell.get("table:formula", ""), self._row_no, self._column)
            if self._column + repeats > limits.MAX_COLUMNS:
                raise limits.too_many_columns(self._row_no)
            self._size += len(self._text) * repeats
            if self._size > limits.MAX_ROW:
                raise limits.row_too_long(self._row_no)
            self._cells += [""] * (self._column - len(self._cells)) + [value] * repeats
            if (rows := _count(self._cell, "table:number-rows-spanned")) > 1:
                self._merged[self._column] = (self._row_no + rows - 1, value)
        self._column += repeats

    def _end_row(self) -> None:
        if cells := self._cells:
            if self._row_no >= 2**31:
                raise limits.too_many_rows()
            self._links.finish_row(self._row_no, cells)
            for column, (last_row, value) in self._merged.items():
                if last_row >= self._row_no:
                    put_cell(cells, column, value)
            self.results.append((SheetLine(self._row_no, cells, hidden=self._hidden), self._repeats))
        self._row_no += self._repeats

    def _value(self) -> Cell:
        cell, text = self._cell, self._text
        kind = cell.get("office:value-type")
        if cell.get("calcext:value-type") == "error" or is_error(text):
            return text if is_error(text) else "#ERROR!"
        if kind in ("float", "currency", "percentage") and "office:value" in cell:
            value = float(cell["office:value"])
            return number_cell(value, self._format(kind, value))
        if kind == "date" and "office:date-value" in cell:
            return date_cell(datetime.fromisoformat(cell["office:date-value"]).replace(tzinfo=None))
        if kind == "boolean":
            return cell.get("office:boolean-value", text).upper()
        if "table:formula" in cell and kind != "string" and not self._paragraphs:
            return NO_VALUE
        return text or cell.get("office:string-value", "")[: limits.MAX_CELL]

    def _format(self, kind: str, value: float) -> NumberFormat | None:
        if kind == "percentage":
            return NumberFormat("percent")
        places = _shown_places(value, self._text)
        if currencies_of(symbol := self._cell.get("office:currency", "")):
            return NumberFormat("amount", symbol, places)
        if re.fullmatch("0[0-9]+", self._text):
            return NumberFormat("padded", "0" * len(self._text))
        return None if places is None else NumberFormat("fixed", places=places)


def _shown_places(value: float, text: str) -> int | None:
    """Return the number of decimals to which a value was rounded to give its cell's text."""
    if value.is_integer() or not abs(value) < 1e15:
        return None
    digits, exact = re.sub("[^0-9]", "", text), Decimal(f"{abs(value):.15g}")
    for places in range(min(len(digits), 5)):
        if digits == str(round_half_up(exact, places)).replace(".", ""):
            return places
    return None


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(name, 1)), 1)
