"""What every container offers."""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import lru_cache
from operator import length_hint
from typing import NamedTuple

from shelfgate.errors import Problem
from shelfgate.formats import limits
from shelfgate.formats.cells import Cell, cell_text, is_blank, is_linked

# How many of a row's cells are known column names. It helps to guess the separator.
HeaderScore = Callable[[Sequence[Cell]], int]


class SheetLine(NamedTuple):
    row_no: int
    cells: list[Cell]
    fault: Problem | None = None  # why its cells cannot be trusted

    @property
    def hidden(self) -> bool:
        return isinstance(self, HiddenLine)


class HiddenLine(SheetLine):
    """A row that the spreadsheet program does not show: hidden by hand, by a filter or in a collapsed group."""

    __slots__ = ()


Lines = Generator[SheetLine, None, None]


class Merge(NamedTuple):
    """Cells merged downwards."""

    first_row: int
    last_row: int
    column: int


class Book:
    kind: str
    sheets: tuple[str, ...] = ("",)
    hidden: frozenset[str] = frozenset()
    encoding: str | None = None
    separator: str | None = None
    headers: list[str] | None = None  # where the format names the columns, and no row does

    def lines(self, sheet: str) -> Lines:
        """The sheet's rows that are not empty. It can be called again."""
        raise NotImplementedError

    def rows_at_least(self, sheet: str) -> int:
        """A number of filled rows that the sheet surely has, found without parsing it."""
        return 0

    def may_exceed(self, rows: int) -> bool:
        """Whether a cheap look suggests more rows than this, so that they are worth counting first."""
        return False


@lru_cache(maxsize=2048)
def column_index(letters: str) -> int:
    """A column's place from 0, by its letters."""
    number = 0
    for letter in letters[:4].upper():
        number = number * 26 + ord(letter) - 64
    return number - 1


def limit_expansion(lines: Iterable[SheetLine], file_size: int) -> Lines:
    """The lines, refused as soon as one of them or all together have expanded past a limit."""
    limit, total = limits.max_expanded(file_size), 0
    for line in lines:
        cells = line.cells
        size = sum(map(length_hint, cells))  # a text's length; 0 for a number
        if dict in map(type, cells):
            size += sum(len(cell["link"]) + len(cell_text(cell)) for cell in cells if is_linked(cell))
        if size > limits.MAX_ROW:
            raise limits.row_too_long(line.row_no)
        if (total := total + size + len(cells)) > limit:
            raise limits.expands_too_far(line.row_no, limit)
        yield line


def has_content(cells: list[Cell]) -> bool:
    return not all(map(is_blank, cells))


def fill_merges(lines: Iterable[SheetLine], merges: Iterable[Merge]) -> Lines:
    """A cell merged over several rows speaks for each of them, though only the first one stores it."""
    waiting = sorted((merge for merge in merges if merge.column < limits.MAX_COLUMNS), reverse=True)
    active: dict[int, tuple[int, Cell]] = {}
    for line in lines:
        cells = line.cells
        for column, (last_row, value) in list(active.items()):
            if last_row < line.row_no:
                del active[column]
            else:
                cells.extend([""] * (column + 1 - len(cells)))
                cells[column] = value
        while waiting and waiting[-1].first_row <= line.row_no:
            merge = waiting.pop()
            if merge.first_row == line.row_no and merge.column < len(cells):
                active[merge.column] = (merge.last_row, cells[merge.column])
        yield line
