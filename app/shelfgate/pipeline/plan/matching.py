"""Which SKU each row of a product is about."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from shelfgate.errors import RowCode
from shelfgate.model.document import Product, Sku
from shelfgate.model.keys import fold, fold_options
from shelfgate.model.merge import Identity
from shelfgate.model.source import SourceRow
from shelfgate.pipeline.plan.repeated_rows import row_name, settle_repeats
from shelfgate.pipeline.product_plan import PlanRow
from shelfgate.pipeline.row_problems import ambiguous


def match(lines: Sequence[PlanRow], live: Product | None) -> None:
    """Set each line's `sku_id`, and put a changed code or changed options among its row's SKU fields."""
    siblings = _Siblings(live.skus if live else ())
    unplaced = [line for line in lines if line.sku_id is None and _names_a_sku(line.row)]
    for line in unplaced:
        found = siblings.fitting(line.row)
        if len(found) == 1:
            line.sku_id = found[0].id
        elif found:
            line.report(ambiguous(row_name(line.row), [sku.label or f"#{sku.id}" for sku in found]))

    if len(lines) == 1 and lines[0].sku_id is not None:
        return
    # What is left may be a live SKU under a new code or new options, but only one that no other row names.
    claimed = {line.sku_id for line in lines}
    codes = Counter(_identity(line.row)[0] for line in lines)
    whole_product = any("title" in line.row.product for line in lines)
    new_ids: dict[Identity, int] = {}
    for line in unplaced:
        row = line.row
        if line.sku_id is not None or any(error.code is RowCode.AMBIGUOUS_SKU for error in row.errors):
            continue
        may_keep_code = codes[_identity(row)[0]] == 1 and not row.partial
        renamed = siblings.renamed(row, may_keep_code and (whole_product or not row.options_identify))
        if renamed and renamed.id not in claimed:
            line.sku_id = renamed.id
            claimed.add(renamed.id)
            rename(row, renamed)
        elif live and not row.product_key and not row.options and not siblings.has_code(row):
            _names_the_product(line, live)
        else:
            line.sku_id = new_ids.setdefault(_identity(row), -len(new_ids) - 1)
            row.sku |= {"code": row.sku_code, "options": [list(option) for option in row.options or ()]}
    settle_repeats(lines)


def rename(row: SourceRow, sku: Sku) -> None:
    """A code that differs only in its spelling stays, and so do the options that the row does not name."""
    if row.sku_code and fold(row.sku_code) != fold(sku.code or ""):
        row.sku["code"] = row.sku_code
    if row.options is None or not (row.options or row.options_identify):
        return
    options = {} if row.options_identify else {fold(name): (name, value) for name, value in sku.options}
    options |= {fold(name): (name, value) for name, value in row.options}
    if fold_options(options.values()) != fold_options(sku.options):
        row.sku["options"] = [list(option) for option in options.values()]


class _Siblings:
    def __init__(self, skus: Sequence[Sku]) -> None:
        self._skus = skus
        self._options = {sku.id: fold_options(sku.options) for sku in skus}
        self._by_code: dict[str | None, list[Sku]] = defaultdict(list)
        self._by_options: dict[tuple[tuple[str, str], ...], list[Sku]] = defaultdict(list)
        for sku in skus:
            self._by_code[fold(sku.code) if sku.code else None].append(sku)
            self._by_options[self._options[sku.id]].append(sku)

    def has_code(self, row: SourceRow) -> bool:
        return bool(self._by_code[_identity(row)[0]])

    def fitting(self, row: SourceRow) -> list[Sku]:
        """The SKUs that agree with all that the row says of its identity."""
        code, options = _identity(row)
        candidates = self._by_code[code] if code else self._skus
        if row.options is not None:
            same = self._by_options[options] if not code else candidates
            exact = [sku for sku in same if self._options[sku.id] == options]
            if exact or row.options_identify:
                return exact if code else [sku for sku in exact if not sku.code] or exact
        return [sku for sku in candidates if set(options) <= set(self._options[sku.id])]

    def renamed(self, row: SourceRow, may_keep_code: bool) -> Sku | None:
        code, options = _identity(row)
        same_options = self._by_options[options]
        options_decide = row.options_identify and row.options is not None
        if len(same_options) == 1 and (options_decide or not same_options[0].code):
            return same_options[0]
        if code and may_keep_code and len(self._by_code[code]) == 1:
            return self._by_code[code][0]
        return None


def _names_a_sku(row: SourceRow) -> bool:
    """A row with a product key alone, and nothing that only a SKU has, is about the product."""
    if any(error.field in ("sku", "product") or (error.field or "").startswith("option") for error in row.errors):
        return False
    if row.has_sku and (row.sku_code or row.options or _has_sku_values(row)):
        return True
    _status_to_product(row)
    return False


def _names_the_product(line: PlanRow, live: Product) -> None:
    """The row's code is no SKU's but a product's key, as a parent SKU is."""
    if line.row.shared_availability:
        line.row.stock = None
        line.row.sku.pop("availability", None)
    if _has_sku_values(line.row):
        line.report(ambiguous(row_name(line.row), [sku.label or f"#{sku.id}" for sku in live.skus]))
    else:
        _status_to_product(line.row)


def _has_sku_values(row: SourceRow) -> bool:
    stated = any(value is not None for name, value in row.sku.items() if name not in ("status", "currency"))
    return stated or isinstance(row.stock, int) or any(error.field == "price" for error in row.errors)


def _status_to_product(row: SourceRow) -> None:
    if "status" in row.sku:
        row.product.setdefault("status", row.sku.pop("status"))


def _identity(row: SourceRow) -> Identity:
    return fold(row.sku_code) if row.sku_code else None, fold_options(row.options or ())
