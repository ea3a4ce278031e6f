"""Restores archived SKUs that rows or patches name: they are planned as new, and then given their old ids."""

from collections.abc import Container, Mapping
from dataclasses import replace

from shelfgate.catalog import PublishedProduct, authorship
from shelfgate.catalog.authorship import Place
from shelfgate.infra.db import Database
from shelfgate.model import resource
from shelfgate.model.matching import pair_new_skus
from shelfgate.model.patch import Patch, apply, differing, fields_of
from shelfgate.model.source import Fields
from shelfgate.pipeline.product_plan import ProductPlan
from shelfgate.pipeline.staging import PublishedByKey
from shelfgate.pipeline.undo.rules import edited_by_others


def without_archived(live: PublishedProduct | None, addressed: Container[int]) -> PublishedProduct | None:
    """Return the product to plan against. If an archived SKU is `addressed` by id, as in an export, all stay."""
    if live is None or any(sku.archived and sku.id in addressed for sku in live.product.skus):
        return live
    active = live.product.without_archived()
    return live if active is live.product else replace(live, product=active) if active else None


def restore_archived(
    db: Database,
    plans: Mapping[str, ProductPlan],
    published: PublishedByKey,
    targets: Mapping[str, PublishedProduct | None],
) -> None:
    """Make the plans against a target from `without_archived` restore the archived SKUs that they would add."""
    reduced = {key: live for key, live in published.items() if targets[key] is not live}
    entries = db.fetch(authorship.entries_after, {live.id: 0 for live in reduced.values()})
    for key, live in reduced.items():
        _restore(plans[key], live, edited_by_others(entries[live.id]))


def _restore(plan: ProductPlan, live: PublishedProduct, kept: set[Place]) -> None:
    """Give a plan's new SKUs the ids of archived ones. Of their old values, only those at the places `kept` stay."""
    if not plan.patch:
        return
    archived = [sku for sku in live.product.skus if sku.archived]
    pairs = pair_new_skus({sku_id: plan.patch.skus[sku_id] for sku_id in plan.patch.new_sku_ids}, archived)

    def overwrite(sku_id: int | None, old: Fields, new: Fields) -> Fields:
        stale = (name for name in old if name in ("status", "archived") or (sku_id, name) not in kept)
        wanted = {name: value for name, value in (dict.fromkeys(stale) | new).items() if name != "key"}
        changed = differing(old, wanted)
        plan.restated += [(sku_id, name) for name in wanted if name not in changed]
        return changed

    patch = Patch(plan.patch.product)
    if live.product.archived:
        # A member of the resource cannot stay without the resource's kind and name, nor a coordinate without the other.
        for member in [name for _, name in kept if name in resource.PATHS and name in fields_of(live.product)]:
            kept |= {(None, path) for path in (resource.KIND, resource.NAME, *resource.linked_paths(member, {}))}
        patch.product = overwrite(None, fields_of(live.product), patch.product)
    for sku_id, fields in plan.patch.skus.items():
        sku = pairs[sku_id][0] if sku_id in pairs else None
        patch.skus[sku.id if sku else sku_id] = overwrite(sku.id, fields_of(sku), fields) if sku else fields
    plan.patch, plan.after = patch, apply(live.product, patch)
    plan.counts = [c._replace(sku_id=pairs[c.sku_id][0].id) if c.sku_id in pairs else c for c in plan.counts]
