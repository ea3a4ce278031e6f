"""How a change moves prices, and how far they have come since someone last reviewed them."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from shelfgate.model.document import Product, Sku
from shelfgate.model.money import decimal_text

# "<SKU id>:<which price>" -> the amount last reviewed, for the prices that have moved since.
Reviewed = Mapping[str, str]


class Move(NamedTuple):
    sku: Sku
    name: str  # its key in `Reviewed`
    before: Decimal
    after: Decimal
    reviewed: Decimal
    is_sale: bool

    @property
    def ratio(self) -> Decimal:
        return self.after / self.before - 1

    @property
    def steps_away(self) -> bool:
        return abs(self.after - self.reviewed) > abs(self.before - self.reviewed)


def price_moves(before: Product, after: Product, reviewed: Reviewed) -> list[Move]:
    """Amounts in different currencies are not compared."""
    return [
        move
        for old, new in _changed_skus(before, after)
        if old.currency == new.currency
        for move in _moves(old, new, reviewed)
    ]


def reviewed_after(before: Product, after: Product, reviewed: Reviewed, *, approved: bool) -> Reviewed:
    """What to remember once the change is published."""
    kept = dict(reviewed)
    for move in price_moves(before, after, reviewed):
        if approved or move.after == move.reviewed:
            kept.pop(move.name, None)
        else:
            kept[move.name] = decimal_text(move.reviewed)
    for old, new in _changed_skus(before, after):
        if old.currency != new.currency or old.undone:
            kept = {name: amount for name, amount in kept.items() if not name.startswith(f"{new.id}:")}
        elif new.sale_price is None:
            kept.pop(f"{new.id}:sale", None)
    return kept


def _changed_skus(before: Product, after: Product) -> Iterator[tuple[Sku, Sku]]:
    old = {sku.id: sku for sku in before.skus}
    return ((old[sku.id], sku) for sku in after.skus if vars(old.get(sku.id, sku)) != vars(sku))


def _moves(old: Sku, new: Sku, reviewed: Reviewed) -> Iterator[Move]:
    def move(name: str, basis: str, before: Decimal | None, after: Decimal | None) -> Iterator[Move]:
        if before and after is not None and after != before:
            last = Decimal(reviewed.get(f"{new.id}:{basis}", before))
            yield Move(new, f"{new.id}:{name}", before, after, last, name == "sale")

    yield from move("price", "price", old.price, new.price)
    if new.sale_price is None and not new.rate_plans:
        return
    # A running sale is compared with itself; a new or a longer one with the regular price.
    if old.sale_price and _within_old_window(old, new):
        yield from move("sale", "sale", old.sale_price, new.sale_price)
    else:
        yield from move("sale", "price", old.price, new.sale_price)
    old_plans = {plan.name: plan.price for plan in old.rate_plans}
    for plan in new.rate_plans:
        yield from move(f"plan:{plan.name}", f"plan:{plan.name}", old_plans.get(plan.name), plan.price)


def _within_old_window(old: Sku, new: Sku) -> bool:
    starts_no_sooner = old.sale_from is None or (new.sale_from is not None and new.sale_from >= old.sale_from)
    ends_no_later = old.sale_until is None or (new.sale_until is not None and new.sale_until <= old.sale_until)
    return starts_no_sooner and ends_no_later
