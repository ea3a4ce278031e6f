"""Finds the header row of a sheet and reads the data rows below it."""

from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from shelfgate.errors import CellCode, FileCode, Problem
from shelfgate.formats import shifted
from shelfgate.formats.cells import Cell, cell_text, clean_text, is_blank, resize
from shelfgate.formats.containers.base import Container, SheetLine
from shelfgate.formats.dialects import header_score
from shelfgate.formats.header_rows import join_headers, labels_above, labels_below
from shelfgate.formats.stamps import EXTRA_HEADER, ORIGIN_HEADER, REASON_HEADER, Origin, digest, parse_context
from shelfgate.formats.types import Choices, RawRow
from shelfgate.formats.values.numbers import parse_number
from shelfgate.model.keys import fold

HIDDEN = "hidden"  # the context key of a row that the spreadsheet program does not show

_HEADER_WITHIN = 40  # non-empty rows that are searched for the header
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 4_000_000
_MAX_HEADER = 300


@dataclass
class Table:
    container: Container
    sheet: str
    header: SheetLine | None
    first_lines: list[SheetLine]  # below the header
    labels: dict[int, str] = field(default_factory=dict)  # by column, the text in the other row of a two-row header
    second_row: SheetLine | None = None  # that other row, if it is below the header

    def __post_init__(self) -> None:
        names = self.container.headers or [clean_text(cell) for cell in (self.header.cells if self.header else ())]
        names = join_headers(names, self.labels)
        # In a sheet of failed rows, Shelfgate's own columns are no part of the data.
        self._origin_column = next((i for i, name in enumerate(names) if name.startswith(ORIGIN_HEADER)), None)
        self.origin = None if self._origin_column is None else Origin.from_header(names[self._origin_column])
        self._extra_columns = [i for i, name in enumerate(names) if self.origin and name.startswith(EXTRA_HEADER)]
        added = [i for i, name in enumerate(names) if name.startswith((ORIGIN_HEADER, REASON_HEADER))]
        self._dropped = sorted(added + self._extra_columns)
        widths = Counter(len(line.cells) for line in self.first_lines)
        self._usual_width, usual_rows = widths.most_common(1)[0] if widths else (0, 0)
        if not self.container.separator:
            self._width = max([len(names), *widths])
        elif self.header:
            self._width = len(names)
        else:
            self._width = self._usual_width if usual_rows > widths.total() * 0.7 else max(widths, default=0)
        names = names + [""] * (self._width - len(names))
        self.headers = _unique_headers(name for index, name in enumerate(names) if index not in self._dropped)

    @property
    def header_row(self) -> int:
        return self.header.row_no if self.header else 0

    def sample(self) -> list[list[Cell]]:
        return [row.cells for row in self._rows(self.first_lines, [])]

    def rows(self, amounts: list[int]) -> Generator[RawRow, None, None]:
        """Yield every data row. `amounts` are the columns in which a comma may have split a price in two."""
        with closing(self.container.lines(self.sheet)) as lines:
            last = self.second_row.row_no if self.second_row else self.header_row
            yield from self._rows((line for line in lines if line.row_no > last), amounts)

    def _rows(self, lines: Iterable[SheetLine], amounts: list[int]) -> Generator[RawRow, None, None]:
        header = self.header.cells if self.header else []
        named = [(index, cell) for index, cell in enumerate(header) if not is_blank(cell)]
        width, separator = self._width, self.container.separator
        second_row = self.second_row and self.second_row.cells
        for row_no, cells, fault, hidden in lines:
            if (len(named) > 1 and _repeats_header(cells, named)) or cells == second_row:
                continue
            if separator and not fault and self._has_shifted(cells, amounts):
                fault = shifted.too_many_cells(cells, width, len(named) or width, separator)
            extra = shifted.overflow(cells, width, separator) if fault and separator else []
            cells = resize(cells, width)
            context, left_over = self._stored_context(cells)
            for index in reversed(self._dropped):
                del cells[index]
            if self.origin and not fault:
                fault, extra = self._still_shifted(cells, left_over, context), left_over
            if all(map(is_blank, cells)) and not fault:
                continue
            if hidden:
                context[HIDDEN] = True
            if fault:
                context |= {"fault": [fault.code.name, dict(fault.params)], "digest": digest(cells)}
                if extra or fault.code is CellCode.TOO_MANY_CELLS:
                    context[shifted.EXTRA_CELLS] = extra or [shifted.EMPTY]
                    context.setdefault(shifted.SEPARATOR, separator or ",")
            yield RawRow(row_no, cells, context or None)

    def _stored_context(self, cells: list[Cell]) -> tuple[dict[str, Any], list[str]]:
        """Return the context and the extra cells of a row in a sheet of failed rows.

        Deleting a cell moves the rest of its row to the left, so the context may be in an earlier column.
        """
        if (origin_column := self._origin_column) is None:
            return {}, []
        nearest = range(origin_column, max(origin_column - len(self._extra_columns) - 1, -1), -1)
        column = next((i for i in nearest if clean_text(cells[i]).startswith('{"')), origin_column)
        kept = self._extra_columns[: len(self._extra_columns) - (origin_column - column)]
        return parse_context(clean_text(cells[column])), shifted.overflow([cell_text(cells[i]) for i in kept], 0, ",")

    def _still_shifted(self, cells: list[Cell], extra: list[str], context: dict[str, Any]) -> Problem | None:
        """Return the error of a corrected row that still has extra cells. Drop a resolved fault from `context`."""
        if extra:
            texts = [*map(cell_text, cells), *extra]
            return shifted.too_many_cells(texts, len(cells), len(cells), context.get(shifted.SEPARATOR, ","))
        if shifted.is_shifted(context):
            # Without the columns for extra cells, only the last cell shows whether the row was corrected.
            if not self._extra_columns and shifted.ends_as_before(context, cells):
                context["digest"] = digest(cells)
            elif self._extra_columns or context.get("digest") != digest(cells):
                del context["fault"]
        return None

    def _has_shifted(self, cells: list[str], amounts: list[int]) -> bool:
        if len(cells) > self._width and "".join(cells[self._width :]).strip():
            return True
        if self.container.separator != "," or self.origin or not self.header:
            return False
        # An unquoted `14,90` may have pushed only an empty cell past the last column, or filled a nameless one.
        is_long = len(cells) > max(self._width, self._usual_width)
        return any(
            index + 1 < len(cells) and shifted.is_split_number(cells[index], cells[index + 1])
            for index in amounts
            if is_long or (index + 2 == self._width and self.headers[index + 1] == f"#{index + 2}")
        )


def _repeats_header(cells: list[Cell], named: list[tuple[int, Cell]]) -> bool:
    """Whether a row repeats the header, as on each page of a long price list or below a merged header."""
    index, first = named[0]
    if index >= len(cells) or cells[index] != first:
        return False
    return sum(i < len(cells) and cells[i] == name for i, name in named) > len(named) / 2


def _unique_headers(names: Iterable[str]) -> list[str]:
    """Make headers unique, so that a mapping can tell them apart. An empty one becomes the column's number."""
    headers: list[str] = []
    for number, name in enumerate(names, 1):
        name = name.strip("\ufeff\u200b")[:_MAX_HEADER].strip() or f"#{number}"
        while name in headers:
            name = f"{name} (#{number})"
        headers.append(name)
    return headers


def find_table(container: Container, sheet: str, choices: Choices) -> Table:
    with closing(container.lines(sheet)) as lines:
        first = _take(lines, _HEADER_WITHIN + _SAMPLE_ROWS)
        if container.headers is not None or not first:
            return Table(container, sheet, None, first[:_SAMPLE_ROWS])
        # A sheet of failed rows has its own header row, wherever the original file had one.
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
        return Table(container, sheet, header, below[:_SAMPLE_ROWS])
    if below[1:] and (labels := labels_below(header, below[0], below[1:_SAMPLE_ROWS])):
        return Table(container, sheet, header, below[1:_SAMPLE_ROWS], labels, below[0])
    above = [line for line in first if line.row_no < header.row_no and choices.header_row is None]
    return Table(container, sheet, header, below[:_SAMPLE_ROWS], labels_above(header, above[-1]) if above else {})


def _take(lines: Iterable[SheetLine], count: int) -> list[SheetLine]:
    taken, size = [], 0
    for line in islice(lines, count):
        taken.append(line)
        size += sum(len(cell) for cell in line.cells if isinstance(cell, str))
        if size > _SAMPLE_CHARACTERS:
            break
    return taken


def _has_origin(line: SheetLine) -> bool:
    return any(isinstance(cell, str) and cell.lstrip().startswith(ORIGIN_HEADER) for cell in line.cells)


def _find_header(lines: list[SheetLine], mapped: set[str]) -> SheetLine | None:
    def filled(line: SheetLine) -> list[str]:
        return [cell_text(cell) for cell in line.cells if not is_blank(cell)]

    def has_numbers(line: SheetLine) -> bool:
        return any((number := parse_number(text)) and not number.words for text in filled(line))

    def score(line: SheetLine) -> int:
        return header_score(line.cells) + 2 * len(mapped.intersection(map(fold, filled(line))))

    # In a row with a number, known words are more likely data, such as a product called “Image”.
    best = max(lines, key=lambda line: score(line) - has_numbers(line))
    if score(best) - has_numbers(best) > 1:
        return best
    # Title rows are narrower than the table. Its first row is a header unless it looks like data.
    widest = max(len(filled(line)) for line in lines)
    wide = [line for line in lines if len(filled(line)) > widest / 2] or lines
    named = next((line for line in wide[:5] if score(line) and not has_numbers(line)), wide[0])
    return named if score(named) or not has_numbers(named) else None
