"""A product's quality score: five parts of 20 points, from which each shortfall takes some."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum

from shelfgate.channels.quality.rules import Subject
from shelfgate.errors import CategoryCode
from shelfgate.i18n import N_, _
from shelfgate.model.document import Sku
from shelfgate.model.gtin import is_valid_gtin
from shelfgate.model.offer import current_sales

PART_POINTS = 20
SHORT_DESCRIPTION = 40
DEEPEST_DISCOUNT = Decimal("0.7")
WIDEST_SPREAD = 20


class Part(Enum):
    CONTENT = N_("Content")
    MODEL = N_("Model")
    SELLABILITY = N_("Sellability")
    FULFILMENT = N_("Fulfilment")
    RISK = N_("Low risk")

    @property
    def title(self) -> str:
        return _(self.value)


FULL_SCORE = PART_POINTS * len(Part)


class Shortfall(Enum):
    IMAGE = Part.CONTENT, 12, N_("Add an image.")
    DESCRIPTION = Part.CONTENT, 6, N_("Write a description of a sentence or more.")
    TITLE = Part.CONTENT, 2, N_("Give it a title that is more than its code.")
    REQUIRED = Part.MODEL, 8, N_("Fill in the fields and the place that its category requires.")
    BRAND = Part.MODEL, 4, N_("Name the brand.")
    CODE = Part.MODEL, 4, N_("Give every SKU a code of its own.")
    IDENTIFIER = Part.MODEL, 4, N_("Give every SKU a barcode or a part number.")
    OFF_SALE = Part.SELLABILITY, 6, N_("Put it online, with all that its category requires.")
    PRICE = Part.SELLABILITY, 6, N_("Give every SKU a valid price.")
    ALL_STOCK = Part.SELLABILITY, 8, N_("Add stock.")
    SOME_STOCK = Part.SELLABILITY, 3, N_("Restock the SKUs that are sold out.")
    FULFILMENT_RULE = Part.FULFILMENT, 10, N_("Choose a fulfilment rule.")
    REFUND_RULE = Part.FULFILMENT, 6, N_("Choose a refund rule.")
    BUYER_INPUT = Part.FULFILMENT, 4, N_("Say what a buyer must enter.")
    DISCOUNT = Part.RISK, 8, N_("Check the discount: it is so deep that it looks like a mistake.")
    SPREAD = Part.RISK, 6, N_("Check the variants' prices: they are far apart, or in several currencies.")
    BARCODE = Part.RISK, 6, N_("Correct the barcode that is invalid or repeated.")

    def __init__(self, part: Part, points: int, advice: str) -> None:
        self.part, self.points, self._advice = part, points, advice

    @property
    def advice(self) -> str:
        return _(self._advice)


def shortfalls(subject: Subject) -> list[Shortfall]:
    skus = subject.offered or subject.live.product.skus
    return [shortfall for shortfall, holds in _tests(subject, skus) if holds]


def total(found: Sequence[Shortfall]) -> int:
    return FULL_SCORE - sum(shortfall.points for shortfall in found)


def by_part(found: Sequence[Shortfall]) -> dict[Part, int]:
    return {part: PART_POINTS - sum(one.points for one in found if one.part is part) for part in Part}


def _tests(subject: Subject, skus: Sequence[Sku]) -> Iterator[tuple[Shortfall, bool]]:
    product, lacking = subject.live.product, {reason.code for reason in subject.lacks}
    codes = [sku.code for sku in skus]
    yield Shortfall.IMAGE, not subject.has_image
    # In bytes, since a Chinese character says as much as several letters.
    yield Shortfall.DESCRIPTION, len((product.description or "")[:SHORT_DESCRIPTION].encode()) < SHORT_DESCRIPTION
    yield Shortfall.TITLE, product.title in codes

    has_no_place = CategoryCode.RESOURCE_MISSING in lacking or CategoryCode.LOCATION_MISSING in lacking
    is_goods = not product.resource and (
        not product.fulfilment_rule or product.fulfilment_rule.method in ("shipping", "pickup")
    )
    yield Shortfall.REQUIRED, has_no_place or _lacks_a_field(subject, skus)
    yield Shortfall.BRAND, is_goods and not product.brand
    yield Shortfall.CODE, not all(codes) or len(set(codes)) < len(codes)
    yield Shortfall.IDENTIFIER, is_goods and not all(sku.gtin or sku.mpn for sku in skus)

    in_stock = sum(map(subject.has_stock, skus))
    yield Shortfall.OFF_SALE, not subject.is_on_sale or bool(lacking)
    yield Shortfall.PRICE, not all(map(subject.has_price, skus))
    yield Shortfall.ALL_STOCK, not in_stock
    yield Shortfall.SOME_STOCK, 0 < in_stock < len(skus)

    yield Shortfall.FULFILMENT_RULE, not product.fulfilment_rule
    yield Shortfall.REFUND_RULE, not product.refund_rule
    yield Shortfall.BUYER_INPUT, CategoryCode.INPUT_SCHEMA_MISSING in lacking

    barcodes = [sku.gtin for sku in skus if sku.gtin]
    yield Shortfall.DISCOUNT, any(_is_deeply_discounted(subject, sku) for sku in skus)
    yield Shortfall.SPREAD, len(skus) > 1 and _are_far_apart(skus)
    yield Shortfall.BARCODE, len(set(barcodes)) < len(barcodes) or not all(map(is_valid_gtin, barcodes))


def _lacks_a_field(subject: Subject, skus: Sequence[Sku]) -> bool:
    return any(
        spec.name not in holder.attributes
        for spec in subject.template.fields
        if spec.required
        for holder in (skus if spec.scope == "sku" else [subject.live.product])
    )


def _is_deeply_discounted(subject: Subject, sku: Sku) -> bool:
    """A sale counts from when it is published, since that is when it can still be corrected."""
    lowest = min((sale.price for sale in current_sales(sku, subject.now)), default=sku.price)
    highest = max(sku.price or 0, sku.compare_at_price or 0)
    return lowest is not None and lowest < highest * (1 - DEEPEST_DISCOUNT)


def _are_far_apart(skus: Sequence[Sku]) -> bool:
    prices = [sku.price or Decimal(0) for sku in skus]
    return len({sku.currency for sku in skus}) > 1 or max(prices) > min(prices) * WIDEST_SPREAD
