"""Rows and patches that name archived SKUs. These are planned as new, and then given the ids that they had."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection

from shelfgate.catalog import PublishedProduct, authorship
from shelfgate.catalog.authorship import Place
from shelfgate.model.matching import pair_new_skus
from shelfgate.model.patch import Patch, apply, differing, fields_of
from shelfgate.model.source import Fields
from shelfgate.pipeline.product_plan import ProductPlan
from shelfgate.pipeline.undo.rules import edited_by_others


def edits_to_keep(conn: Connection, published: Iterable[PublishedProduct]) -> dict[int, set[Place]]:
    """By product id, the fields that someone other than an undone task has edited."""
    archived = {live.id: 0 for live in published}
    entries = authorship.entries_after(conn, archived)
    return {spu_id: edited_by_others(entries[spu_id]) for spu_id in archived}


def without_archived(live: PublishedProduct | None, addressed: Container[int]) -> PublishedProduct | None:
    """The product to plan against. If an archived SKU is `addressed` by id, as in an export, it is edited as it is."""
    if live is None or any(sku.archived and sku.id in addressed for sku in live.product.skus):
        return live
    active = live.product.without_archived()
    return live if active is live.product else replace(live, product=active) if active else None


def restore(plan: ProductPlan, live: PublishedProduct, kept: Mapping[int, set[Place]]) -> None:
    """Make a plan against `without_archived(live)` restore the archived SKUs that it would add.

    A restored SKU or product keeps only the values in `kept`, which is from `edits_to_keep`.
    """
    if not plan.patch:
        return
    archived = [sku for sku in live.product.skus if sku.archived]
    pairs = pair_new_skus({sku_id: plan.patch.skus[sku_id] for sku_id in plan.patch.new_sku_ids}, archived)

    def overwrite(sku_id: int | None, old: Fields, new: Fields) -> Fields:
        stale = (name for name in old if name in ("status", "archived") or (sku_id, name) not in kept[live.id])
        wanted = {name: value for name, value in (dict.fromkeys(stale) | new).items() if name != "key"}
        changed = differing(old, wanted)
        plan.restated += [(sku_id, name) for name in wanted if name not in changed]
        return changed

    patch = Patch(
        overwrite(None, fields_of(live.product), plan.patch.product) if live.product.archived else plan.patch.product
    )
    for sku_id, fields in plan.patch.skus.items():
        sku = pairs[sku_id][0] if sku_id in pairs else None
        patch.skus[sku.id if sku else sku_id] = overwrite(sku.id, fields_of(sku), fields) if sku else fields
    plan.patch, plan.after = patch, apply(live.product, patch)
    plan.counts = [c._replace(sku_id=pairs[c.sku_id][0].id) if c.sku_id in pairs else c for c in plan.counts]
