"""The job that plans the products whose first row is in a range of items. It writes only to its task."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection, func, select

from shelfgate import catalog, clock
from shelfgate import stock as inventory
from shelfgate.catalog import PublishedProduct
from shelfgate.catalog.categories import Word, current_templates, look_up, words_in
from shelfgate.channels.jsonld import render_config
from shelfgate.channels.jsonld.precheck import JsonLdPrecheck
from shelfgate.errors import RowCode
from shelfgate.infra.accounts import merchants
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.rows import MerchantRow, TaskRow
from shelfgate.infra.db.tables import item
from shelfgate.infra.jobs import Lease
from shelfgate.infra.site import Site
from shelfgate.model.document import MAX_VARIANTS
from shelfgate.model.keys import fold
from shelfgate.model.patch import expand_objects
from shelfgate.model.source import Fields
from shelfgate.pipeline import mapping_holds, raw_rows, risk, staging, tasks
from shelfgate.pipeline.batch_splitting import BatchTooLarge
from shelfgate.pipeline.changes import change_requests, overlaps
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.plan import baselines, stock
from shelfgate.pipeline.plan.defaults import category_named
from shelfgate.pipeline.plan.edit_rows import plan_edit
from shelfgate.pipeline.plan.file_rows import plan_rows
from shelfgate.pipeline.plan.forecast import forecast
from shelfgate.pipeline.plan.restore_variants import edits_to_keep, restore, without_archived
from shelfgate.pipeline.product_plan import PlanContext, PlanItem, ProductPlan
from shelfgate.pipeline.staging import StagedChange
from shelfgate.pipeline.statuses import ImportMode, ItemStatus
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.pipeline.undo import keep_later_edits

# Room for the most variants that a product may have, and their image rows.
_MAX_ROWS = 2 * MAX_VARIANTS


def plan_batch(lease: Lease) -> None:
    site, start, stop = lease.site, lease.args["start"], lease.args["stop"]
    with site.db.read() as conn:
        task = tasks.get(conn, lease.task_id)
        merchant = merchants.get(conn, task.merchant_id)
        groups = owned_items(conn, task.id, start, stop)
        oversized = [groups.pop(key) for key, item_nos in list(groups.items()) if len(item_nos) > _MAX_ROWS]
        edits = {} if task.reading else _load_edits(site, task, groups)
        addresses = {key: edits[key].spu_id if edits else None for key in groups}
        published = catalog.by_address(conn, task.merchant_id, addresses)
        waiting = change_requests.waiting_for(conn, task.merchant_id, groups)
    if task.reading:
        plans = _plan_file_rows(site, task, merchant, groups, published)
    else:
        plans = _plan_stored_edits(
            site, task, merchant, {key: (groups[key][0], edits[key]) for key in edits}, published
        )
    with site.db.read() as conn:
        assessor = risk.assessor_for(conn, task, published.values(), (plan.patch for plan in plans.values()))
        figures, impact = forecast(conn, task, plans, published, assessor)
        contested = {change.product_key for change in waiting if change.product_key in published}
        contested |= {key for key, live in published.items() if live.id in assessor.overrides}
        planned = {one.key: one for one in _staged(task, plans, published, contested)}
        found = overlaps.to_announce(conn, overlaps.Sender.of(task), planned, waiting, published)
    _forewarn(site, task, plans.values())
    _warn_of_waiting(plans, found)
    tables = impact.packed_rows(task.id, start)
    staged = staging.packed_rows(planned.values())
    agreed = [c for key, p in plans.items() if not assessor.holds_counts(published.get(key)) for c in p.agreed_counts]

    with lease.last_transaction() as conn:
        updates = TaskUpdates(conn)
        for plan in plans.values():
            _record_outcomes(updates, task.id, plan)
        for name, count in figures.items():
            updates.increment(task.id, name, count)
        for item_nos in oversized:
            problem = RowCode.TOO_MANY_VARIANTS.error("product", limit=MAX_VARIANTS)
            updates.end(task.id, item_nos, ItemStatus.PENDING, ItemStatus.FAILED, problem)
        staging.save_rows(conn, staged)
        impact.save(conn, updates, task.id, tables)
        mapping_holds.note(conn, task, plans)
        baselines.save(conn, task.id, ((key, line) for key, plan in plans.items() for line in plan.lines))
        staging.save_agreed_counts(conn, task.id, start, agreed)
        updates.on_locked(task.id, risk.hold_limits(conn, assessor.policy))
        updates.close(working_on=task.id)


def _staged(
    task: TaskRow, plans: Mapping[str, ProductPlan], published: Mapping[str, PublishedProduct], contested: set[str]
) -> Iterator[StagedChange]:
    for key, plan in plans.items():
        live, restated = published.get(key), [*plan.restated, *_restated_counts(plan)] if key in contested else []
        if plan.patch or plan.counts or restated:
            spu_id, version = (live.id, live.version) if live else (None, None)
            parts = (plan.patch, plan.patch_items, plan.counts, restated)
            yield StagedChange(task.id, plan.lines[0].item_no, key, spu_id, version, *parts)


def _restated_counts(plan: ProductPlan) -> list[tuple[int, str]]:
    """The SKUs for which the rows give a figure of stock. Even one that changes nothing outdates a waiting count."""
    stated = {line.sku_id for line in plan.lines if line.counts and line.sku_id and line.row.stock is not None}
    return [(sku_id, staging.STOCK) for sku_id in sorted(stated | {count.sku_id for count in plan.agreed_counts})]


def owned_items(conn: Connection, task_id: int, start: int, stop: int) -> dict[str, list[int]]:
    """The item numbers of each product whose first item is in the range, by product key."""
    in_task = item.c.task_id == task_id
    members = select(item.c.item_no, item.c.product_key, item.c.status).where(in_task)
    in_range = conn.execute(members.where(item.c.item_no.between(start, stop - 1))).all()
    keys = {key for _, key, status in in_range if status == ItemStatus.PENDING}
    extent = select(item.c.product_key, func.min(item.c.item_no), func.count()).where(in_task)
    found = fetch_in(conn, extent.group_by(item.c.product_key), item.c.product_key, keys)
    sizes = {key: size for key, first, size in found if first >= start}
    if len(sizes) > 1 and sum(sizes.values()) > _MAX_ROWS:
        raise BatchTooLarge
    seen = Counter(key for _, key, _ in in_range)
    scattered = (key for key, size in sizes.items() if size > seen[key])
    further = fetch_in(conn, members, item.c.product_key, scattered)
    groups = defaultdict(list)
    for item_no, key in sorted({row[:2] for row in (*in_range, *further)}):
        if key in sizes:
            groups[key].append(item_no)
    return dict(groups)


def _plan_file_rows(
    site: Site,
    task: TaskRow,
    merchant: MerchantRow,
    groups: Mapping[str, list[int]],
    published: Mapping[str, PublishedProduct],
) -> dict[str, ProductPlan]:
    raw = raw_rows.load_raw(site.blobs, task, (n for item_nos in groups.values() for n in item_nos))
    with site.db.read() as conn:
        reader = raw_rows.reader(site, conn, task)
    expected = {key: published[key].product.category if key in published else task.category_code for key in groups}
    by_item = {n: expected[key] for key, item_nos in groups.items() for n in item_nos}
    read = {n: reader.read(row, by_item[n]) for n, row in raw.items()}
    lines = {key: [PlanItem(n, read[n]) for n in item_nos] for key, item_nos in groups.items()}
    known = {sku.code for live in published.values() for sku in live.product.skus if len(live.product.skus) == 1}
    codes = {line.row.sku_code for some in lines.values() for line in some if line.row.product_key} - known
    words = (
        word for key, some in lines.items() for line in some for word in _words(line.row.product, published.get(key))
    )
    folded = [fold(code) for code in codes if code]
    context = _facts(site, task.category_code, ImportMode(task.mode), merchant, published, (), folded, words)
    context = replace(context, from_supplier=task.source_type == "SUPPLIER")
    if any(row.locations for row in read.values()):
        with site.db.read() as conn:
            context = stock.with_stores(conn, merchant.id, published.values(), context)
    # A category's own fields are read by its definitions, so a product that its rows put elsewhere is read again.
    for key, some in lines.items():
        named = next((word for line in some if (word := line.row.product.get("category"))), None)
        code = named and category_named(named, context.templates[expected[key]], context.templates, context.known)
        if code and not reader.reads_alike(code, expected[key]):
            lines[key] = [PlanItem(n, reader.read(raw[n], code)) for n in groups[key]]
    with site.db.read() as conn:
        context = replace(context, versions=baselines.attach(conn, task, lines, raw, published))
    targets = {
        key: without_archived(published.get(key), {line.row.exported.sku_id for line in some if line.row.exported})
        for key, some in lines.items()
    }
    plans = dict(zip(lines, plan_rows([(lines[key], targets[key]) for key in lines], context), strict=True))
    return _with_restored(site, plans, published, targets)


def _with_restored(
    site: Site,
    plans: dict[str, ProductPlan],
    published: Mapping[str, PublishedProduct],
    targets: Mapping[str, PublishedProduct | None],
) -> dict[str, ProductPlan]:
    """Restore archived SKUs in the plans whose target was the product without them."""
    reduced = {key: live for key, live in published.items() if targets[key] is not live}
    with site.db.read() as conn:
        kept = edits_to_keep(conn, reduced.values())
    for key, live in reduced.items():
        restore(plans[key], live, kept)
    return plans


def _load_edits(site: Site, task: TaskRow, groups: Mapping[str, list[int]]) -> dict[str, Edit]:
    stored = raw_rows.load(site.blobs, task, (item_no for (item_no,) in groups.values()))
    return {key: Edit.from_json(stored[item_no]) for key, (item_no,) in groups.items()}


def _plan_stored_edits(
    site: Site,
    task: TaskRow,
    merchant: MerchantRow,
    edits: Mapping[str, tuple[int, Edit]],
    published: Mapping[str, PublishedProduct],
) -> dict[str, ProductPlan]:
    with site.db.read() as conn:
        spared = keep_later_edits.without_later_edits(
            conn, task, {key: edit for key, (_, edit) in edits.items()}, published
        )
    numbered = {key: (item_no, spared[key][0] if key in spared else edit) for key, (item_no, edit) in edits.items()}
    plans = plan_edits(site, task.category_code, ImportMode(task.mode), merchant, numbered, published)
    for key, (_, warnings) in spared.items():
        plans[key].lines[0].row.problems += warnings
    return plans


def plan_edits(
    site: Site,
    category: str,
    mode: ImportMode,
    merchant: MerchantRow,
    edits: Mapping[str, tuple[int, Edit]],
    published: Mapping[str, PublishedProduct],
) -> dict[str, ProductPlan]:
    """`edits` are by product key, each with its item number. It needs no task, so that a preview can use it."""
    versions = {(live.id, version) for key, live in published.items() if (version := edits[key][1].base_version)}
    words = (
        word
        for key, (_, edit) in edits.items()
        for word in _words(expand_objects(edit.patch.product), published.get(key))
    )
    context = _facts(site, category, mode, merchant, published, versions, [], words)
    targets = {
        key: without_archived(published.get(key), edit.patch.skus) if edit.restates else published.get(key)
        for key, (_, edit) in edits.items()
    }
    plans = {key: plan_edit(item_no, edit, targets[key], context) for key, (item_no, edit) in edits.items()}
    return _with_restored(site, plans, published, targets)


def _facts(
    site: Site,
    category: str,
    mode: ImportMode,
    merchant: MerchantRow,
    published: Mapping[str, PublishedProduct],
    versions: Iterable[tuple[int, int]],
    codes: Sequence[str],
    words: Iterable[Word],
) -> PlanContext:
    current = {(live.id, live.version): live.product for live in published.values()}
    with site.db.read() as conn:
        holders = catalog.by_code(conn, merchant.id, codes)
        return PlanContext(
            templates=current_templates(conn),
            category=category,
            mode=mode,
            default_currency=merchant.currency,
            stock=inventory.balances(conn, (sku.id for live in published.values() for sku in live.product.skus)),
            versions=current | catalog.documents(conn, set(versions) - current.keys()),
            code_holders={code: held[0].display_key for code, held in holders.items()},
            known=look_up(conn, merchant.id, words),
        )


def _words(fields: Fields, live: PublishedProduct | None) -> Iterable[Word]:
    return words_in(fields, live.product if live else None)


def _forewarn(site: Site, task: TaskRow, plans: Iterable[ProductPlan]) -> None:
    """Warn of what the JSON-LD will lack, unless the row has a warning about that field already."""
    if not (plans := [plan for plan in plans if plan.after]):
        return
    with site.db.read() as conn:
        precheck = JsonLdPrecheck(render_config.load(site, conn), task.merchant_id, clock.now())
    for plan in plans:
        for sku_id, problem in precheck.warnings(plan.after, plan.patch) if plan.after else ():
            lines = [line for line in plan.lines if line.item_no in plan.patch_items] or plan.lines
            line = next((line for line in lines if line.sku_id == sku_id), lines[0])
            if all(told.field != problem.field for told in line.row.problems):
                line.report(problem)


def _warn_of_waiting(plans: Mapping[str, ProductPlan], found: Iterable[overlaps.Overlap]) -> None:
    """Give a product one warning for each kind of overlap, on the row of the SKU that it is about."""
    for one in {(one.newer.key, one.kind): one for one in found}.values():
        plan = plans[one.newer.key]
        lines = [line for line in plan.lines if not line.failed] or plan.lines
        next((line for line in lines if line.sku_id in one.part.patch.skus), lines[0]).report(one.warning)


def _record_outcomes(updates: TaskUpdates, task_id: int, plan: ProductPlan) -> None:
    for line in plan.lines:
        if line.failed:
            status = ItemStatus.DLQ if mapping_holds.is_held(line) else ItemStatus.FAILED
        else:
            status = ItemStatus.STAGING if line.action else ItemStatus.SKIPPED
        updates.move(task_id, [line.item_no], ItemStatus.PENDING, status, line.action)
        updates.note(task_id, line.item_no, line.row.problems)
        if line.action:
            updates.increment(task_id, f"plan:{line.action}")
