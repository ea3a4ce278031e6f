"""The base class of the file formats, and the handling of lines that they share."""

from collections.abc import Callable, Generator, Iterable, Sequence
from operator import length_hint
from typing import NamedTuple

from shelfgate.errors import FileCode, Problem
from shelfgate.formats import limits
from shelfgate.formats.cells import Cell, cell_text, is_linked

# Counts the known column names in a row, which helps to guess the separator.
HeaderScore = Callable[[Sequence[Cell]], int]


class SheetLine(NamedTuple):
    row_no: int
    cells: list[Cell]
    fault: Problem | None = None  # why its cells cannot be trusted
    hidden: bool = False  # by hand, by a filter or in a collapsed group of rows


Lines = Generator[SheetLine, None, None]


class Merge(NamedTuple):
    """A range of vertically merged cells."""

    first_row: int
    last_row: int
    column: int


class Container:
    kind: str
    sheets: tuple[str, ...] = ("",)
    hidden: frozenset[str] = frozenset()
    encoding: str | None = None
    separator: str | None = None
    headers: list[str] | None = None  # set if the format itself names the columns, in place of a header row

    @property
    def visible_sheets(self) -> Sequence[str]:
        """The sheets that are not hidden, or all of them if every one is."""
        return [name for name in self.sheets if name not in self.hidden] or self.sheets

    def lines(self, sheet: str) -> Lines:
        """Yield the sheet's non-empty rows. Each call starts from the top."""
        raise NotImplementedError

    def rows_at_least(self, sheet: str) -> int:
        """Return a lower bound on the sheet's filled rows, without parsing it."""
        return 0

    def may_exceed(self, rows: int) -> bool:
        """Whether a quick estimate suggests more than `rows` rows, so that counting them first is worthwhile."""
        return False


def limit_expansion(lines: Iterable[SheetLine], file_size: int) -> Lines:
    """Yield the lines, and refuse the file once a line or their total has expanded past its limit."""
    limit, total = min(max(file_size * limits.MAX_ZIP_RATIO, limits.EXPANSION_RATIO_FROM), limits.MAX_BYTES), 0
    for line in lines:
        cells = line.cells
        size = sum(map(length_hint, cells))  # a text's length; 0 for a number
        if dict in map(type, cells):
            size += sum(len(cell["link"]) + len(cell_text(cell)) for cell in cells if is_linked(cell))
        if size > limits.MAX_ROW:
            raise limits.row_too_long(line.row_no)
        if (total := total + size + len(cells)) > limit:  # an empty cell counts as one character
            raise FileCode.SHEET_TOO_LARGE.refusal(row=line.row_no, limit=limit // limits.MB)
        yield line


def put_cell(cells: list[Cell], column: int, value: Cell) -> None:
    cells.extend([""] * (column + 1 - len(cells)))
    cells[column] = value


def fill_merges(lines: Iterable[SheetLine], merges: Iterable[Merge]) -> Lines:
    """Copy the value of each merged cell into all of its rows. The file stores it in the first one only."""
    waiting = sorted((merge for merge in merges if merge.column < limits.MAX_COLUMNS), reverse=True)
    active: dict[int, tuple[int, Cell]] = {}
    for line in lines:
        cells = line.cells
        for column, (last_row, value) in list(active.items()):
            if last_row < line.row_no:
                del active[column]
            else:
                put_cell(cells, column, value)
        while waiting and waiting[-1].first_row <= line.row_no:
            merge = waiting.pop()
            if merge.first_row == line.row_no and merge.column < len(cells):
                active[merge.column] = (merge.last_row, cells[merge.column])
        yield line
