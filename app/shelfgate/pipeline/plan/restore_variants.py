"""Rows for SKUs that an undo took offline. They are planned as new, and then given the ids that they had."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection

from shelfgate.catalog import PublishedProduct, authorship
from shelfgate.catalog.authorship import Place
from shelfgate.model.document import Sku
from shelfgate.model.merge import Identity, identity
from shelfgate.model.patch import Patch, apply, differing, fields_of
from shelfgate.model.source import Fields
from shelfgate.pipeline.plan.product import plan_each, plan_rows
from shelfgate.pipeline.product_plan import PlanContext, PlanRow, ProductPlan
from shelfgate.pipeline.undo.rules import edited_by_others

# From the surest to the least sure: code and options, the code, the options where a code is missing.
_LIKENESSES: tuple[Callable[[Identity, Identity], bool], ...] = (
    lambda new, old: new == old,
    lambda new, old: new[0] is not None and new[0] == old[0],
    lambda new, old: new[1] == old[1] and not (new[0] and old[0]),
)


def edits_to_keep(conn: Connection, published: Iterable[PublishedProduct]) -> dict[int, set[Place]]:
    """By the id of each product with undone SKUs, the fields that someone else has edited. Mostly there is none."""
    undone = {live.id: 0 for live in published if any(sku.undone for sku in live.product.skus)}
    entries = authorship.entries_after(conn, undone)
    return {spu_id: edited_by_others(entries[spu_id]) for spu_id in undone}


def plan_products(
    rows: Mapping[str, list[PlanRow]],
    published: Mapping[str, PublishedProduct],
    context: PlanContext,
    kept: Mapping[int, set[Place]],
) -> dict[str, ProductPlan]:
    """By product key. `kept` is what `edits_to_keep` gave."""
    returning = {key for key, live in published.items() if live.id in kept and _returns(rows[key], live)}
    usual = {key: (lines, published.get(key)) for key, lines in rows.items() if key not in returning}
    plans = dict(zip(usual, plan_each(list(usual.values()), context), strict=True))
    return {key: plans.get(key) or _plan_return(lines, published[key], context, kept) for key, lines in rows.items()}


def _returns(lines: list[PlanRow], live: PublishedProduct) -> bool:
    """An export lists undone SKUs as they are, offline, and importing it again must change nothing."""
    undone = {sku.id for sku in live.product.skus if sku.undone}
    return not any(line.row.exported and line.row.exported.sku_id in undone for line in lines)


def _plan_return(
    lines: list[PlanRow], live: PublishedProduct, context: PlanContext, kept: Mapping[int, set[Place]]
) -> ProductPlan:
    """What the undone task left behind does not come back unless the rows say it again; others' edits do."""
    undone, standing = [sku for sku in live.product.skus if sku.undone], live.product.standing()
    plan = plan_rows(lines, replace(live, product=standing) if standing else None, context)
    if not plan.patch:
        return plan
    twins = _twins({sku_id: plan.patch.skus[sku_id] for sku_id in plan.patch.new_sku_ids}, undone)

    def afresh(sku_id: int | None, old: Fields, new: Fields) -> Fields:
        stale = (name for name in old if name in ("status", "undone") or (sku_id, name) not in kept[live.id])
        wanted = {name: value for name, value in (dict.fromkeys(stale) | new).items() if name != "key"}
        changed = differing(old, wanted)
        plan.restated += [(sku_id, name) for name in wanted if name not in changed]
        return changed

    patch = Patch(plan.patch.product if standing else afresh(None, fields_of(live.product), plan.patch.product))
    for sku_id, fields in plan.patch.skus.items():
        twin = twins.get(sku_id)
        patch.skus[twin.id if twin else sku_id] = afresh(twin.id, fields_of(twin), fields) if twin else fields
    plan.patch, plan.after = patch, apply(live.product, patch)
    plan.counts = [c._replace(sku_id=twins[c.sku_id].id) if c.sku_id in twins else c for c in plan.counts]
    return plan


def _twins(new: Mapping[int, Fields], undone: Collection[Sku]) -> dict[int, Sku]:
    """By a new SKU's id, the undone SKU that it is."""
    waiting = {sku_id: identity(fields) for sku_id, fields in new.items()}
    free = [(identity(fields_of(sku)), sku) for sku in undone]
    twins = {}
    for alike in _LIKENESSES:
        for sku_id, wanted in list(waiting.items()):
            index = next((index for index, (old, _) in enumerate(free) if alike(wanted, old)), None)
            if index is not None:
                twins[sku_id] = free.pop(index)[1]
                del waiting[sku_id]
    return twins
