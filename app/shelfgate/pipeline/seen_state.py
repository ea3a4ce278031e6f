"""What the author of a row had seen of its product, and what earlier uploads of the same sheet said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from shelfgate.catalog.authorship import Place
from shelfgate.model.document import Product
from shelfgate.model.keys import fold, fold_options
from shelfgate.model.patch import fields_of
from shelfgate.model.source import Count, Fields, SourceRow


@dataclass(frozen=True)
class Baseline:
    """A product as the author of a row knew it. Whatever is live and differs from this is someone else's change."""

    version: int | None = None  # None if the product did not exist
    product: Product | None = None
    written: Mapping[Place, Any] = field(default_factory=dict)  # since then, by the sheet's own uploads
    stock: Mapping[int, Count] = field(default_factory=dict)  # by SKU id; a SKU that is left out has not changed
    recounted: frozenset[int] = frozenset()  # the SKUs whose stock someone else has counted since

    def fields(self, sku_id: int | None) -> Fields:
        """Return the known fields of a SKU, or for None those of the product."""
        part = self.product.sku(sku_id) if self.product and sku_id else self.product
        written = {name: value for (owner, name), value in self.written.items() if owner == sku_id}
        return overlay(fields_of(part) if part else {}, written)


class EditedCells(NamedTuple):
    """The cells in which a row differs from its export. A row that was added to the sheet differs in all."""

    row: str  # which row of its product it is: a SKU's id, or else a code and options
    product: Fields
    sku: Fields
    stock: Count | None

    def updated(self, product: Fields, sku: Fields, stock: Count | None) -> "EditedCells":
        return EditedCells(self.row, self.product | product, self.sku | sku, self.stock if stock is None else stock)


class EarlierUpload(NamedTuple):
    """One row as an earlier task had it, and what became of it."""

    cells: EditedCells
    is_applied: bool  # the row was published or unchanged, or its conflict was resolved
    is_counted: bool  # its stock was recorded, whatever became of the rest
    is_waiting: bool
    is_by_other_user: bool


class Sheet(NamedTuple):
    """The export that a row is in, and the earlier uploads of its product's rows, oldest first."""

    id: str
    uploads: Sequence[EarlierUpload] = ()


def added_row_name(row: SourceRow) -> str:
    """Return the `EditedCells.row` of a row that is not the exported row of a SKU."""
    return orjson.dumps([fold(row.sku_code or ""), fold_options(row.options or ())]).decode()


def overlay(fields: Fields, changes: Fields) -> Fields:
    """Return `fields` with `changes` written over them, where None removes a field."""
    return {name: value for name, value in (fields | changes).items() if value is not None} if changes else fields
