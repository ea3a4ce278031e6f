"""Gives each of a file's rows the SKU that it is about. Some rows are about the product alone."""

from collections.abc import Sequence

from shelfgate.model.document import Product
from shelfgate.model.keys import fold
from shelfgate.model.matching import Identity, SkuName, match_skus
from shelfgate.model.source import SourceRow
from shelfgate.pipeline.plan.repeated_rows import row_name, settle_repeats
from shelfgate.pipeline.product_plan import PlanItem
from shelfgate.pipeline.row_problems import ambiguous


def match_rows(lines: Sequence[PlanItem], live: Product | None) -> None:
    """Set each row's `sku_id`, and put a changed code or changed options among its SKU fields."""
    skus, new_ids = live.skus if live else (), dict[Identity, int]()
    unplaced = [line for line in lines if line.sku_id is None and _names_a_sku(line.row)]
    other_codes = {sku_name(line.row).identity[0] for line in set(lines).difference(unplaced)}
    whole_product = any("title" in line.row.product for line in lines)

    def name_of(row: SourceRow) -> SkuName:
        """Only rows that show all the SKUs with a code can tell that its options have changed."""
        is_complete = not row.partial and (whole_product or not row.options_identify)
        return sku_name(row, code_identifies=is_complete and fold(row.sku_code or "") not in other_codes)

    names = [name_of(line.row) for line in unplaced]
    matches = match_skus(names, skus, (line.sku_id for line in lines))
    for line, match in zip(unplaced, matches, strict=True):
        if match.sku:
            line.sku_id = match.sku.id
        elif match.candidates:
            line.report(ambiguous(row_name(line.row), match.candidates))
        elif live and _has_product_key_as_code(line.row, live):
            _apply_to_product(line, live)
        else:
            line.sku_id = new_ids.setdefault(match.identity, -len(new_ids) - 1)
        if line.sku_id:
            line.row.sku |= match.fields
    if len(lines) > 1:
        settle_repeats(lines)


def sku_name(row: SourceRow, *, code_identifies: bool = True) -> SkuName:
    return SkuName(row.sku_code, row.options, row.options_identify, code_identifies)


def _names_a_sku(row: SourceRow) -> bool:
    """Whether a row is about a SKU. If it is about the product, its status is moved there."""
    if any(error.field in ("sku", "product") or (error.field or "").startswith("option") for error in row.errors):
        return False
    if row.has_sku and (row.sku_code or row.options or _has_sku_values(row)):
        return True
    _move_status_to_product(row)
    return False


def _has_product_key_as_code(row: SourceRow, live: Product) -> bool:
    """Whether the row's code is no SKU's and has found the product by its key, as a parent SKU does."""
    code = fold(row.sku_code or "")
    return not (row.product_key or row.options or any(fold(sku.code or "") == code for sku in live.skus))


def _apply_to_product(line: PlanItem, live: Product) -> None:
    if line.row.shared_availability:
        line.row.stock = None
        line.row.sku.pop("availability", None)
    if _has_sku_values(line.row):
        line.report(ambiguous(row_name(line.row), live.skus))
    else:
        _move_status_to_product(line.row)


def _has_sku_values(row: SourceRow) -> bool:
    stated = any(value is not None for name, value in row.sku.items() if name not in ("status", "currency"))
    return stated or isinstance(row.stock, int) or any(error.field == "price" for error in row.errors)


def _move_status_to_product(row: SourceRow) -> None:
    if "status" in row.sku:
        row.product.setdefault("status", row.sku.pop("status"))
