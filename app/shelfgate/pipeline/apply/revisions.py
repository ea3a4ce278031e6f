"""The ids that a batch's new products and SKUs get, and the version that a verdict leads to."""

from collections.abc import Sequence
from typing import NamedTuple

from shelfgate import catalog
from shelfgate.catalog import PublishedProduct, Revision
from shelfgate.catalog.categories import Templates
from shelfgate.infra.db import Database, restores
from shelfgate.model.keys import fold
from shelfgate.model.patch import Patch, renumber
from shelfgate.pipeline.apply.verdict import Verdict
from shelfgate.pipeline.staging import StagedChange


class Ids(NamedTuple):
    product: int
    skus: list[int]
    floor: int  # of the latest restore

    def version_after(self, before: PublishedProduct) -> int:
        """Only a product that is older than the latest restore can have had versions that the backup lacked."""
        return restores.next_number(before.version, self.floor if before.id <= self.floor else 0)

    def for_new_skus(self, patch: Patch) -> dict[int, int]:
        """A patch that was moved onto a later version may add fewer SKUs than were planned."""
        wanted = patch.new_sku_ids
        return dict(zip(wanted, self.skus[: len(wanted)], strict=True))


def reserve(db: Database, staged: Sequence[StagedChange]) -> dict[str, Ids]:
    """By product key."""
    new_products = sum(one.creates for one in staged)
    products, skus = catalog.reserve_ids(db, new_products, sum(len(one.patch.new_sku_ids) for one in staged))
    with db.read() as conn:
        floor = restores.id_floor(conn)
    return {
        one.key: Ids(one.spu_id or next(products), [next(skus) for _ in one.patch.new_sku_ids], floor) for one in staged
    }


def revision_of(
    verdict: Verdict, before: PublishedProduct | None, ids: Ids, merchant_id: int, templates: Templates
) -> Revision:
    assert verdict.after
    product = renumber(verdict.after, ids.for_new_skus(verdict.staged.patch))
    reasons = tuple(catalog.unsellable_reasons(product, templates[product.category]))
    spu_id, version = (before.id, ids.version_after(before)) if before else (ids.product, 1)
    return catalog.revise(before, PublishedProduct(spu_id, merchant_id, fold(product.key), version, product, reasons))
