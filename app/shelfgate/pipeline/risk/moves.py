"""How a change moves what a buyer pays, and how far each price has come since it was last reviewed."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from shelfgate.model.document import Product, RatePlan, Sku, Status
from shelfgate.model.keys import fold, fold_options
from shelfgate.model.money import decimal_text
from shelfgate.model.offer import Price, price_at, sale_edges, sales_of

# "<SKU id>:<which price>" -> the amount last reviewed or first published, for the prices that have moved since.
ReviewedValues = Mapping[str, str]

_LOWEST_PLAN = "lowest"


class PriceMove(NamedTuple):
    """A difference in what a buyer pays for one SKU, at some time or on some rate plan."""

    sku: Sku
    name: str  # its key in `ReviewedValues`
    before: Decimal
    after: Decimal
    reviewed: Decimal
    is_sale: bool

    @property
    def ratio(self) -> Decimal:
        return self.after / self.before - 1

    @property
    def factor(self) -> Decimal:
        """The move's size without its direction: a tenth of the price is as far off as ten times it."""
        return max(self.after, self.before) / min(self.after or 1, self.before)

    @property
    def steps_away(self) -> bool:
        return abs(self.after - self.reviewed) > abs(self.before - self.reviewed)


def price_moves(before: Product, after: Product, reviewed: ReviewedValues, now: datetime) -> list[PriceMove]:
    """List the price moves of a change from `now` on. Amounts in different currencies are not compared."""
    pairs = _comparable_skus(before, after)
    return [move for old, new in pairs if old.currency == new.currency for move in _moves(old, new, reviewed, now)]


def prices_from(now: datetime, old: Sku, new: Sku) -> list[tuple[Price, Price]]:
    """List a SKU's old and new price now, and at each later start or end of a sale, without repeats."""
    edges = sale_edges(old, now) | sale_edges(new, now)
    return list(dict.fromkeys((price_at(old, moment), price_at(new, moment)) for moment in (now, *sorted(edges))))


def goes_offline(before: Product, after: Product) -> bool:
    on_sale = {sku.id for sku in before.skus if before.status_of(sku) != Status.OFFLINE}
    return any(sku.id in on_sale and after.status_of(sku) == Status.OFFLINE for sku in after.skus)


def reviewed_after(
    before: Product, after: Product, reviewed: ReviewedValues, now: datetime, *, approved: bool
) -> ReviewedValues:
    """Return the last reviewed amounts to store once a change is published."""
    kept = dict(reviewed)

    def remember(name: str, amount: Decimal | None, last: Decimal) -> None:
        if approved or amount == last:
            kept.pop(name, None)
        else:
            kept[name] = decimal_text(last)

    for old, new in _changed_skus(before, after):
        if old.currency != new.currency or old.archived:
            kept = {name: amount for name, amount in kept.items() if not name.startswith(f"{new.id}:")}
            continue
        regular = f"{new.id}:price"
        if old.price and old.price != new.price:  # also while a sale hides it
            remember(regular, new.price, Decimal(reviewed.get(regular, old.price)))
        for move in _moves(old, new, reviewed, now):
            if move.name != regular:
                remember(move.name, move.after, move.reviewed)
        if not sales_of(new):
            kept.pop(f"{new.id}:sale", None)
    return kept


def _changed_skus(before: Product, after: Product) -> Iterator[tuple[Sku, Sku]]:
    old = {sku.id: sku for sku in before.skus}
    return ((old[sku.id], sku) for sku in after.skus if vars(old.get(sku.id, sku)) != vars(sku))


def _comparable_skus(before: Product, after: Product) -> Iterator[tuple[Sku, Sku]]:
    """Pair each changed SKU with its old self, and with the sibling whose options, code or place it takes over."""
    yield from _changed_skus(before, after)
    names = {sku.id: (sku.options, sku.code) for sku in before.skus}
    renamed = [sku for sku in after.skus if names.get(sku.id) != (sku.options, sku.code)]
    if not renamed:
        return
    codes = {sku.id: sku.code for sku in after.skus}
    active = [sku for sku in before.skus if not sku.archived]
    by_options = {fold_options(sku.options): sku for sku in active if sku.options}
    # Shops repeat a code among variants, so only a code that its holder gives up identifies an offer.
    by_code = {fold(sku.code): sku for sku in active if sku.code and codes[sku.id] != sku.code}
    # If the change takes a SKU offline, a new variant may be any online one under another name.
    online = [sku for sku in before.skus if before.status_of(sku) != Status.OFFLINE]
    replaceable = online if goes_offline(before, after) else []
    for sku in renamed:
        keeps_options = sku.id in names and fold_options(names[sku.id][0]) == fold_options(sku.options)
        earlier = None if keeps_options else by_options.get(fold_options(sku.options))
        earlier = earlier or by_code.get(fold(sku.code or ""))
        if earlier and earlier.id != sku.id:
            yield earlier, sku
        elif sku.id not in names and after.status_of(sku) != Status.OFFLINE and replaceable:
            yield min(replaceable, key=partial(_distance, sku)), sku


def _distance(sku: Sku, other: Sku) -> tuple[bool, Decimal]:
    return sku.currency != other.currency, abs((sku.price or Decimal()) / (other.price or 1) - 1)


def _moves(old: Sku, new: Sku, reviewed: ReviewedValues, now: datetime) -> Iterator[PriceMove]:
    def move(name: str, basis: str, before: Decimal, after: Decimal, start: Decimal) -> Iterator[PriceMove]:
        if before and after != before:
            last = Decimal(reviewed.get(f"{old.id}:{basis}", start))
            yield PriceMove(new, f"{new.id}:{name}", before, after, last, name == "sale")

    if old.price is None or new.price is None:
        return
    has_sale = sales_of(old) or sales_of(new)
    if not has_sale:
        yield from move("price", "price", old.price, new.price, old.price)
    for was, will_be in prices_from(now, old, new) if has_sale else ():
        stays_on_sale = was.on_sale and will_be.on_sale
        basis, start = ("sale", was.amount) if stays_on_sale else ("price", old.price)
        yield from move("sale" if will_be.on_sale else "price", basis, was.amount, will_be.amount, start)
    if old.rate_plans == new.rate_plans:
        return
    pairs = _paired_plans(old.rate_plans, new.rate_plans)
    for earlier, later in pairs:
        yield from move(f"plan:{later.name}", f"plan:{earlier.name}", earlier.price, later.price, earlier.price)
    # Adding or removing a plan can move the least that a stay costs.
    lowest = [min((plan.price for plan in sku.rate_plans), default=sku.price) or Decimal() for sku in (old, new)]
    if all([earlier.price, later.price] != lowest for earlier, later in pairs):
        yield from move(_LOWEST_PLAN, _LOWEST_PLAN, lowest[0], lowest[1], lowest[0])


def _paired_plans(old: Sequence[RatePlan], new: Sequence[RatePlan]) -> list[tuple[RatePlan, RatePlan]]:
    """Pair rate plans by name. Where some names go and others come, each is paired with the most similar one."""
    old_names, new_names = {plan.name: plan for plan in old}, {plan.name for plan in new}
    pairs = [(old_names[plan.name], plan) for plan in new if plan.name in old_names]
    removed = [plan for plan in old if plan.name not in new_names]
    added = [plan for plan in new if plan.name not in old_names]
    if removed and added:
        pairs += [(_most_similar(plan, removed), plan) for plan in added]
        pairs += [(plan, _most_similar(plan, added)) for plan in removed]
    return list(dict.fromkeys(pairs))


def _most_similar(plan: RatePlan, candidates: Sequence[RatePlan]) -> RatePlan:
    def terms(rate_plan: RatePlan) -> tuple[bool, bool, int]:
        return rate_plan.breakfast, rate_plan.refundable, rate_plan.min_nights

    return min(candidates, key=lambda other: (terms(other) != terms(plan), abs(other.price - plan.price)))
