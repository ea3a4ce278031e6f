"""Rows that come back from an export. Only their edited cells apply, so an old sheet undoes nobody's work."""

from collections import Counter
from collections.abc import Sequence

from shelfgate import clock
from shelfgate.catalog import Live
from shelfgate.errors import RowCode
from shelfgate.inventory import on_hand
from shelfgate.model.document import Product, Sku
from shelfgate.model.keys import fold, fold_options, lost_zeros
from shelfgate.model.merge import Conflict, merge_fields
from shelfgate.model.parts import with_pieces
from shelfgate.model.patch import canonical, differing, field_kind, fields_of
from shelfgate.model.sale_columns import resolve_exported
from shelfgate.model.source import Fields, SourceRow
from shelfgate.supply.planning.lines import Facts, Line
from shelfgate.supply.planning.matching import rename
from shelfgate.supply.validation import column_name, conflict_problem


def keep_edited_cells(lines: Sequence[Line], live: Live, facts: Facts) -> None:
    if not (stamped := [line.row.exported.sku_id for line in lines if line.row.exported]):
        return
    stamps = Counter(stamped)
    live_fields = with_pieces(fields_of(live.product))
    live_skus = {sku.id: sku for sku in live.product.skus}
    for line in lines:
        row, stamp = line.row, line.row.exported
        then = facts.versions.get((live.id, stamp.version)) if stamp else None
        sku_then = then.sku(stamp.sku_id) if stamp and then else None
        if not (stamp and then and sku_then):
            continue  # from another site, or a row that was copied to start another product
        row.product = _edited(line, None, with_pieces(fields_of(then)), live_fields, row.product)
        same_code, same_options = _same_identity(row, sku_then)
        # A second row with the same stamp was copied from this one to make a new variant.
        alone = stamps[stamp.sku_id] == 1
        if not ((same_code and same_options) or (alone and (same_code or same_options))):
            continue
        line.sku_id = sku_then.id
        if not (same_code and same_options):
            rename(row, sku_then)
        cells_then, cells_now = _cells(then, sku_then), _cells(live.product, live_skus[sku_then.id])
        row.sku, row.sales_resolved = resolve_exported(cells_then, row.sku, clock.now()), True
        row.sku = _edited(line, sku_then.id, cells_then, cells_now, row.sku)
        row.sku |= {name: None for name in ("compare_at_price",) if row.sku.get(name) == "0"}
        row.left_empty = tuple(name for name in row.left_empty if name in map(field_kind, cells_then))
        stock_now = on_hand(facts.stock, sku_then.id)
        if row.stock == stamp.stock:
            row.stock = None
        elif row.stock is not None and stock_now not in (stamp.stock, row.stock):
            line.report(conflict_problem(Conflict(sku_then.id, "stock", stamp.stock, stock_now, row.stock)))


def _same_identity(row: SourceRow, sku: Sku) -> tuple[bool, bool]:
    same_code = not row.sku_code or fold(row.sku_code) == fold(sku.code or "") or lost_zeros(sku.code, row.sku_code)
    exported = dict(fold_options(sku.options))
    same_options = all(
        exported.get(name) == value or lost_zeros(exported.get(name), value)
        for name, value in fold_options(row.options or ())
    )
    return same_code, same_options


def _cells(product: Product, sku: Sku) -> Fields:
    return fields_of(sku) | {"status": canonical("status", product.status_of(sku).value)}


def _edited(line: Line, sku_id: int | None, then: Fields, now: Fields, cells: Fields) -> Fields:
    edited = differing(then, cells)
    for name, value in list(edited.items()):
        if lost_zeros(then.get(name), value):
            line.report(RowCode.LEADING_ZEROS_KEPT.warning(column_name(name), exported=then[name], value=value))
            del edited[name]
    for conflict in merge_fields(sku_id, then, now, edited)[1]:
        line.report(conflict_problem(conflict))
    return edited
