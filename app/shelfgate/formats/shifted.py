"""Rows of a text file that have more cells than columns, so that their values may stand under the wrong headers.

Such a row keeps its extra cells in its context, and fails for as long as it has any.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

from shelfgate.errors import CellCode, Problem
from shelfgate.formats.cells import Cell, clean_text, excerpt, is_blank
from shelfgate.formats.types import RawRow

EXTRA_CELLS = "extra_cells"
SEPARATOR = "separator"
FILE_WIDTH = "file_width"  # how many columns the row's file had, if some were added to correct it
# Stands for an empty extra cell, so that the user has something to remove.
EMPTY = "[empty]"
MAX_EXTRA_CELLS = 20

_DECIMALS = re.compile(r"[0-9]{1,2}|[0-9]{3}(?:\.[0-9]+)?")
_HAS_DECIMALS = re.compile(r"[.,][0-9]{1,2}$")


def is_split_number(left: str, right: str) -> bool:
    """Whether two neighbouring cells look like the halves of one number with a comma."""
    return left[-1:].isdigit() and _DECIMALS.fullmatch(right) is not None


def likely_join(cells: Sequence[str], amounts: Collection[int]) -> int | None:
    """Return the first column that was probably split: an amount before its decimals, or a text before a space."""
    for index, (left, right) in enumerate(pairwise(cells)):
        is_split_amount = index in amounts and is_split_number(left, right) and not _HAS_DECIMALS.search(left)
        if is_split_amount or (left and right.startswith(" ")):
            return index
    return None


def too_many_cells(cells: Sequence[str], width: int, columns: int, separator: str) -> Problem:
    """Return the error for a row with too many cells, in a table that is `width` wide and has `columns` headers."""
    tail = excerpt(separator.join(cells[max(min(width, len(cells) - 1) - 1, 0) :]))
    return CellCode.TOO_MANY_CELLS.error(cells=len(cells), columns=columns, value=tail)


def overflow(cells: Sequence[str], width: int, separator: str) -> list[str]:
    """Return the cells beyond `width`, without trailing empty ones. Those past the limit are joined into the last."""
    extra = list(cells[width:])
    while extra and is_blank(extra[-1]):
        extra.pop()
    if len(extra) > MAX_EXTRA_CELLS:
        extra[MAX_EXTRA_CELLS - 1 :] = [separator.join(extra[MAX_EXTRA_CELLS - 1 :])]
    return extra


def extra_cells(row: RawRow) -> list[str]:
    """Return the cells that have to be joined or removed before the row can be read."""
    context = row.context or {}
    if EXTRA_CELLS in context or not is_shifted(context):
        return list(context.get(EXTRA_CELLS, ()))
    quoted = _after_last_cell(context, row.cells)
    return [quoted or EMPTY]


def added_columns(row: RawRow) -> range:
    """Return the columns that were added to correct a shifted row. None of its values belongs in them."""
    return range((row.context or {}).get(FILE_WIDTH, len(row.cells)), len(row.cells))


def is_shifted(context: Mapping[str, Any]) -> bool:
    return "fault" in context and context["fault"][0] == CellCode.TOO_MANY_CELLS.name


def ends_as_before(context: Mapping[str, Any], cells: Sequence[Cell]) -> bool:
    """Whether the last column of a shifted row still holds the value that was pushed into it."""
    return is_shifted(context) and _after_last_cell(context, cells) is not None


def join(cells: Sequence[str], index: int, separator: str) -> list[str]:
    """Join the cell at `index` with the next one, which moves all later cells one column to the left."""
    parts = [part for part in cells[index : index + 2] if part and part != EMPTY]
    return [*cells[:index], separator.join(parts), *("" if cell == EMPTY else cell for cell in cells[index + 2 :])]


def _after_last_cell(context: Mapping[str, Any], cells: Sequence[Cell]) -> str | None:
    """Return what the row's error quotes after its last cell, or None if the quote does not begin with that cell."""
    quote = str(context["fault"][1].get("value", ""))
    found = re.match(rf"\s*{re.escape(clean_text(cells[-1])[:70])}(?:\s*[^\w .]|(?<=.{{70}}))(.*)", quote, re.DOTALL)
    return found[1] if found else None
