"""The addresses that a workbook's cells link to, by a hyperlink or by a HYPERLINK or IMAGE formula."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shelfgate.formats.cells import NO_LINK, NO_VALUE, Cell, cell_text, is_blank, is_error, is_linked
from shelfgate.formats.containers.base import Lines, SheetLine
from shelfgate.formats.limits import MAX_ADDRESS

_WEB_ADDRESS = re.compile(r"https?://|www\.", re.IGNORECASE)
_LINK_FUNCTION = re.compile(r"\b(?:HYPERLINK|IMAGE)\(", re.IGNORECASE)
_FORMULA_START = re.compile(r"(?:\w+:)?=?\s*(?:[\w.]+\.)?(?:HYPERLINK|IMAGE)\(", re.IGNORECASE)
_TOKEN = re.compile(
    r"""\s*(?:
      "(?P<text>(?:[^"]|"")*+)"
    | (?P<join>(?:[\w.]+\.)?CONCAT(?:ENATE)?\(|\()
    | (?:\[\.)?(?P<column>\$?[A-Z]{1,3})(?P<row>\$?[0-9]{1,7})\]?
    | (?P<sign>[&,;)])
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_TOP_ROWS = 50  # rows kept for formulas to refer to, such as one with a base address above the table


class Reference(NamedTuple):
    column: int  # from 0; an offset from the formula's own column if `is_relative`
    is_relative: bool
    row_no: int | None  # None for the formula's own row


# The texts and cells that a formula joins into an address, or None for a formula that does anything else.
Address = tuple[str | Reference, ...] | None


class Hyperlink(NamedTuple):
    first_row: int
    last_row: int
    first_column: int
    last_column: int
    target: str


def column_index(letters: str) -> int:
    """Convert a column's letters to its index from 0."""
    number = 0
    for letter in letters[:4].upper():
        number = number * 26 + ord(letter) - 64
    return number - 1


def with_link(cell: Cell, target: str) -> Cell:
    """Attach a web link to a cell, unless the cell is empty or itself shows a whole web address."""
    text = cell_text(cell)
    if is_blank(cell) or (_WEB_ADDRESS.match(text.lstrip()) and not text.endswith(("…", "..."))):
        return cell
    if target != NO_LINK and not _WEB_ADDRESS.match(target):
        return cell
    return {"value": cell, "link": target if len(target) <= MAX_ADDRESS else NO_LINK}


def attach_hyperlinks(lines: Iterable[SheetLine], hyperlinks: Iterable[Hyperlink]) -> Lines:
    waiting = sorted(hyperlinks, reverse=True)
    active: dict[int, Hyperlink] = {}  # by first column
    for line in lines:
        while waiting and waiting[-1].first_row <= line.row_no:
            if (link := waiting.pop()).last_row >= line.row_no:
                active[link.first_column] = link
        for link in list(active.values()):
            for column in range(link.first_column, min(link.last_column + 1, len(line.cells))):
                if link.last_row >= line.row_no and not is_linked(cell := line.cells[column]):
                    line.cells[column] = with_link(cell, link.target)
            if link.last_row <= line.row_no:
                del active[link.first_column]
        yield line


def _parse_address(formula: str, row_no: int, column: int) -> Address:
    """Parse the first argument of the link formula at this row and column, in xlsx or OpenDocument syntax."""
    if not (start := _FORMULA_START.match(formula)):
        return None
    parts: list[str | Reference] = []
    position, depth = start.end(), 0
    while token := _TOKEN.match(formula, position, MAX_ADDRESS):
        position = token.end()
        if token["text"] is not None:
            parts.append(token["text"].replace('""', '"'))
        elif token["join"]:
            depth += 1
        elif token["row"]:
            is_relative, row = token["column"][0] != "$", int(token["row"].lstrip("$"))
            if row != row_no and token["row"][0] != "$":
                return None
            index = column_index(token["column"].lstrip("$")) - (column if is_relative else 0)
            parts.append(Reference(index, is_relative, row if token["row"][0] == "$" else None))
        elif token["sign"] != "&" and not depth:
            return tuple(parts)
        elif token["sign"] == ")":
            depth -= 1
    return None


class LinkFormulas:
    """Evaluates the link formulas of one sheet, a row at a time."""

    def __init__(self) -> None:
        self.in_row: dict[int, Address] = {}  # the current row's formulas by column
        self._top: dict[int, list[Cell]] = {}

    def add(self, formula: str, row_no: int, column: int) -> bool:
        """Record a cell's formula if it is a link formula, and return whether it is one."""
        if is_link := _LINK_FUNCTION.search(formula) is not None:
            self.in_row[column] = _parse_address(formula, row_no, column)
        return is_link

    def finish_row(self, row_no: int, cells: list[Cell]) -> None:
        if row_no <= _TOP_ROWS:
            self._top[row_no] = cells
        for column, address in self.in_row.items():
            if column < len(cells):
                target = NO_LINK if address is None else self._target(address, column, cells)
                cells[column] = with_link(cells[column], target)
        self.in_row.clear()

    def _target(self, parts: Sequence[str | Reference], column: int, cells: list[Cell]) -> str:
        target = ""
        for part in parts:
            if isinstance(part, Reference):
                row = cells if part.row_no is None else self._top.get(part.row_no)
                index = part.column + (column if part.is_relative else 0)
                part = NO_VALUE if row is None else cell_text(row[index]) if 0 <= index < len(row) else ""
                if is_error(part):
                    return NO_LINK
            if len(target := target + part) > MAX_ADDRESS:
                return NO_LINK
        return target.strip()
