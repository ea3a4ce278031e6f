"""Which of a SKU's sales the columns `sale_price`, `sale_from` and `sale_until` show, and what writing them does.

The API's members of the same names follow the same rules. Each function takes and gives a SKU's flat fields.
"""

from collections.abc import Mapping
from datetime import datetime

from shelfgate.model.document import Sale
from shelfgate.model.fields import SALE_FIELDS
from shelfgate.model.sales import PLAIN, ending, field_for, from_columns, replacing, sales_in, to_columns
from shelfgate.model.source import Fields

_NO_DATES = {"sale_from": None, "sale_until": None}


def shown_sale(sales: Mapping[str, Sale], now: datetime) -> str | None:
    """The name of the sale that runs, else of the next to come, else of the last. `sales` are earliest first."""
    return next((name for name, sale in sales.items() if not sale.is_over(now)), next(reversed(list(sales)), None))


def shown_columns(sales: Mapping[str, Sale], now: datetime) -> Fields:
    """The values of the three sale columns for the sale that they show; empty if there is no sale."""
    name = shown_sale(sales, now)
    return to_columns(sales[name]) if name else {}


def resolve(live: Fields, wanted: Fields, now: datetime) -> Fields:
    """Replace the sale columns in `wanted` by patch fields: they alter the sale that they mean, or add one."""
    stated, rest = _split(wanted)
    if not stated:
        return wanted
    return rest | _sale_patch(live, _addressed_sale(sales_in(live), stated, now), stated, now)


def resolve_exported(exported: Fields, wanted: Fields, now: datetime) -> Fields:
    """Replace the sale columns of an exported row by patch fields for the sale that the export showed.

    That sale may be over by now, so it is recognised by the cells that were left as they were.
    """
    stated, rest = _split(wanted)
    if not stated:
        return wanted
    if stated.get("sale_price") == "0":
        stated["sale_price"] = None
    sales = sales_in(exported)
    shown = shown_sale(sales, now)

    def similarity(name: str) -> tuple[int, bool]:
        return sum(stated.get(column, "") == value for column, value in to_columns(sales[name]).items()), name == shown

    return rest | _sale_patch(exported, max(sales, key=similarity, default=None), stated, now)


def resolve_whole_offer(live: Fields, wanted: Fields, now: datetime) -> Fields:
    """Replace the sale columns of a row that states a shop's whole offer by patch fields.

    Its sale takes the place of the running one and of the one that the shop stated before. Sales that were entered
    here and are still to come stay, and the row's sale ends where the first of them starts.
    """
    stated, rest = _split(wanted)
    if "sale_price" not in stated:
        return resolve(live, wanted, now)
    sales = sales_in(live)
    plain = sales.pop(PLAIN, None)
    running = {name: None for name, sale in sales.items() if sale.runs_at(now)}
    is_plain = plain is not None and stated["sale_price"] == live["sale_price"] and not running
    if known := next((name for name, sale in sales.items() if _restates(stated, sale, now, is_plain)), None):
        return rest | running | ending(PLAIN) | _sale_patch(live, known, stated, now)
    if stated["sale_price"] != live.get("sale_price") or running:
        stated = _NO_DATES | stated
    new = from_columns(live | stated)
    for kept in sales.values():
        if new and kept.starts_at and kept.starts_at > now and new.overlaps(kept, now):
            starts_first = new.starts_at is None or new.starts_at < kept.starts_at
            new = new.model_copy(update={"ends_at": kept.starts_at}) if starts_first else None
            stated = to_columns(new)
    return rest | running | stated


def _split(wanted: Fields) -> tuple[Fields, Fields]:
    """Split a SKU's fields into the sale columns and the others."""
    rest = dict(wanted)
    return {name: rest.pop(name) for name in SALE_FIELDS if name in rest}, rest


def _window(stated: Fields) -> Sale:
    """The stated dates, as a sale at no price."""
    return Sale.model_validate({"price": 0, "starts_at": stated.get("sale_from"), "ends_at": stated.get("sale_until")})


def _restates(stated: Fields, sale: Sale, now: datetime, restates_plain: bool) -> bool:
    """Whether a shop's row is about this sale: it has its start, or its price where the row has no date columns."""
    if stated["sale_price"] is None:
        return False
    if stated.keys() & _NO_DATES:
        return sale.starts_at is not None and sale.starts_at == _window(stated).starts_at
    is_same_price = stated["sale_price"] == to_columns(sale)["sale_price"]
    return is_same_price and not restates_plain and (sale.task_id is None or not sale.is_over(now))


def _addressed_sale(sales: Mapping[str, Sale], stated: Fields, now: datetime) -> str | None:
    """The name of the sale that the stated columns alter; None if they are about another."""
    window = _window(stated)
    for name, sale in sales.items():
        if window.starts_at and sale.starts_at == window.starts_at:
            return name
    # A bulk edit's sale that does not run is meant only by a row that gives its dates.
    shown = shown_sale({name: s for name, s in sales.items() if s.task_id is None or s.runs_at(now)}, now)
    if not (window.starts_at or window.ends_at):
        return shown
    overlapping = [name for name, sale in sales.items() if sale.overlaps(window, now)]
    if "sale_price" not in stated:
        has_both = window.starts_at and window.ends_at
        return overlapping[0] if overlapping and has_both else shown_sale(sales, now)
    for name in overlapping:
        sale = sales[name]
        same_end = window.ends_at is not None and sale.ends_at == window.ends_at
        same_price = stated["sale_price"] == to_columns(sale)["sale_price"]
        if (sale.runs_at(now) and window.runs_at(now)) or (sale.task_id is None and (same_end or same_price)):
            return name
    return overlapping[0] if overlapping and stated["sale_price"] is None else None


def _sale_patch(live: Fields, name: str | None, stated: Fields, now: datetime) -> Fields:
    """The patch fields that write the stated columns to the named sale, or to a new one."""
    sales = sales_in(live)
    if name == PLAIN:
        new = from_columns(live | stated)
        is_moved = new and new.starts_at not in (None, sales[PLAIN].starts_at)
        return replacing(PLAIN, new, sales) if is_moved else stated
    if name:
        before = to_columns(sales[name])
        new = from_columns(before | stated)
        return {name: live[name]} if to_columns(new) == before else replacing(name, new, sales)
    new, starts_at = from_columns(stated), _window(stated).starts_at
    if new is None and starts_at and "sale_price" in stated:
        return ending(field_for(starts_at, sales))  # changes nothing live, but withdraws such a sale if it waits
    if PLAIN not in sales and not (new and starts_at):
        return stated
    if new and not starts_at and sales[PLAIN].is_over(now):
        return _NO_DATES | stated
    return replacing(None, new, sales)
