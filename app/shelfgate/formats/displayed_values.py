"""Workbook cells that show one value and hold another. The column's field decides which is read."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from shelfgate.formats.cells import SHOWN_AS, Cell, clean_text, is_linked, number_of, round_half_up
from shelfgate.formats.fields import field_named, known_fields
from shelfgate.formats.types import Context, RawRow, Reading
from shelfgate.formats.values.currency import currencies_of, mark_in_header
from shelfgate.model.money import decimal_places, decimal_text

_LINK_KINDS = frozenset(("link", "image", "images"))


def resolve_cells(rows: Iterable[RawRow], reading: Reading, context: Context) -> Iterator[RawRow]:
    """Yield the rows with each link's target in picture and link columns, and with prices as they are shown."""
    fields = known_fields(context)
    kinds = [{found.kind for name in names if (found := field_named(name, fields))} for names in reading.fields]
    currency_column = next((index for index, kind in enumerate(kinds) if "currency" in kind), None)
    header_marks = [mark_in_header(header) for header in reading.headers]
    usual = reading.choices.currency or context.default_currency
    for row in rows:
        cells = row.cells
        for index, cell in enumerate(cells) if dict in map(type, cells) else ():
            if is_linked(cell):
                cell = cells[index] = cell["link" if kinds[index] & _LINK_KINDS else "value"]
            if type(cell) is dict and "places" in cell:
                amount: Cell = cell["n"]
                if "money" in kinds[index]:
                    in_row = "" if currency_column is None else clean_text(cells[currency_column])[:20]
                    named = currencies_of(cell.get("symbol") or in_row or header_marks[index] or "")
                    amount = _shown_price(cell, usual if usual in named or not named else named[0])
                if symbol := cell.get("symbol"):
                    amount = f"{amount} {symbol}" if type(amount) is str else {"n": amount, "symbol": symbol}
                cells[index] = amount
        yield row


def _shown_price(cell: Cell, currency: str | None) -> Cell:
    """Return the price that a cell shows. If it holds another payable price, return both, which fails the row."""
    stored = number_of(cell) or Decimal(0)
    shown = round_half_up(stored, cell["places"])
    if stored != shown and stored == round(stored, decimal_places(currency)):
        return f"{decimal_text(stored)}{SHOWN_AS}{shown}"
    return float(shown)
