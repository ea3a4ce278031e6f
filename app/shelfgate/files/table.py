"""Where the products are in a file: the sheet, the header row and the rows below it."""

import re
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice

from shelfgate.errors import CellCode, FileCode
from shelfgate.files.cells import Cell, cell_text, excerpt, is_blank, plain
from shelfgate.files.containers.book import Book, Line
from shelfgate.files.dialects import header_score
from shelfgate.files.header_rows import joined, labels_above, labels_below
from shelfgate.files.stamps import ORIGIN_HEADER, REASON_HEADER, Origin, digest, parse_context
from shelfgate.files.types import Choices, RawRow
from shelfgate.files.values.numbers import parse_number
from shelfgate.model.keys import fold

HIDDEN = "hidden"  # in the context of a row that the spreadsheet program does not show

_HEADER_WITHIN = 40  # rows that are not empty
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 4_000_000
_MAX_HEADER = 300
_DECIMALS = re.compile(r"[0-9]{1,2}|[0-9]{3}(?:\.[0-9]+)?")


@dataclass
class Table:
    book: Book
    sheet: str
    header: Line | None
    first_lines: list[Line]  # below the header
    labels: dict[int, str] = field(default_factory=dict)  # by column, what the other row of a two-row header says
    second_row: Line | None = None  # that other row, if it is below the header

    def __post_init__(self) -> None:
        names = self.book.headers or [plain(cell) for cell in (self.header.cells if self.header else ())]
        names = joined(names, self.labels)
        # In a sheet of failed rows, Shelfgate's own two columns are no part of the data.
        self._origin_column = next((i for i, name in enumerate(names) if name.startswith(ORIGIN_HEADER)), None)
        self.origin = None if self._origin_column is None else Origin.from_header(names[self._origin_column])
        self._dropped = [i for i, name in enumerate(names) if name.startswith((ORIGIN_HEADER, REASON_HEADER))]
        widths = Counter(len(line.cells) for line in self.first_lines)
        self._usual_width, usual_rows = widths.most_common(1)[0] if widths else (0, 0)
        if not self.book.separator:
            self._width = max([len(names), *widths])
        elif self.header:
            self._width = len(names)
        else:
            self._width = self._usual_width if usual_rows > widths.total() * 0.7 else max(widths, default=0)
        names = names + [""] * (self._width - len(names))
        self.headers = _distinct(name for index, name in enumerate(names) if index not in self._dropped)

    @property
    def header_row(self) -> int:
        return self.header.row_no if self.header else 0

    def sample(self) -> list[list[Cell]]:
        return [row.cells for row in self._rows(self.first_lines, [])]

    def rows(self, amounts: list[int]) -> Generator[RawRow, None, None]:
        """Every data row. `amounts` are the columns in which a comma may have split a price in two."""
        with closing(self.book.lines(self.sheet)) as lines:
            last = self.second_row.row_no if self.second_row else self.header_row
            yield from self._rows((line for line in lines if line.row_no > last), amounts)

    def _rows(self, lines: Iterable[Line], amounts: list[int]) -> Generator[RawRow, None, None]:
        header = self.header.cells if self.header else []
        named = [(index, cell) for index, cell in enumerate(header) if not is_blank(cell)]
        width, separator = self._width, self.book.separator
        second_row = self.second_row and self.second_row.cells
        for line in lines:
            row_no, cells, fault = line
            if (len(named) > 1 and _repeats_header(cells, named)) or cells == second_row:
                continue
            if separator and not fault and self._has_shifted(cells, amounts):
                tail = excerpt(separator.join(cells[max(min(width, len(cells) - 1) - 1, 0) :]))
                columns = len(named) or width
                fault = CellCode.TOO_MANY_CELLS.error(cells=len(cells), columns=columns, value=tail)
            cells = cells[:width] + [""] * (width - len(cells))
            context = {} if self._origin_column is None else parse_context(plain(cells[self._origin_column]))
            for index in reversed(self._dropped):
                del cells[index]
            if all(map(is_blank, cells)) and not fault:
                continue
            if line.hidden:
                context[HIDDEN] = True
            if fault:
                context |= {"fault": [fault.code.name, dict(fault.params)], "digest": digest(cells)}
            yield RawRow(row_no, cells, context or None)

    def _has_shifted(self, cells: list[str], amounts: list[int]) -> bool:
        if len(cells) > self._width and "".join(cells[self._width :]).strip():
            return True
        if self.book.separator != "," or self.origin or not self.header:
            return False
        # An unquoted `14,90` may only have pushed an empty cell over the edge, or filled a nameless one.
        is_long = len(cells) > max(self._width, self._usual_width)
        return any(
            index + 1 < len(cells) and cells[index][-1:].isdigit() and _DECIMALS.fullmatch(cells[index + 1])
            for index in amounts
            if is_long or (index + 2 == self._width and self.headers[index + 1] == f"#{index + 2}")
        )


def _repeats_header(cells: list[Cell], named: list[tuple[int, Cell]]) -> bool:
    """Long price lists repeat their header on each page, and a merged header fills a second row."""
    index, first = named[0]
    if index >= len(cells) or cells[index] != first:
        return False
    return sum(i < len(cells) and cells[i] == name for i, name in named) > len(named) / 2


def _distinct(names: Iterable[str]) -> list[str]:
    """Headers that a mapping can tell apart. A column without one goes by its number."""
    headers: list[str] = []
    for number, name in enumerate(names, 1):
        name = name.strip("\ufeff\u200b")[:_MAX_HEADER].strip() or f"#{number}"
        while name in headers:
            name = f"{name} (#{number})"
        headers.append(name)
    return headers


def find_table(book: Book, sheet: str, choices: Choices) -> Table:
    with closing(book.lines(sheet)) as lines:
        first = _take(lines, _HEADER_WITHIN + _SAMPLE_ROWS)
        if book.headers is not None or not first:
            return Table(book, sheet, None, first[:_SAMPLE_ROWS])
        # A sheet of failed rows has its header, whatever the file that it came from had.
        header = next((line for line in first if _has_origin(line)), None)
        if header is None and choices.header_row is None:
            header = _find_header(first[:_HEADER_WITHIN], {fold(column) for column, _ in choices.mapping})
        elif header is None and choices.header_row:
            while first and first[-1].row_no < choices.header_row:
                first = _take(lines, _SAMPLE_ROWS)
            first += _take(lines, _SAMPLE_ROWS)
            header = next((line for line in first if line.row_no == choices.header_row), None)
            if header is None:
                raise FileCode.HEADER_ROW_EMPTY.refusal(row=choices.header_row)
    if header and header.fault and header.fault.code is CellCode.QUOTE_STRAY:
        raise FileCode.QUOTE_UNCLOSED.refusal(row=header.row_no, line=header.fault.params["line"])
    below = [line for line in first if not header or line.row_no > header.row_no]
    if header is None or not below or _has_origin(header):
        return Table(book, sheet, header, below[:_SAMPLE_ROWS])
    if below[1:] and (labels := labels_below(header, below[0], below[1:_SAMPLE_ROWS])):
        return Table(book, sheet, header, below[1:_SAMPLE_ROWS], labels, below[0])
    above = [line for line in first if line.row_no < header.row_no and choices.header_row is None]
    return Table(book, sheet, header, below[:_SAMPLE_ROWS], labels_above(header, above[-1]) if above else {})


def _take(lines: Iterable[Line], count: int) -> list[Line]:
    taken, size = [], 0
    for line in islice(lines, count):
        taken.append(line)
        size += sum(len(cell) for cell in line.cells if isinstance(cell, str))
        if size > _SAMPLE_CHARACTERS:
            break
    return taken


def _has_origin(line: Line) -> bool:
    return any(isinstance(cell, str) and cell.lstrip().startswith(ORIGIN_HEADER) for cell in line.cells)


def _find_header(lines: list[Line], mapped: set[str]) -> Line | None:
    def filled(line: Line) -> list[str]:
        return [cell_text(cell) for cell in line.cells if not is_blank(cell)]

    def has_numbers(line: Line) -> bool:
        return any((number := parse_number(text)) and not number.words for text in filled(line))

    def score(line: Line) -> int:
        return header_score(line.cells) + 2 * len(mapped.intersection(map(fold, filled(line))))

    # Beside a number, known words are more likely to be a product called “Image” by the brand “Brand”.
    best = max(lines, key=lambda line: score(line) - has_numbers(line))
    if score(best) - has_numbers(best) > 1:
        return best
    # Title rows are narrower than the table. Its first row is a header unless it looks like data.
    widest = max(len(filled(line)) for line in lines)
    wide = [line for line in lines if len(filled(line)) > widest / 2] or lines
    named = next((line for line in wide[:5] if score(line) and not has_numbers(line)), wide[0])
    return named if score(named) or not has_numbers(named) else None
