"""The rules that look at a row's amounts together."""

from decimal import Decimal

from shelfgate.errors import CellCode
from shelfgate.files.fields import CORE
from shelfgate.files.values.currency import currencies_of
from shelfgate.files.values.readers import Draft

_AMOUNTS = tuple(field.path for field in CORE.values() if field.kind == "money")


def settle_currency(draft: Draft, header_marks: dict[str, str], chosen: str | None, default: str | None) -> None:
    """A row's own cells name its currency; failing those the headers do, and failing those the user."""
    row = draft.row
    column = row.sku.pop("currency", None)
    if column and not (draft.marks or header_marks) and len(named := currencies_of(column)) == 1:
        row.sku["currency"] = named[0]
        return
    amounts = [name for name in _AMOUNTS if row.sku.get(name) is not None]
    marked = {source.field.name for _, source in draft.marks}
    marks = [mark for mark, _ in draft.marks] + ([column] if column else [])
    marks += [header_marks[name] for name in amounts if name in header_marks and name not in marked and not column]
    if not marks:
        if amounts and chosen:
            row.sku["currency"] = chosen
        return
    meant = set(currencies_of(marks[0])).intersection(*map(currencies_of, marks[1:]))
    in_header = next((currencies_of(header_marks[name]) for name in amounts if name in header_marks), ())
    meant = meant.intersection(in_header) or meant
    if len(meant) > 1:  # a symbol that several currencies share
        meant &= {chosen or default}
    if len(meant) != 1:
        written = ", ".join(f"“{mark}”" for mark in dict.fromkeys([*marks, *filter(None, [chosen])]))
        row.problems.append(CellCode.CURRENCY_UNCLEAR.error(amounts[0] if amounts else "currency", marks=written))
        for name in amounts:
            del row.sku[name]
        return
    currency = row.sku["currency"] = meant.pop()
    expected = in_header[0] if in_header and currency not in in_header else None if column else chosen
    if expected and expected != currency:
        row.problems.append(CellCode.CURRENCY_DIFFERS.warning("price", currency=currency, expected=expected))


def check_compare_at(draft: Draft) -> None:
    """A compare-at price that is no higher says that there is none. Shops write 0 for that on purpose."""
    sku = draft.row.sku
    price, compare_at = sku.get("price"), sku.get("compare_at_price")
    if compare_at is None or draft.exact:
        return
    if compare_at == "0":
        sku["compare_at_price"] = None
    elif price is not None and Decimal(compare_at) <= Decimal(price):
        sku["compare_at_price"] = None
        draft.row.problems.append(
            CellCode.COMPARE_AT_DROPPED.warning("compare_at_price", value=compare_at, price=price)
        )
