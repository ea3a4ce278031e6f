"""xlsx workbooks, streamed.

openpyxl would load every shared string before the first row. It also shows a formula with no result as
empty, gives East Asian dates as integers and, when streaming, knows no merged cells.
"""

import html
import posixpath
import re
from array import array
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import IO

from shelfgate.errors import FileCode
from shelfgate.formats import limits
from shelfgate.formats.cells import NO_VALUE, Cell, is_blank, is_error
from shelfgate.formats.containers.archive import Archive
from shelfgate.formats.containers.base import Container, Lines, Merge, SheetLine, fill_merges, limit_expansion, put_cell
from shelfgate.formats.containers.hyperlinks import Address, Hyperlink, LinkFormulas, attach_hyperlinks, column_index
from shelfgate.formats.containers.number_formats import NumberFormat, date_cell, number_cell, number_format
from shelfgate.formats.containers.xml_stream import ElementHandler, Handler, parse_part

# Only what XML cannot hold is unescaped: many writers leave a name such as `img_x1200_.jpg` as it is.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_MERGE = re.compile(rb"ref=[\"']([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})")
_ATTRIBUTE = re.compile(r"""(\w+)=(?:"([^"]*)"|'([^']*)')""")
_RANGE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})(?::([A-Z]{1,3})([0-9]{1,7}))?")
_FILLED_ROW = re.compile(rb"</c></row>(?:(?<=[^>]</v></c></row>)|(?<=[^>]</t></is></c></row>))")
_MAX_MERGES = 1_000_000
_MAX_SHARED_LINKS = 20_000
_MAX_STRINGS = 20_000_000
_MAX_ELEMENTS = 500_000  # in the styles, the list of sheets, or a sheet's hyperlinks
_QUICK_SCAN = 32 * limits.MB


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


class XlsxWorkbook(Container):
    kind = "xlsx"

    def __init__(self, archive: Archive, spool: IO[bytes], whole: bool) -> None:
        self._archive, self._whole = archive, whole
        self.from_1904 = self.uncalculated = False
        main = dict(self._relations("").values()).get("officeDocument", "xl/workbook.xml")
        relations = self._relations(main)
        self._parts: dict[str, str] = {}
        for name, attributes in self._elements(main):
            if name == "sheet":
                kind, part = relations.get(attributes.get("id", ""), ("", ""))
                title = attributes.get("name", "")
                if kind == "worksheet":
                    self._parts[title] = part
                if attributes.get("state", "visible") != "visible":
                    self.hidden |= {title}
            elif name == "workbookPr":
                self.from_1904 |= attributes.get("date1904") in ("1", "true")
            elif name == "calcPr":
                self.uncalculated = attributes.get("fullCalcOnLoad") in ("1", "true")
        if not self._parts:
            raise FileCode.FILE_DAMAGED.refusal()
        self.sheets = tuple(self._parts)
        parts = dict(relations.values())
        self.formats = self._formats(parts.get("styles", "xl/styles.xml"))
        strings = parts.get("sharedStrings", "xl/sharedStrings.xml")
        self.strings = _SharedStrings(parse_part(archive.chunks(strings), _StringHandler()), spool)

    def _elements(self, part: str) -> Iterator[tuple[str, dict[str, str]]]:
        if part in self._archive:
            if self._archive.size(part) > 64 * limits.MB:
                raise limits.too_dense()
            yield from islice(parse_part(self._archive.chunks(part), ElementHandler()), _MAX_ELEMENTS)

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the path or address of everything that a part refers to, by id."""
        folder, name = posixpath.split(part)
        return {
            found.get("Id", ""): (
                found.get("Type", "").rpartition("/")[2],
                found["Target"]
                if found.get("TargetMode") == "External"
                else posixpath.normpath(posixpath.join(folder, found["Target"])).lstrip("/"),
            )
            for _, found in self._elements(posixpath.join(folder, "_rels", name + ".rels"))
            if "Target" in found
        }

    def _formats(self, part: str) -> dict[str, NumberFormat | None]:
        codes: dict[str, str] = {}
        formats: dict[str, NumberFormat | None] = {}
        in_cell_styles = False
        for name, attributes in self._elements(part):
            number = attributes.get("numFmtId", "0")
            if name == "numFmt":
                codes.setdefault(number, attributes.get("formatCode", ""))
            elif name in ("cellXfs", "cellStyleXfs"):
                in_cell_styles = name == "cellXfs"
            elif name == "xf" and in_cell_styles:
                known = int(number[:9]) if number.isdecimal() else 0
                formats[str(len(formats))] = number_format(known, codes.get(number))
        return formats

    def lines(self, sheet: str) -> Lines:
        part = self._parts[sheet]
        # Merges and hyperlinks are listed after the last row, so the preview of a large sheet skips them.
        scan = self._whole or self._archive.size(part) < _QUICK_SCAN
        merges = list(islice(self._merges(part), _MAX_MERGES + 1)) if scan else []
        hyperlinks = list(islice(self._hyperlinks(part), _MAX_ELEMENTS + 1)) if scan else []
        if len(merges) > _MAX_MERGES or len(hyperlinks) > _MAX_ELEMENTS:
            raise limits.too_dense()
        lines = attach_hyperlinks(parse_part(self._archive.chunks(part, 16 * 1024), _SheetHandler(self)), hyperlinks)
        yield from limit_expansion(fill_merges(lines, merges), self._archive.file_size)

    def rows_at_least(self, sheet: str) -> int:
        part = self._parts[sheet]
        return self._archive.count(part, _FILLED_ROW) if self._archive.size(part) > _QUICK_SCAN else 0

    def _merges(self, part: str) -> Iterator[Merge]:
        for tag in self._archive.tags(part, b"mergeCell "):
            if (match := _MERGE.search(tag)) and int(match[3]) > int(match[2]):
                yield Merge(int(match[2]), int(match[3]), column_index(match[1].decode()))

    def _hyperlinks(self, part: str) -> Iterator[Hyperlink]:
        targets = {key: target for key, (kind, target) in self._relations(part).items() if kind == "hyperlink"}
        for tag in self._archive.tags(part, b"hyperlink ") if targets else ():
            found = {name: html.unescape(a or b) for name, a, b in _ATTRIBUTE.findall(tag.decode(errors="replace"))}
            if (target := targets.get(found.get("id", ""))) and (cells := _RANGE.fullmatch(found.get("ref", ""))):
                if found.get("location"):  # Excel keeps an address's fragment here
                    target = f"{target[: limits.MAX_ADDRESS]}#{found['location']}"
                rows = int(cells[2]), int(cells[4] or cells[2])
                yield Hyperlink(*rows, column_index(cells[1]), column_index(cells[3] or cells[1]), target)


class _StringHandler(Handler[str]):
    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self._in_text = self._phonetic = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        name = self.local[name]
        self._phonetic |= name == "rPh"
        self._in_text = name == "t" and not self._phonetic

    def text(self, data: str) -> None:
        # An overlong string is kept just long enough to be refused where a cell uses it.
        if self._in_text and len(self._text) <= limits.MAX_ROW:
            self._text += data

    def end(self, name: str) -> None:
        self.depth -= 1
        self._in_text = False
        name = self.local[name]
        if name == "si":
            self.results.append(_unescape(self._text))
            self._text = ""
        elif name == "rPh":
            self._phonetic = False


class _SharedStrings:
    """A workbook's shared strings, parsed only as far as the cells need and kept in a scratch file."""

    def __init__(self, source: Iterator[str], spool: IO[bytes]) -> None:
        self._source, self._spool = source, spool
        self._ends = array("I", [0])
        self._first: list[str] = []  # the early strings repeat most, so they also stay in memory
        self._memory_left = 4 * limits.MB
        self._read_cached = lru_cache(maxsize=64)(self._read)  # so that many uses of a string share its memory

    def __getitem__(self, index: int) -> str:
        if 0 <= index < len(self._first):
            return self._first[index]
        return self._read_cached(index)

    def _read(self, index: int) -> str:
        if not 0 <= index < _MAX_STRINGS:
            raise FileCode.FILE_DAMAGED.refusal()
        if index + 1 >= len(self._ends):
            self._load(index + 1000)
        start = self._ends[index]
        self._spool.seek(start)
        return self._spool.read(self._ends[index + 1] - start).decode()

    def _load(self, count: int) -> None:
        self._spool.seek(self._ends[-1])
        for text in islice(self._source, count + 1 - len(self._ends)):
            self._ends.append(self._ends[-1] + self._spool.write(text.encode()))
            self._memory_left -= len(text) + 30
            if self._memory_left > 0:
                self._first.append(text)


class _SheetHandler(Handler[SheetLine]):
    def __init__(self, book: XlsxWorkbook) -> None:
        super().__init__()
        self._book = book
        self._row_no = self._size = 0
        self._column = -1
        self._cells: list[Cell] = []
        self._cell: dict[str, str] = {}
        self._text = ""
        self._in_text = self._phonetic = self._formula = self._has_value = self._hidden = False
        self._in_formula = False
        self._formula_text = self._shared_id = ""
        self._shared_links: dict[str, Address] = {}
        self._links = LinkFormulas()

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        name = self.local[name]
        if name == "c":
            self._cell, self._text = attributes, ""
            self._formula = self._has_value = False
        elif name == "v" or name == "t":
            self._in_text, self._has_value = not self._phonetic, True
        elif name == "f":
            self._formula = self._in_formula = True
            self._formula_text, self._shared_id = "", attributes.get("si", "")
        elif name == "row":
            self._row_no = int(attributes.get("r") or self._row_no + 1)
            self._cells, self._column, self._size = [], -1, 0
            self._links.in_row.clear()
            self._hidden = attributes.get("hidden") in ("1", "true") or (
                attributes.get("ht") in ("0", "0.0") and attributes.get("customHeight") in ("1", "true")
            )
            if not 0 <= self._row_no < 2**31:
                raise FileCode.FILE_DAMAGED.refusal()
        elif name == "rPh":
            self._phonetic = True

    def text(self, data: str) -> None:
        if self._in_text:
            self._text += data
            if len(self._text) > limits.MAX_ROW:
                raise limits.cell_too_long(self._row_no)
        elif self._in_formula and len(self._formula_text) < limits.MAX_ADDRESS:
            self._formula_text += data

    def end(self, name: str) -> None:
        self.depth -= 1
        self._in_text = self._in_formula = False
        name = self.local[name]
        if name == "c":
            place = self._cell.get("r")
            self._column = column_index(place.rstrip("0123456789")) if place else self._column + 1
            if self._text or self._formula:
                self._put(self._value())
            if self._formula:
                self._record_link()
        elif name == "row" and self._cells:
            self._links.finish_row(self._row_no, self._cells)
            self.results.append(SheetLine(self._row_no, self._cells, hidden=self._hidden))
            self._cells = []
        elif name == "rPh":
            self._phonetic = False

    def _record_link(self) -> None:
        """Record the cell's link formula. One that was filled down is stored in its first cell and shared by id."""
        if not 0 <= self._column < limits.MAX_COLUMNS:
            return
        if self._links.add(self._formula_text, self._row_no, self._column):
            if self._shared_id:
                address = self._links.in_row[self._column]
                self._shared_links[self._shared_id] = address if len(self._shared_links) < _MAX_SHARED_LINKS else None
        elif self._shared_id in self._shared_links:
            self._links.in_row[self._column] = self._shared_links[self._shared_id]
        if len(self._shared_links) > _MAX_ELEMENTS:
            raise limits.too_dense()

    def _value(self) -> Cell:
        kind, text, book = self._cell.get("t", "n"), self._text, self._book
        if self._formula:
            if not text:
                return "" if kind == "str" and self._has_value else NO_VALUE
            if text == "0" and book.uncalculated:
                return NO_VALUE  # a library that cannot calculate stores this for every formula
        if kind == "s":
            return book.strings[int(text)]
        if kind == "b":
            return "TRUE" if text in ("1", "true") else "FALSE"
        if kind == "e":
            return text if is_error(text) else "#ERROR!"
        try:
            if kind == "n":
                return number_cell(float(text), book.formats.get(self._cell.get("s", "0")), book.from_1904)
            if kind == "d":
                return date_cell(datetime.fromisoformat(text).replace(tzinfo=None))
        except ValueError:
            return text
        return _unescape(text)

    def _put(self, value: Cell) -> None:
        if type(value) is str:
            if is_blank(value):
                return
            self._size += len(value)
            if len(value) > limits.MAX_CELL:
                raise limits.cell_too_long(self._row_no)
            if self._size > limits.MAX_ROW:
                raise limits.row_too_long(self._row_no)
        if not 0 <= self._column < limits.MAX_COLUMNS:
            raise limits.too_many_columns(self._row_no)
        put_cell(self._cells, self._column, value)
